/* Traverses the BVHs of static geoms, which are their broad phase. Each lane traverses by itself,
 * and the lanes then work together on the leaves that they have reached. */
#pragma once

#include "kernels/data/access.h"
#include "kernels/geometry/shape.h"

/* An axis-aligned box that is cast from `start` for `length` times a direction, in the world's
 * frame. A ray has no extent, and an overlap query has no length. */
typedef struct BvhQuery {
    vec3 start, half;
    vec3 inverse_direction; /* the reciprocal of each component */
    real length;
} BvhQuery;

STX_INLINE BvhQuery make_bvh_query(const Pack *p, vec3 start, vec3 half, vec3 direction,
                                   real length) {
    real bvh_padding = PARAM(p, WorldParams, 0, bvh_padding);
    BvhQuery query = {start, add(half, v3(bvh_padding, bvh_padding, bvh_padding)), direction,
                      length};
    UNROLLED
    for (int k = 0; k < 3; k++) {
        real along = component(direction, k);
        set_component(&query.inverse_direction, k,
                      ONE / sel(within(along, K(1e-20)), splat(K(1e-20)), along));
    }
    return query;
}

STX_INLINE bool query_overlaps(const BvhQuery *query, int lane, const scalar *box) {
    (void)lane; /* A build with one lane does not use `lane`. */
    scalar enter = 0, leave = LANE(query->length, lane);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        scalar start = LANE(component(query->start, k), lane),
               half = LANE(component(query->half, k), lane);
        scalar inverse_direction = LANE(component(query->inverse_direction, k), lane);
        scalar first = (box[k] - half - start) * inverse_direction,
               second = (box[3 + k] + half - start) * inverse_direction;
        scalar near = inverse_direction > 0 ? first : second,
               far = inverse_direction > 0 ? second : first;
        enter = near > enter ? near : enter;
        leave = far < leave ? far : leave;
    }
    return enter <= leave;
}

typedef struct BvhTraversal {
    int node[LANES];
    LaneSet lanes; /* the lanes that have not finished */
} BvhTraversal;

STX_INLINE BvhTraversal start_traversal(const GeomOrBvh *bvh, mask wanted) {
    BvhTraversal traversal;
    traversal.lanes = lanes_of(wanted);
    for (int lane = 0; lane < LANES; lane++)
        traversal.node[lane] = bvh->nodes.first;
    return traversal;
}

/* Advances each lane to the next geom whose box the query hits. Returns false if no lane has
 * one. */
STX_INLINE bool next_leaf(const Pack *p, const GeomOrBvh *bvh, const BvhQuery *query,
                          BvhTraversal *traversal, int32_t *geoms) {
    LaneSet found = 0;
    FOR_LANES(lane, traversal->lanes) {
        int node = traversal->node[lane], geom = NONE;
        while (node < bvh->nodes.end && geom == NONE) {
            bool overlaps = query_overlaps(query, lane, ENTRY_WORDS(p, BvhNodeParams, node).first);
            geom = overlaps ? p->plan->bvh_nodes[node].item : NONE;
            node = overlaps ? node + 1 : p->plan->bvh_nodes[node].after;
        }
        traversal->node[lane] = node;
        geoms[lane] = geom;
        found |= (LaneSet)(geom != NONE) << lane;
    }
    traversal->lanes = found;
    return found != 0;
}

STX_INLINE Shape static_shapes(const Pack *p, const int32_t *geoms, LaneSet lanes) {
    Shape shape = {zero3(), identity3(), zero3()};
    FOR_LANES(lane, lanes) {
        load_lane(&shape, WORDS(Pose), PARAM_WORDS(p, GeomParams, geoms[lane], pose), lane);
        load_lane(&shape.size, WORDS(vec3), PARAM_WORDS(p, SizeParams, geoms[lane], size), lane);
    }
    return shape;
}
