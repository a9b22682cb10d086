/* Gives access to the surface of an SDF geom, which is a closed mesh of facets with a BVH. Points
 * are in the geom's frame. Like everything in this folder, it works on one world at a time. */
#pragma once

#include "kernels/geometry/shape.h"
#include "kernels/geometry/triangle.h"
#include "kernels/model/constants.h"
#include "kernels/model/params.h"
#include "kernels/model/plan.h"

/* The rows of each table that belong to one Sdf. */
typedef struct SdfView {
    const Sdf *sdf;
    const SdfParams *params;
#define X(type, name) type *name;
    SDF_TABLES(X)
#undef X
#define X(type, name, rows) type *name;
    SDF_PARAMS(X)
#undef X
} SdfView;

STX_INLINE SdfView make_sdf_view(const Plan *plan, int geom) {
    int index = plan->geoms[geom].asset;
    SdfView field;
    field.sdf = &plan->sdfs[index];
    field.params = (const SdfParams *)plan->table_of_SdfParams + index;
#define X(type, name) field.name = plan->name + field.sdf->name.first;
    SDF_TABLES(X)
#undef X
#define X(type, name, rows) field.name = (type *)plan->table_of_##type + field.sdf->rows.first;
    SDF_PARAMS(X)
#undef X
    return field;
}

STX_INLINE vec3 facet_corner(const SdfView *field, int facet, int k) {
    return field->points[field->facets[facet].corner[k]].position;
}

/* Loops over the facets of the BVH, entering only each `node` for which `wanted` holds. */
#define FOR_WANTED_FACETS(facet, field, node, wanted)                                              \
    for (int node = 0, node##_next = 0, facet = NONE; node < (field)->branches->after;             \
         node = node##_next)                                                                       \
        if (visit_branch(field, node, wanted, &node##_next, &facet))

/* Advances the traversal. Returns whether the node is a leaf and is entered. */
STX_INLINE bool visit_branch(const SdfView *field, int node, bool enters, int *next, int *facet) {
    *next = enters ? node + 1 : field->branches[node].after;
    *facet = field->branches[node].item;
    return enters && *facet != NONE;
}

/* Returns the offset of a point from the nearest point of a box. */
STX_INLINE vec3 offset_from_box(const BranchParams *box, vec3 point) {
    return box_offset(point, box->low, box->high);
}

STX_INLINE real squared_box_distance(const BranchParams *box, vec3 point) {
    vec3 offset = offset_from_box(box, point);
    return dot(offset, offset);
}

STX_INLINE bool rises_along(vec3 towards, vec3 outward) {
    real rise = dot(towards, outward);
    return rise > 0 && square(rise) > K(FACING_SLOPE * FACING_SLOPE) * dot(towards, towards);
}

/* Returns whether a vertex is locally outermost in a direction, and so can be touched from it. */
STX_INLINE bool vertex_faces(const SdfView *field, int vertex, vec3 outward) {
    const PointParams *point = &field->points[vertex];
    bool faces = dot(point->normal, outward) > 0;
    for (int k = field->fans[vertex].first; faces && k < field->fans[vertex].end; k++)
        faces = !rises_along(sub(field->points[field->neighbours[k]].position, point->position),
                             outward);
    return faces;
}

/* Returns whether the edge from a facet's corner k is locally outermost in a direction. */
STX_INLINE bool edge_faces(const SdfView *field, int facet, int k, vec3 outward) {
    vec3 from = facet_corner(field, facet, k);
    vec3 along = normalized(sub(facet_corner(field, facet, next_corner(k)), from));
    bool faces = dot(field->normals[facet].edge[k], outward) > 0 &&
                 rabs(dot(along, outward)) < K(FACING_SLOPE);
    const Facet *own = &field->facets[facet];
    for (int neighbour = 0; faces && neighbour < 2; neighbour++) {
        int wing = neighbour ? own->wing[k] : own->corner[next_corner(next_corner(k))];
        vec3 towards = sub(field->points[wing].position, from);
        faces = !rises_along(add_scaled(towards, along, -dot(towards, along)), outward);
    }
    return faces;
}

/* Returns how far a point is inside an edge, seen along the facet's normal, times the edge's
 * length. */
STX_INLINE real within_edge(const SdfView *field, int facet, int k, vec3 point) {
    vec3 from = facet_corner(field, facet, k),
         delta = sub(facet_corner(field, facet, next_corner(k)), from);
    return dot(cross(delta, sub(point, from)), field->normals[facet].face);
}

STX_INLINE real height_over_facet(const SdfView *field, int facet, vec3 point) {
    return dot(sub(point, facet_corner(field, facet, 0)), field->normals[facet].face);
}

/* Returns whether a point projects onto a facet. It may be `slop` beyond an edge, and a further
 * `crease_slop` beyond a crease. */
STX_INLINE bool is_over_facet(const SdfView *field, int facet, vec3 point, real slop,
                              real crease_slop) {
    bool over = true;
    for (int k = 0; over && k < 3; k++) {
        real length =
            norm(sub(facet_corner(field, facet, next_corner(k)), facet_corner(field, facet, k)));
        bool is_crease = field->facets[facet].roles >> (HAS_CREASE + k) & 1;
        over =
            within_edge(field, facet, k, point) >= -(slop + (is_crease ? crease_slop : 0)) * length;
    }
    return over;
}

STX_INLINE bool ray_meets_box(const BranchParams *box, vec3 start, vec3 direction, real length) {
    Interval inside = box_interval(sub(start, mul(add(box->low, box->high), K(0.5))), direction,
                                   mul(sub(box->high, box->low), K(0.5)));
    return rmax(inside.low, 0) <= rmin(inside.high, length);
}

/* Returns the distance along a ray to the surface, from inside or outside, or UNBOUNDED. */
STX_INLINE real ray_to_sdf(const SdfView *field, vec3 start, vec3 direction) {
    real nearest = UNBOUNDED, slop = field->params->rounding;
    FOR_WANTED_FACETS(facet, field, node,
                      ray_meets_box(&field->boxes[node], start, direction, nearest)) {
        real distance =
            -height_over_facet(field, facet, start) / dot(direction, field->normals[facet].face);
        if (distance >= 0 && distance < nearest &&
            is_over_facet(field, facet, add_scaled(start, direction, distance), slop, 0))
            nearest = distance;
    }
    return nearest;
}
