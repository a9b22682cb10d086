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
    real depth; /* A ridge of the ground is a segment that is swept this far down the z axis. */
    real resolution; /* of a hull's support map */
    integer first_cell;
    GeomType type;
    bool is_ridge;
    const Plan *plan;
    const int32_t *assets; /* each lane's hull or height field, or NULL for a primitive */
} ConvexShape;

/* Returns a shape that is none of the model's geoms. */
STX_INLINE ConvexShape make_primitive(const Plan *plan, Shape shape, GeomType type) {
    ConvexShape convex = {shape, ZERO, ZERO, splat_integer(0), type, false, plan, NULL};
    return convex;
}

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
    return &s->plan->hulls[s->assets[lane]];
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

/* A SupportCell is the candidates of one lane's direction. The lanes scan them together. */
typedef struct SupportCell {
    vec3 direction;
    const scalar *x, *y, *z;
    int first, count;
} SupportCell;

STX_INLINE SupportCell open_cell(const Plan *plan, const integer *cells, const vec3 *direction,
                                 int lane) {
    (void)lane; /* A build with one lane does not use `lane`. */
    Range own = plan->support_cells[LANE(*cells, lane)];
    const scalar *x = (const scalar *)plan->table_of_SupportParams + 3 * (ptrdiff_t)own.first;
    ptrdiff_t count = own.end - own.first;
    SupportCell cell = {v3(splat(LANE(direction->x, lane)), splat(LANE(direction->y, lane)),
                           splat(LANE(direction->z, lane))),
                        x,
                        x + count,
                        x + 2 * count,
                        own.first,
                        (int)count};
    return cell;
}

/* Returns how far the candidates from `first` on are in the direction. */
STX_INLINE real candidate_heights(const SupportCell *cell, int first) {
    vec3 points = v3(load_first(cell->x + first, LANES), load_first(cell->y + first, LANES),
                     load_first(cell->z + first, LANES));
    bool is_full = LANES == 1 || cell->count - first >= LANES;
    return sel(lanes_mask(is_full ? ~0U : (1U << (cell->count - first)) - 1),
               dot(points, cell->direction), splat(-UNBOUNDED));
}

STX_INLINE scalar greatest_height(const SupportCell *cell) {
    real top = candidate_heights(cell, 0);
    for (int first = LANES; first < cell->count; first += LANES)
        top = rmax(candidate_heights(cell, first), top);
    return LANE(max_over_lanes(top), 0);
}

/* Returns the first candidate that has a height, or else the first of all. */
STX_INLINE int find_height(const SupportCell *cell, scalar height) {
    for (int first = 0; first < cell->count; first += LANES) {
        mask has_height = at_most(splat(height), candidate_heights(cell, first));
        if (any_lane(has_height))
            return first + first_lane(has_height) < cell->count ? first + first_lane(has_height)
                                                                : 0;
    }
    return 0;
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
    integer size = to_integer(s->resolution),
            row = to_integer(side) * size + to_integer(v * s->resolution);
    integer cells = s->first_cell + row * size + to_integer(u * s->resolution);
    /* Two short loops let the processor overlap more lanes than one long one would. */
    scalar tops[LANES];
    FOR_LANES(lane, lanes_of(lanes)) {
        SupportCell cell = open_cell(plan, &cells, &direction, lane);
        tops[lane] = greatest_height(&cell);
    }
    HullVertex found = {zero3(), splat_integer(0)};
    FOR_LANES(lane, lanes_of(lanes)) {
        SupportCell cell = open_cell(plan, &cells, &direction, lane);
        int best = find_height(&cell, tops[lane]);
        LANE(found.position.x, lane) = cell.x[best];
        LANE(found.position.y, lane) = cell.y[best];
        LANE(found.position.z, lane) = cell.z[best];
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
    vec3 point = from_local(s, local_support(s, unrotate(s->shape.axes, direction), lanes));
    if (s->is_ridge)
        point.z -= sel(less(direction.z, ZERO), s->depth, ZERO);
    return point;
}

/* Returns the point of the surface that is farthest in a unit direction. */
STX_NOINLINE vec3 surface_support(const ConvexShape *s, vec3 direction, mask lanes) {
    return add_scaled(core_support(s, direction, lanes), direction, core_radius(s));
}
