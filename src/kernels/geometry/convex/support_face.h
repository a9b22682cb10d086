/* Finds the support face: the polygon that a convex shape presents in a direction. Its points are
 * on the surface and in order, so the polygon is inside the shape and makes no false contact. */
#pragma once

#include "kernels/geometry/convex/support.h"

/* A cylinder's cap or a hull's face is sampled at this many points. */
enum { MAX_FACE_POINTS = 8 };

typedef struct SupportFace {
    vec3 point[MAX_FACE_POINTS];
    unsigned feature_id[MAX_FACE_POINTS];
    int count; /* 0 for a shape that always touches at a single point */
} SupportFace;

STX_INLINE void add_face_point(SupportFace *polygon, const ConvexShape *s, vec3 local,
                               int feature_id) {
    STX_ASSERT(polygon->count < MAX_FACE_POINTS);
    polygon->point[polygon->count] = from_local(s, local);
    polygon->feature_id[polygon->count++] = (unsigned)feature_id;
}

/* Returns the direction at k times 45 degrees from x towards y. */
STX_INLINE vec3 octant_direction(vec3 x, vec3 y, int k) {
    if (k & 2) {
        vec3 rotated = y;
        y = neg(x);
        x = rotated;
    }
    vec3 direction = k & 1 ? mul(add(x, y), K(0.70710678118654752)) : x;
    return k & 4 ? neg(direction) : direction;
}

STX_INLINE void box_support_face(SupportFace *polygon, const ConvexShape *s, vec3 d) {
    int axis = largest_axis(abs3(d));
    vec3 middle = mul(unit3(axis), sign_of(component(d, axis)));
    vec3 u = add(unit3((axis + 1) % 3), unit3((axis + 2) % 3));
    vec3 v = sub(unit3((axis + 1) % 3), unit3((axis + 2) % 3));
    for (int k = 0; k < MAX_FACE_POINTS; k += 2) {
        vec3 corner = add(middle, octant_direction(u, v, k));
        add_face_point(polygon, s, times(corner, s->shape.size),
                       (corner.x > 0) + 2 * (corner.y > 0) + 4 * (corner.z > 0));
    }
}

/* A cylinder's cap counts as tilted beyond this angle. */
#define TILTED_CAP_SINE 0.05 /* sine of about 3 degrees */

/* Samples a cylinder's cap. The points are fixed on a cap that lies nearly flat. A tilted cap may
 * roll, so its points start from the lowest one; fixed points would each cause a bump. */
STX_INLINE void cap_support_face(SupportFace *polygon, const ConvexShape *s, vec3 d) {
    bool tilted = norm(flattened(d)) > K(TILTED_CAP_SINE);
    vec3 x = mul(tilted ? normalized(flattened(d)) : unit3(0), s->shape.size.x),
         y = cross(unit3(2), x);
    vec3 middle = v3(0, 0, sign_of(d.z) * s->shape.size.y);
    for (int k = 0; k < MAX_FACE_POINTS; k++)
        add_face_point(polygon, s, add(middle, octant_direction(x, y, k)),
                       2 + k + MAX_FACE_POINTS * (tilted + 2 * (d.z > 0)));
}

/* The directions that sample a hull's face lean this far from the given one. */
#define HULL_FACE_SPREAD 0.15 /* tangent of about 9 degrees */

/* Collects the support vertices of eight directions around `d`. They span a flat face of the hull,
 * however it is triangulated. */
STX_INLINE void hull_support_face(SupportFace *polygon, const ConvexShape *s, vec3 d) {
    mat3 basis = basis_around(d);
    for (int k = 0; k < MAX_FACE_POINTS; k++) {
        int vertex = farthest_vertex(
            s, add_scaled(d, octant_direction(basis.x, basis.y, k), K(HULL_FACE_SPREAD)));
        if (!polygon->count || ((unsigned)vertex != polygon->feature_id[0] &&
                                (unsigned)vertex != polygon->feature_id[polygon->count - 1]))
            add_face_point(polygon, s, hull_vertex(s->plan, vertex), vertex);
    }
}

/* A cylinder presents its cap within this angle of its axis, and otherwise its side. */
#define CYLINDER_CAP_COSINE 0.7 /* cosine of about 45 degrees */

STX_NOINLINE void find_support_face(const ConvexShape *s, vec3 direction, SupportFace *polygon) {
    vec3 d = unrotate(s->shape.axes, direction), size = s->shape.size;
    polygon->count = 0;
    if (s->type == GEOM_BOX) {
        box_support_face(polygon, s, d);
    } else if (s->type == GEOM_MESH) {
        hull_support_face(polygon, s, d);
    } else if (s->type == GEOM_CYLINDER && rabs(d.z) > K(CYLINDER_CAP_COSINE)) {
        cap_support_face(polygon, s, d);
    } else if (s->type == GEOM_CYLINDER || s->type == GEOM_CAPSULE) {
        vec3 radial = mul(s->type == GEOM_CAPSULE ? d : normalized(flattened(d)), size.x);
        add_face_point(polygon, s, add(radial, v3(0, 0, -size.y)), 0);
        add_face_point(polygon, s, add(radial, v3(0, 0, size.y)), 1);
    }
}

/* A shape's lowest point is a contact of its own only if it is this far below the support face. */
#define SUPPORT_FACE_SLOP 1e-4 /* of the smaller shape's size */

/* Returns the height below which a shape's lowest point adds something to its support face. */
STX_INLINE real support_face_threshold(const SupportFace *polygon, vec3 up, real scale) {
    real lowest = UNBOUNDED;
    for (int k = 0; k < polygon->count; k++)
        lowest = rmin(lowest, dot(polygon->point[k], up));
    return lowest - K(SUPPORT_FACE_SLOP) * scale;
}
