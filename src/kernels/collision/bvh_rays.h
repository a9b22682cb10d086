/* Leads a packet of rays through a BVH of static geoms, from near to far. The rays enter each node
 * that any of them meets. */
#pragma once

#include "kernels/collision/ray_hits.h"

/* The rays of a bundle are within an angle of this cosine of its first ray. */
#define BUNDLE_COSINE 0.7

/* Returns the rays that point about as the first one `left` does, and removes them. Only such rays
 * agree on which of two nodes is nearer, so that the nearer one's hits cull the other. */
STX_INLINE mask take_bundle(const RayPacket *rays, mask *left) {
    scalar first[3];
    int lane = first_lane(*left);
    vec3 direction = normalized(rays->direction);
    extract_lane(first, &direction, WORDS(vec3), lane);
    mask bundle = *left & (lanes_mask(1U << lane) |
                           less(splat(K(BUNDLE_COSINE)), dot(direction, splat_scalars(first))));
    *left = and_not(*left, bundle);
    return bundle;
}

/* A static BVH is balanced, so it has fewer levels than this. */
enum { MAX_BVH_DEPTH = 24 };

typedef struct LeafWalk {
    int waiting[MAX_BVH_DEPTH], depth;
    scalar direction[3];
    mask lanes;
} LeafWalk;

STX_INLINE void start_leaf_walk(LeafWalk *walk, int root, const RayPacket *rays, mask lanes) {
    walk->waiting[0] = root;
    walk->depth = 1;
    walk->lanes = lanes;
    extract_lane(walk->direction, &rays->direction, WORDS(vec3), first_lane(lanes));
}

STX_INLINE const scalar *static_box(const Plan *plan, int node) {
    int last = plan->last_row[TABLE_BvhNodeParams];
    return (const scalar *)plan->table_of_BvhNodeParams +
           (ptrdiff_t)BOX_WORDS * (node < last ? node : last);
}

/* Returns the geom of the next leaf that some rays meet before their hits so far, or NONE. Those
 * rays go to `lanes`. */
STX_INLINE int next_met_geom(const Plan *plan, LeafWalk *walk, const RayPacket *rays,
                             const BoxRays *prepared, mask *lanes) {
    while (walk->depth) {
        for (int node = walk->waiting[--walk->depth];;) {
            *lanes = walk->lanes & meets_box(prepared, static_box(plan, node), rays->distance);
            if (!any_lane(*lanes))
                break;
            if (plan->bvh_nodes[node].item != NONE)
                return plan->bvh_nodes[node].item;
            int first = node + 1, second = plan->bvh_nodes[first].after;
            bool swaps = is_second_nearer(static_box(plan, first), static_box(plan, second),
                                          walk->direction);
            walk->waiting[walk->depth++] = swaps ? first : second;
            node = swaps ? second : first;
        }
    }
    return NONE;
}
