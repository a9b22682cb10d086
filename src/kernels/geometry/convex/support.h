/* Defines the support mappings of convex shapes, for one world at a time. A sphere is a point with
 * a radius, and a capsule is a segment with one. That point or segment is the shape's core, and any
 * other shape is its own core. */
#pragma once

#include "kernels/geometry/manifold.h"
#include "kernels/model/params.h"
#include "kernels/model/plan.h"

typedef struct ConvexShape {
    Shape shape;
    GeomType type;
    const Plan *plan;
    const Hull *hull;
} ConvexShape;

STX_INLINE real core_radius(const ConvexShape *s) {
    return s->type == GEOM_SPHERE || s->type == GEOM_CAPSULE ? s->shape.size.x : 0;
}

STX_INLINE real bounding_radius(const ConvexShape *s) {
    return shape_radius(s->type, s->shape.size);
}

STX_INLINE vec3 to_local(const ConvexShape *s, vec3 point) {
    return unrotate(s->shape.axes, sub(point, s->shape.center));
}

STX_INLINE vec3 from_local(const ConvexShape *s, vec3 point) {
    return add_product(s->shape.center, s->shape.axes, point);
}

STX_INLINE vec3 hull_vertex(const Plan *plan, int vertex) {
    return ((const VertexParams *)plan->table_of_VertexParams)[vertex].position;
}

STX_INLINE const FaceParams *hull_face(const Plan *plan, int face) {
    return (const FaceParams *)plan->table_of_FaceParams + face;
}

STX_INLINE int seed_digit(real part, real threshold) {
    return 1 + (part > threshold) - (part < -threshold);
}

/* In the choice of a seed, a component of the direction counts as zero below this. */
#define SEED_THRESHOLD 0.41 /* of the largest component; about tan(22.5 degrees) */

/* Returns a hull's support vertex, by hill climbing from the seed nearest to the direction. */
STX_NOINLINE int farthest_vertex(const ConvexShape *s, vec3 direction) {
    STX_ASSERT(s->hull);
    const Plan *plan = s->plan;
    real threshold = K(SEED_THRESHOLD) * max_abs3(direction);
    int best =
        s->hull->seed[seed_digit(direction.x, threshold) + 3 * seed_digit(direction.y, threshold) +
                      9 * seed_digit(direction.z, threshold)];
    real height = dot(hull_vertex(plan, best), direction);
    for (int from = NONE; from != best;) {
        from = best;
        for (int edge = plan->vertices[from].first; edge < plan->vertices[from].end; edge++) {
            real next = dot(hull_vertex(plan, plan->edges[edge].to), direction);
            if (next > height) {
                height = next;
                best = plan->edges[edge].to;
            }
        }
    }
    return best;
}

STX_INLINE vec3 local_support(const ConvexShape *s, vec3 d) {
    vec3 size = s->shape.size, end = v3(0, 0, sign_of(d.z) * size.y);
    switch (s->type) {
    case GEOM_CAPSULE:
        return end;
    case GEOM_ELLIPSOID:
        return times(size, normalized(times(size, d)));
    case GEOM_CYLINDER:
        return add_scaled(end, normalized(flattened(d)), size.x);
    case GEOM_BOX:
        return times(size, v3(sign_of(d.x), sign_of(d.y), sign_of(d.z)));
    case GEOM_MESH:
        return hull_vertex(s->plan, farthest_vertex(s, d));
    case GEOM_SPHERE:
    case GEOM_PLANE:
    case GEOM_HFIELD:
    case GEOM_SDF:
        break;
    }
    STX_ASSERT(s->type == GEOM_SPHERE);
    return zero3();
}

/* Returns the point of the core that is farthest in a direction. */
STX_NOINLINE vec3 core_support(const ConvexShape *s, vec3 direction) {
    return from_local(s, local_support(s, unrotate(s->shape.axes, direction)));
}

/* Returns the point of the surface that is farthest in a unit direction. */
STX_INLINE vec3 surface_support(const ConvexShape *s, vec3 direction) {
    return add_scaled(core_support(s, direction), direction, core_radius(s));
}

/* The outward normals of the faces that are nearest to a point on or just below the surface, with
 * the nearest first. If there are fewer than three, the remaining normals are zero. */
typedef struct NearestFaces {
    vec3 normal[3];
    real height[3];
} NearestFaces;

STX_INLINE void insert_nearest_face(NearestFaces *nearest, vec3 normal, real height) {
    for (int k = 2; k >= 0 && height > nearest->height[k]; k--) {
        if (k < 2) {
            nearest->normal[k + 1] = nearest->normal[k];
            nearest->height[k + 1] = nearest->height[k];
        }
        nearest->normal[k] = normal;
        nearest->height[k] = height;
    }
}

STX_NOINLINE NearestFaces nearest_faces(const ConvexShape *s, vec3 point) {
    vec3 local = to_local(s, point), size = s->shape.size, radial = flattened(local);
    NearestFaces nearest = {{zero3(), zero3(), zero3()}, {-UNBOUNDED, -UNBOUNDED, -UNBOUNDED}};
    if (s->type == GEOM_MESH) {
        for (int index = s->hull->faces.first; index < s->hull->faces.end; index++) {
            const FaceParams *face = hull_face(s->plan, index);
            insert_nearest_face(&nearest, face->normal, dot(face->normal, local) - face->offset);
        }
    } else if (s->type == GEOM_BOX) {
        for (int axis = 0; axis < 3; axis++)
            insert_nearest_face(&nearest, mul(unit3(axis), sign_of(component(local, axis))),
                                rabs(component(local, axis)) - component(size, axis));
    } else {
        if (s->type == GEOM_ELLIPSOID)
            radial =
                v3(local.x / square(size.x), local.y / square(size.y), local.z / square(size.z));
        insert_nearest_face(&nearest,
                            dot(radial, radial) > K(1e-24) ? normalized(radial) : unit3(0),
                            norm(radial) - size.x);
        if (s->type == GEOM_CYLINDER)
            insert_nearest_face(&nearest, v3(0, 0, sign_of(local.z)), rabs(local.z) - size.y);
    }
    for (int k = 0; k < 3; k++)
        nearest.normal[k] = rotate(s->shape.axes, nearest.normal[k]);
    return nearest;
}
