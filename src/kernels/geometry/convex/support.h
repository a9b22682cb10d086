/* Defines the support mappings of convex shapes. A sphere is a point with a radius, and a capsule
 * is a segment with one. That point or segment is the shape's core, and any other shape is its own
 * core.
 *
 * All lanes have the same type of shape, but each may have its own hull. Functions that read a hull
 * do so only in the `lanes` that they are given. */
#pragma once

#include "kernels/geometry/manifold.h"
#include "kernels/model/params.h"
#include "kernels/model/plan.h"

typedef struct ConvexShape {
    Shape shape;
    GeomType type;
    const Plan *plan;
    const int32_t *geoms; /* each lane's geom, or NULL for a shape that the model lacks */
} ConvexShape;

STX_INLINE bool is_sphere_swept(const ConvexShape *s) {
    return s->type == GEOM_SPHERE || s->type == GEOM_CAPSULE;
}

STX_INLINE real core_radius(const ConvexShape *s) {
    return is_sphere_swept(s) ? s->shape.size.x : ZERO;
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

STX_INLINE const Hull *hull_of(const ConvexShape *s, int lane) {
    return &s->plan->hulls[s->plan->geoms[s->geoms[lane]].asset];
}

/* Fills one lane of a struct of `count` reals from a row of a table of such structs. */
STX_INLINE void load_row(void *values, int count, const void *table, int row, int lane) {
    (void)lane; /* A build with one lane does not use `lane`. */
    UNROLLED
    for (int k = 0; k < count; k++)
        LANE(((real *)values)[k], lane) = ((const scalar *)table)[(ptrdiff_t)row * count + k];
}

STX_INLINE void load_vertex(vec3 *position, const Plan *plan, int vertex, int lane) {
    load_row(position, WORDS(VertexParams), plan->table_of_VertexParams, vertex, lane);
}

STX_INLINE void load_face(FaceParams *plane, const Plan *plan, int face, int lane) {
    load_row(plane, WORDS(FaceParams), plan->table_of_FaceParams, face, lane);
}

/* Returns one face of a hull in every lane. */
STX_INLINE FaceParams shared_face(const Plan *plan, int face) {
    const scalar *words =
        (const scalar *)plan->table_of_FaceParams + (ptrdiff_t)face * WORDS(FaceParams);
    FaceParams plane;
    UNROLLED
    for (int k = 0; k < WORDS(FaceParams); k++)
        ((real *)&plane)[k] = splat(words[k]);
    return plane;
}

/* Returns the index of the point that is farthest in a direction, or of the first among equals. The
 * points' coordinates are three arrays, which the lanes scan together. */
STX_INLINE int farthest_point(const scalar *x, int count, vec3 direction) {
    const scalar *y = x + count, *z = y + count;
    real top = splat(-UNBOUNDED);
    int best = 0;
    for (int first = 0; first < count; first += LANES) {
        vec3 points = v3(load_first(x + first, LANES), load_first(y + first, LANES),
                         load_first(z + first, LANES));
        mask is_listed = less(lane_numbers(), splat((scalar)(count - first)));
        real heights = sel(is_listed, dot(points, direction), splat(-UNBOUNDED));
        real highest = max_over_lanes(heights);
        mask is_best = is_listed & less(top, highest) & at_most(highest, heights);
        best = any_lane(is_best) ? first + first_lane(is_best) : best;
        top = rmax(highest, top);
    }
    return best;
}

typedef struct HullVertex {
    vec3 position;
    integer index;
} HullVertex;

/* Returns a hull's support vertex, from the candidates that its support map lists. */
STX_NOINLINE HullVertex farthest_vertex(const ConvexShape *s, vec3 direction, mask lanes) {
    const Plan *plan = s->plan;
    vec3 axis = dominant_axis(direction), along = abs3(axis);
    real side = along.y + 2 * along.z + sel(less(axis.x + axis.y + axis.z, ZERO), splat(3), ZERO);
    real scale = K(0.5) / dot(axis, direction), half = splat(K(0.5)), most = splat(K(0.99999));
    real u = clamp(mad(dot(v3(along.z, along.x, along.y), direction), scale, half), ZERO, most);
    real v = clamp(mad(dot(v3(along.y, along.z, along.x), direction), scale, half), ZERO, most);
    HullVertex found = {zero3(), splat_integer(0)};
    FOR_LANES(lane, lanes_of(lanes)) {
        const Hull *hull = hull_of(s, lane);
        int size = hull->resolution;
        int row = (int)LANE(side, lane) * size + (int)(LANE(v, lane) * (scalar)size);
        Range cell = plan->support_cells[hull->first_cell + row * size +
                                         (int)(LANE(u, lane) * (scalar)size)];
        const scalar *x = (const scalar *)plan->table_of_SupportParams + 3 * (ptrdiff_t)cell.first;
        ptrdiff_t count = cell.end - cell.first;
        int best = farthest_point(x, (int)count,
                                  v3(splat(LANE(direction.x, lane)), splat(LANE(direction.y, lane)),
                                     splat(LANE(direction.z, lane))));
        LANE(found.position.x, lane) = x[best];
        LANE(found.position.y, lane) = x[count + best];
        LANE(found.position.z, lane) = x[2 * count + best];
        LANE(found.index, lane) = (uint32_t)plan->support_vertices[cell.first + best];
    }
    return found;
}

STX_INLINE vec3 local_support(const ConvexShape *s, vec3 d, mask lanes) {
    vec3 size = s->shape.size, end = v3(ZERO, ZERO, sign_of(d.z) * size.y);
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
        return farthest_vertex(s, d, lanes).position;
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
STX_INLINE vec3 core_support(const ConvexShape *s, vec3 direction, mask lanes) {
    return from_local(s, local_support(s, unrotate(s->shape.axes, direction), lanes));
}

/* Returns the point of the surface that is farthest in a unit direction. */
STX_NOINLINE vec3 surface_support(const ConvexShape *s, vec3 direction, mask lanes) {
    return add_scaled(core_support(s, direction, lanes), direction, core_radius(s));
}
