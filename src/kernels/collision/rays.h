/* Casts rays against the geoms of a pack, one by one unless they are in a static BVH. That is
 * quicker than a scene's tree for few geoms or few rays. As in MuJoCo, distances are in multiples
 * of the direction's length. */
#pragma once

#include "kernels/collision/bvh.h"
#include "kernels/collision/bvh_rays.h"
#include "kernels/collision/ray_targets.h"

/* Tests the rays of `lanes` against a geom, unless their lines all miss its bounding sphere. */
STX_INLINE void cast_at_geom(const Pack *p, RayPacket *rays, int geom, const RayTarget *target,
                             mask lanes) {
    vec3 offset = offset_from_target(rays, target), across = cross(offset, rays->direction);
    real radius = mad(max_abs3(offset), splat(K(RAY_BOUND_PADDING)), target->radius);
    if (!is_ground(p->plan->geoms[geom].type))
        lanes &=
            at_most(dot(across, across), square(radius) * dot(rays->direction, rays->direction));
    if (any_lane(lanes))
        hit_shape(p->job, rays, shape_of_geom(p->plan, geom), NONE, target, lanes);
}

STX_INLINE void cast_at_nodes(const Pack *p, RayPacket *rays, const BoxRays *prepared, int root) {
    for (mask left = rays->wanted & meets_box(prepared, static_box(p->plan, root), rays->distance);
         any_lane(left);) {
        LeafWalk walk;
        start_leaf_walk(&walk, root, rays, take_bundle(rays, &left));
        mask lanes = no_lanes();
        for (int geom = 0;
             (geom = next_met_geom(p->plan, &walk, rays, prepared, &lanes)) != NONE;) {
            RayTarget target;
            place_for_rays(p, rays, geom, &target);
            cast_at_geom(p, rays, geom, &target, lanes);
        }
    }
}

/* A group has at most this many packets. They share the work of placing and culling the geoms. */
enum { GROUP_PACKETS = LANES };

/* A group visits this many of the leaves that it may reach together. */
enum { SHARED_LEAVES = 32 };

/* A RayBounds has the ranges of some rays' starts and directions, in every lane. */
typedef struct RayBounds {
    Interval start[3], direction[3];
} RayBounds;

STX_INLINE void widen_interval(Interval *range, mask lanes, real x) {
    range->low = sel(lanes, rmin(range->low, x), range->low);
    range->high = sel(lanes, rmax(range->high, x), range->high);
}

STX_INLINE Interval over_all_lanes(Interval range) {
    Interval all = {-max_over_lanes(-range.low), max_over_lanes(range.high)};
    return all;
}

STX_INLINE RayBounds bound_rays(const RayPacket *packets, int count) {
    RayBounds bounds;
    UNROLLED
    for (int k = 0; k < 3; k++) {
        Interval start = {splat(UNBOUNDED), splat(-UNBOUNDED)}, direction = start;
        for (const RayPacket *rays = packets; rays < packets + count; rays++) {
            widen_interval(&start, rays->wanted, component(rays->start, k));
            widen_interval(&direction, rays->wanted, component(rays->direction, k));
        }
        bounds.start[k] = over_all_lanes(start);
        bounds.direction[k] = over_all_lanes(direction);
    }
    return bounds;
}

/* Finds a box that holds some rays until they have all left the root of a BVH. Returns false if
 * they spread both ways along every axis, and so have no such box. */
STX_INLINE bool enclose_rays(const Pack *p, RayBounds bounds, real padding, int root,
                             BvhNodeParams *box) {
    const scalar *sides = ENTRY_WORDS(p, BvhNodeParams, root).first;
    real exit = splat(UNBOUNDED);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        Interval start = bounds.start[k], direction = bounds.direction[k];
        real forwards = (sides[3 + k] + padding - start.low) / direction.low,
             backwards = (sides[k] - padding - start.high) / direction.high;
        exit = rmin(exit, sel(less(ZERO, direction.low), forwards,
                              sel(less(direction.high, ZERO), backwards, exit)));
    }
    exit = rmax(exit, ZERO) * K(1 + RAY_BOUND_PADDING);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        Interval start = bounds.start[k], direction = bounds.direction[k];
        set_component(&box->low, k, mad(rmin(direction.low, ZERO), exit, start.low - padding));
        set_component(&box->high, k, mad(rmax(direction.high, ZERO), exit, start.high + padding));
    }
    return any_lane(less(exit, splat(UNBOUNDED)));
}

STX_INLINE void cast_at_leaf(const Pack *p, RayPacket *packets, const BoxRays *prepared, int count,
                             int leaf) {
    int geom = p->plan->bvh_nodes[leaf].item;
    RayTarget target;
    place_for_rays(p, packets, geom, &target);
    for (RayPacket *rays = packets; rays < packets + count; rays++) {
        mask hits = rays->wanted & meets_box(prepared++, static_box(p->plan, leaf), rays->distance);
        if (any_lane(hits))
            cast_at_geom(p, rays, geom, &target, hits);
    }
}

/* Rays that run side by side, as in a height scan, reach few leaves, which one traversal then finds
 * for all their packets. Each packet traverses by itself if they prove to be many. */
STX_NOINLINE void cast_at_bvh(const Pack *p, RayPacket *packets, int count, Range nodes) {
    BoxRays prepared[GROUP_PACKETS];
    real padding = ZERO, by_world = PARAM(p, WorldParams, 0, bvh_padding);
    for (int k = 0; k < count; k++) {
        prepared[k] = prepare_box_rays(packets[k].start, packets[k].direction,
                                       for_rays(&packets[k], &by_world));
        padding = sel(packets[k].wanted, rmax(padding, prepared[k].padding), padding);
    }
    BvhNodeParams box;
    int root = nodes.first;
    if (LANES > 1 && count > 1 &&
        enclose_rays(p, bound_rays(packets, count), max_over_lanes(padding), nodes.first, &box)) {
        for (int k = 0; k < SHARED_LEAVES; k++, nodes.first++) {
            nodes.first = find_leaf(p, nodes, &box, 0);
            if (nodes.first == nodes.end)
                return;
            cast_at_leaf(p, packets, prepared, count, nodes.first);
        }
    }
    for (int k = 0; k < count; k++)
        cast_at_nodes(p, &packets[k], &prepared[k], root);
}

/* Finds the nearest hits of some packets. */
STX_NOINLINE void cast_packets(const Pack *p, RayPacket *packets, int count, uint32_t groups) {
    const Plan *plan = p->plan;

    ROLLED
    for (int index = 0; index < plan->count.ray_targets; index++) {
        const GeomOrBvh *own = &plan->ray_targets[index];
        const Geom *geom = &plan->geoms[own->geom];
        if (geom->group == NONE || !(groups >> geom->group & 1))
            continue;
        if (is_bvh(own)) {
            cast_at_bvh(p, packets, count, own->nodes);
        } else {
            RayTarget target;
            place_for_rays(p, packets, own->geom, &target);
            for (RayPacket *rays = packets; rays < packets + count; rays++)
                cast_at_geom(p, rays, own->geom, &target, rays->wanted);
        }
    }
}
