/* The broad phase for fixed geoms. Each lane walks a cluster's tree of boxes by itself, and the
 * lanes then work side by side on the geoms that each has come to. */
#pragma once

#include "kernels/data/access.h"
#include "kernels/geometry/shape.h"

/* A box that moves from `start` for `length` times a direction, in the world's frame. */
typedef struct BvhQuery {
    vec3 start, half;
    vec3 inverse_direction; /* the inverse of each part of the direction */
    real length;
} BvhQuery;

STX_INLINE BvhQuery make_bvh_query(const Pack *p, vec3 start, vec3 half, vec3 direction,
                                   real length) {
    real growth = PARAM(p, WorldParams, 0, growth);
    BvhQuery probe = {start, add(half, v3(growth, growth, growth)), direction, length};
    real *inverse_direction = &probe.inverse_direction.x;
    UNROLLED
    for (int k = 0; k < 3; k++)
        inverse_direction[k] = ONE / sel(within(inverse_direction[k], K(1e-20)), splat(K(1e-20)),
                                         inverse_direction[k]);
    return probe;
}

STX_INLINE bool query_overlaps(const BvhQuery *probe, int lane, const scalar *box) {
    (void)lane; /* with one lane */
    scalar enter = 0, leave = LANE(probe->length, lane);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        scalar start = LANE(component(probe->start, k), lane),
               half = LANE(component(probe->half, k), lane);
        scalar inverse_direction = LANE(component(probe->inverse_direction, k), lane);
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
    LaneSet lanes; /* that have not come to the end */
} BvhTraversal;

STX_INLINE BvhTraversal start_traversal(const GeomOrBvh *target, mask wanted) {
    BvhTraversal walk;
    walk.lanes = lanes_of(wanted);
    for (int lane = 0; lane < LANES; lane++)
        walk.node[lane] = target->nodes.first;
    return walk;
}

/* Takes each lane to the next geom that its probe meets. False when none has one. */
STX_INLINE bool next_leaf(const Pack *p, const GeomOrBvh *target, const BvhQuery *probe,
                          BvhTraversal *walk, int32_t *geoms) {
    LaneSet found = 0;
    FOR_LANES(lane, walk->lanes) {
        int node = walk->node[lane], geom = NONE;
        while (node < target->nodes.end && geom == NONE) {
            bool meets = query_overlaps(probe, lane, ENTRY_WORDS(p, BvhNodeParams, node).first);
            geom = meets ? p->plan->bvh_nodes[node].item : NONE;
            node = meets ? node + 1 : p->plan->bvh_nodes[node].after;
        }
        walk->node[lane] = node;
        geoms[lane] = geom;
        found |= (LaneSet)(geom != NONE) << lane;
    }
    walk->lanes = found;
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
