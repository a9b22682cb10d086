/* A shape that may be hollow: its closed surface of facets, with a tree of boxes around them.
 * Points are in its own frame. Like everything in this folder, it is for one world at a time. */
#pragma once

#include "kernels/geometry/shape.h"
#include "kernels/geometry/triangle.h"
#include "kernels/model/constants.h"
#include "kernels/model/params.h"
#include "kernels/model/plan.h"

/* One Sdf's part of each table. */
typedef struct SdfView {
    const Sdf *sdf;
    const SdfParams *params;
#define X(type, feature_id) type *feature_id;
    SDF_TABLES(X)
#undef X
#define X(type, feature_id, rows) type *feature_id;
    SDF_PARAMS(X)
#undef X
} SdfView;

STX_INLINE SdfView make_sdf_view(const Plan *plan, int geom) {
    int index = plan->geoms[geom].asset;
    SdfView h;
    h.sdf = &plan->sdfs[index];
    h.params = (const SdfParams *)plan->table_of_SdfParams + index;
#define X(type, feature_id) h.feature_id = plan->feature_id + h.sdf->feature_id.first;
    SDF_TABLES(X)
#undef X
#define X(type, feature_id, rows) h.feature_id = (type *)plan->table_of_##type + h.sdf->rows.first;
    SDF_PARAMS(X)
#undef X
    return h;
}

STX_INLINE vec3 facet_corner(const SdfView *h, int facet, int k) {
    return h->points[h->facets[facet].corner[k]].position;
}

/* Walks the tree, and enters each branch `node` for which `wanted` holds. */
#define FOR_WANTED_FACETS(facet, h, node, wanted)                                                  \
    for (int node = 0, node##_next = 0, facet = NONE; node < (h)->branches->after;                 \
         node = node##_next)                                                                       \
        if (visit_branch(h, node, wanted, &node##_next, &facet))

/* True if it is entered and is a facet's. */
STX_INLINE bool visit_branch(const SdfView *h, int node, bool enters, int *next, int *facet) {
    *next = enters ? node + 1 : h->branches[node].after;
    *facet = h->branches[node].item;
    return enters && *facet != NONE;
}

/* From the nearest point of a box. */
STX_INLINE vec3 offset_from_box(const BranchParams *box, vec3 point) {
    return beyond_box(point, box->low, box->high);
}

STX_INLINE real squared_from_box(const BranchParams *box, vec3 point) {
    vec3 offset = offset_from_box(box, point);
    return dot(offset, offset);
}

STX_INLINE bool rises_along(vec3 towards, vec3 outward) {
    real rise = dot(towards, outward);
    return rise > 0 && square(rise) > K(FACING_SLOPE * FACING_SLOPE) * dot(towards, towards);
}

/* Whether a vertex is the outermost point around in a direction, and so can be touched from it. */
STX_INLINE bool vertex_faces(const SdfView *h, int vertex, vec3 outward) {
    const PointParams *point = &h->points[vertex];
    bool faces = dot(point->normal, outward) > 0;
    for (int k = h->fans[vertex].first; faces && k < h->fans[vertex].end; k++)
        faces = !rises_along(sub(h->points[h->neighbours[k]].position, point->position), outward);
    return faces;
}

/* The same for the edge that leaves a facet's corner. */
STX_INLINE bool edge_faces(const SdfView *h, int facet, int k, vec3 outward) {
    vec3 from = facet_corner(h, facet, k);
    vec3 along = normalized(sub(facet_corner(h, facet, next_corner(k)), from));
    bool faces =
        dot(h->normals[facet].edge[k], outward) > 0 && rabs(dot(along, outward)) < K(FACING_SLOPE);
    const Facet *own = &h->facets[facet];
    for (int side = 0; faces && side < 2; side++) {
        int wing = side ? own->wing[k] : own->corner[next_corner(next_corner(k))];
        vec3 towards = sub(h->points[wing].position, from);
        faces = !rises_along(add_scaled(towards, along, -dot(towards, along)), outward);
    }
    return faces;
}

/* How far a point is within an edge, as seen along the facet's normal, times the edge's length. */
STX_INLINE real within_edge(const SdfView *h, int facet, int k, vec3 point) {
    vec3 from = facet_corner(h, facet, k), run = sub(facet_corner(h, facet, next_corner(k)), from);
    return dot(cross(run, sub(point, from)), h->normals[facet].face);
}

STX_INLINE real height_over_facet(const SdfView *h, int facet, vec3 point) {
    return dot(sub(point, facet_corner(h, facet, 0)), h->normals[facet].face);
}

/* It may be beyond an edge by a slack, and by more where that edge is a crease. */
STX_INLINE bool is_over_facet(const SdfView *h, int facet, vec3 point, real slop,
                              real crease_slop) {
    bool over = true;
    for (int k = 0; over && k < 3; k++) {
        real length = norm(sub(facet_corner(h, facet, next_corner(k)), facet_corner(h, facet, k)));
        bool is_crease = h->facets[facet].roles >> (HAS_CREASE + k) & 1;
        over = within_edge(h, facet, k, point) >= -(slop + (is_crease ? crease_slop : 0)) * length;
    }
    return over;
}

STX_INLINE bool ray_meets_box(const BranchParams *box, vec3 start, vec3 direction, real length) {
    Interval inside = box_interval(sub(start, mul(add(box->low, box->high), K(0.5))), direction,
                                   mul(sub(box->high, box->low), K(0.5)));
    return rmax(inside.low, 0) <= rmin(inside.high, length);
}

/* From either side. UNBOUNDED if it misses. */
STX_INLINE real ray_to_sdf(const SdfView *h, vec3 start, vec3 direction) {
    real nearest = UNBOUNDED, slop = h->params->rounding;
    FOR_WANTED_FACETS(facet, h, node, ray_meets_box(&h->boxes[node], start, direction, nearest)) {
        real distance =
            -height_over_facet(h, facet, start) / dot(direction, h->normals[facet].face);
        if (distance >= 0 && distance < nearest &&
            is_over_facet(h, facet, add_scaled(start, direction, distance), slop, 0))
            nearest = distance;
    }
    return nearest;
}
