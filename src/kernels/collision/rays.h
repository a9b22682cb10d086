/* Casts rays against geoms. As in MuJoCo, distances are in multiples of the direction's length. */
#pragma once

#include "kernels/collision/bvh.h"
#include "kernels/collision/scalar_narrowphase.h"
#include "kernels/dynamics/frames.h"
#include "kernels/geometry/convex/ray.h"

#ifndef STX_NARROWPHASE
#include "kernels/collision/scalar_entries.h"
#endif

STX_INLINE Interval interval_union(Interval a, Interval b) {
    mask has_a = at_most(a.low, a.high), has_b = at_most(b.low, b.high);
    Interval either = {
        rmin(sel(has_a, a.low, splat(UNBOUNDED)), sel(has_b, b.low, splat(UNBOUNDED))),
        rmax(sel(has_a, a.high, splat(-UNBOUNDED)), sel(has_b, b.high, splat(-UNBOUNDED)))};
    return either;
}

/* Returns the interval in which a line is inside a shape. A mesh, SDF or height field counts as its
 * bounding box. */
STX_INLINE Interval primitive_interval(GeomType type, vec3 size, vec3 start, vec3 direction) {
    if (type == GEOM_SPHERE)
        return sphere_interval(start, direction, size.x);
    if (type == GEOM_ELLIPSOID) {
        vec3 inverse_size = v3(ONE / size.x, ONE / size.y, ONE / size.z);
        return sphere_interval(times(start, inverse_size), times(direction, inverse_size), ONE);
    }
    if (type != GEOM_CAPSULE && type != GEOM_CYLINDER)
        return box_interval(start, direction, size);
    Interval inside = intersect(sphere_interval(flattened(start), flattened(direction), size.x),
                                slab_interval(start.z, direction.z, size.y));
    for (int end = -1; end <= 1 && type == GEOM_CAPSULE; end += 2)
        inside = interval_union(
            inside,
            sphere_interval(add_scaled(start, unit3(2), size.y * (scalar)end), direction, size.x));
    return inside;
}

/* A ray hits a plane only from the front, and only within its drawn size if it has one. */
STX_INLINE real ray_to_plane(vec3 size, vec3 start, vec3 direction) {
    real distance = -start.z / direction.z;
    vec3 at = abs3(add_scaled(start, direction, distance));
    mask hit = less(direction.z, splat(K(-1e-15))) & at_most(ZERO, distance) &
               (at_most(size.x, ZERO) | at_most(at.x, size.x)) &
               (at_most(size.y, ZERO) | at_most(at.y, size.y));
    return sel(hit, distance, splat(UNBOUNDED));
}

/* A packet has a ray in each lane. They are all in one lane's `world`, or each in its own lane's if
 * that is NONE. A ray finds the same hit either way. */
typedef struct RayPacket {
    vec3 start, direction;
    real distance, geom; /* the nearest hit so far */
    mask wanted;
    int world;
} RayPacket;

/* Returns the value of each ray's world. */
STX_INLINE real for_rays(const RayPacket *rays, const real *by_world) {
    return LANES == 1 || rays->world == NONE ? *by_world : splat(LANE(*by_world, rays->world));
}

STX_INLINE vec3 vec3_for_rays(const RayPacket *rays, const vec3 *by_world) {
    return v3(for_rays(rays, &by_world->x), for_rays(rays, &by_world->y),
              for_rays(rays, &by_world->z));
}

/* A RayTarget is a geom in each world. Its pose is measured from the `origin`. */
typedef struct RayTarget {
    vec3 origin;
    Pose pose;
    vec3 size;
    real radius;
} RayTarget;

STX_INLINE RayTarget place_target(const Pack *p, int geom) {
    FrameState frame = geom_frame(p, geom);
    RayTarget target = {frame.origin, frame.pose, PARAM_VEC3(p, SizeParams, geom, size),
                        PARAM(p, SizeParams, geom, radius)};
    return target;
}

STX_NOINLINE real ray_to_sdf_by_lane(const Plan *plan, int geom, vec3 start, vec3 direction,
                                     mask lanes) {
    real distance = splat(UNBOUNDED);
    vec3 local[2] = {start, direction};
    FOR_LANES(lane, lanes_of(lanes)) {
        scalar words[2 * WORDS(vec3)];
        extract_lane(words, local, 2 * WORDS(vec3), lane);
        LANE(distance, lane) = SCALAR_NAME(ray_to_sdf_geom)(plan, geom, words);
    }
    return distance;
}

/* A bound is padded for round-off by this fraction of the coordinates that are compared with it. */
#define RAY_BOUND_PADDING (16 * EPSILON)

/* Moves a ray that runs along a side of a box, to within round-off, just inside the box. A height
 * scan would otherwise fall through the seam between two tiles. */
STX_INLINE void close_seams(vec3 size, real rounding, vec3 *start, vec3 *direction) {
    vec3 beyond = sub(abs3(*start), size);
    if (!any_lane(at_most(rmin(rmin(rabs(beyond.x), rabs(beyond.y)), rabs(beyond.z)), rounding)))
        return;
    real slant = K(RAY_BOUND_PADDING) * max_abs3(*direction);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        real at = component(*start, k), along = component(*direction, k);
        mask grazes = at_most(rabs(component(beyond, k)), rounding) & at_most(rabs(along), slant);
        real inside = sign_of(at) * component(size, k) * K(1 - RAY_BOUND_PADDING);
        set_component(start, k, sel(grazes, inside, at));
        set_component(direction, k, sel(grazes, ZERO, along));
    }
}

STX_NOINLINE void hit_geom(const Plan *plan, RayPacket *rays, int geom, const RayTarget *target,
                           vec3 offset, mask lanes) {
    GeomType type = plan->geoms[geom].type;
    const mat3 *rotation = &target->pose.rotation;
    mat3 axes = m3(vec3_for_rays(rays, &rotation->x), vec3_for_rays(rays, &rotation->y),
                   vec3_for_rays(rays, &rotation->z));
    vec3 start = unrotate(axes, offset), direction = unrotate(axes, rays->direction),
         size = vec3_for_rays(rays, &target->size);
    if (type == GEOM_BOX || type == GEOM_HFIELD)
        close_seams(size, K(RAY_BOUND_PADDING / 4) * (max_abs3(rays->start) + max_abs3(offset)),
                    &start, &direction);
    real distance = type == GEOM_PLANE ? ray_to_plane(size, start, direction)
                    : type == GEOM_HFIELD
                        ? ray_to_hfield(plan, geom, size, start, direction, lanes)
                        : first_crossing(primitive_interval(type, size, start, direction));
    lanes &= less(distance, splat(UNBOUNDED));
    if (has_mesh(type) && any_lane(lanes))
        distance = type == GEOM_MESH ? ray_to_hull(plan, geom, start, direction, lanes)
                                     : ray_to_sdf_by_lane(plan, geom, start, direction, lanes);
    lanes &= less(distance, rays->distance);
    store_if(&rays->distance, lanes, distance);
    store_if(&rays->geom, lanes, splat((scalar)geom));
}

/* Tests the rays of `lanes` against a geom, unless their lines all miss its bounding sphere. */
STX_INLINE void cast_at_geom(const Plan *plan, RayPacket *rays, int geom, const RayTarget *target,
                             mask lanes) {
    vec3 offset = sub(sub(rays->start, vec3_for_rays(rays, &target->origin)),
                      vec3_for_rays(rays, &target->pose.position));
    vec3 across = cross(offset, rays->direction);
    real radius =
        mad(max_abs3(offset), splat(K(RAY_BOUND_PADDING)), for_rays(rays, &target->radius));
    if (!is_ground(plan->geoms[geom].type))
        lanes &=
            at_most(dot(across, across), square(radius) * dot(rays->direction, rays->direction));
    if (any_lane(lanes))
        hit_geom(plan, rays, geom, target, offset, lanes);
}

/* BoxRays holds what a packet needs to cross many axis-aligned boxes. */
typedef struct BoxRays {
    vec3 inverse; /* the reciprocal of each component of the direction */
    real padding;
} BoxRays;

STX_INLINE BoxRays prepare_box_rays(const Pack *p, const RayPacket *rays) {
    real padding = PARAM(p, WorldParams, 0, bvh_padding);
    BoxRays prepared = {rays->direction, mad(max_abs3(rays->start), splat(K(RAY_BOUND_PADDING)),
                                             for_rays(rays, &padding))};
    UNROLLED
    for (int k = 0; k < 3; k++) {
        real along = component(rays->direction, k);
        set_component(&prepared.inverse, k,
                      ONE / sel(within(along, K(1e-20)), splat(K(1e-20)), along));
    }
    return prepared;
}

/* Returns the part of each ray within a node's box, up to its nearest hit so far. */
STX_INLINE Interval cross_node(const Pack *p, const RayPacket *rays, const BoxRays *prepared,
                               int node) {
    const scalar *box = ENTRY_WORDS(p, BvhNodeParams, node).first;
    Interval inside = {ZERO, rays->distance};
    UNROLLED
    for (int k = 0; k < 3; k++) {
        real start = component(rays->start, k), inverse = component(prepared->inverse, k);
        real first = (box[k] - (start + prepared->padding)) * inverse,
             second = (box[3 + k] - (start - prepared->padding)) * inverse;
        Interval slab = {rmin(first, second), rmax(first, second)};
        inside = intersect(inside, slab);
    }
    return inside;
}

/* The rays of a packet traverse some nodes together, and enter each that any of them hits. */
STX_INLINE void cast_at_nodes(const Pack *p, RayPacket *rays, const BoxRays *prepared, Range nodes,
                              int excluded_body) {
    for (int node = nodes.first; node < nodes.end;) {
        Interval inside = cross_node(p, rays, prepared, node);
        mask hits = rays->wanted & at_most(inside.low, inside.high);
        int geom = any_lane(hits) ? p->plan->bvh_nodes[node].item : NONE;
        node = any_lane(hits) ? node + 1 : p->plan->bvh_nodes[node].after;
        if (geom == NONE || p->plan->geoms[geom].body == excluded_body)
            continue;
        RayTarget target = place_target(p, geom);
        cast_at_geom(p->plan, rays, geom, &target, hits);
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
    RayTarget target = place_target(p, geom);
    for (RayPacket *rays = packets; rays < packets + count; rays++) {
        Interval inside = cross_node(p, rays, prepared++, leaf);
        mask hits = rays->wanted & at_most(inside.low, inside.high);
        if (any_lane(hits))
            cast_at_geom(p->plan, rays, geom, &target, hits);
    }
}

/* Rays that run side by side, as in a height scan, reach few leaves, which one traversal then finds
 * for all their packets. Each packet traverses by itself from where they prove to be many. */
STX_NOINLINE void cast_at_bvh(const Pack *p, RayPacket *packets, int count, Range nodes,
                              int excluded_body) {
    BoxRays prepared[GROUP_PACKETS];
    real padding = ZERO;
    for (int k = 0; k < count; k++) {
        prepared[k] = prepare_box_rays(p, &packets[k]);
        padding = sel(packets[k].wanted, rmax(padding, prepared[k].padding), padding);
    }
    BvhNodeParams box;
    if (LANES > 1 && count > 1 &&
        enclose_rays(p, bound_rays(packets, count), max_over_lanes(padding), nodes.first, &box)) {
        for (int k = 0; k < SHARED_LEAVES; k++, nodes.first++) {
            nodes.first = find_leaf(p, nodes, &box, 0);
            if (nodes.first == nodes.end)
                return;
            if (p->plan->geoms[p->plan->bvh_nodes[nodes.first].item].body != excluded_body)
                cast_at_leaf(p, packets, prepared, count, nodes.first);
        }
    }
    for (int k = 0; k < count; k++)
        cast_at_nodes(p, &packets[k], &prepared[k], nodes, excluded_body);
}

/* Finds the nearest hits of some packets. A miss has the distance -1 and the geom NONE. */
STX_NOINLINE void cast_packets(const Pack *p, RayPacket *packets, int count, uint32_t groups,
                               int excluded_body) {
    const Plan *plan = p->plan;
    for (RayPacket *rays = packets; rays < packets + count; rays++) {
        real squared = dot(rays->direction, rays->direction);
        rays->wanted &=
            within(add_dot(squared, rays->start, rays->start), UNBOUNDED) & less(ZERO, squared);
        rays->distance = splat(UNBOUNDED);
        rays->geom = splat(NONE);
    }
    ROLLED
    for (int index = 0; index < plan->count.ray_targets; index++) {
        const GeomOrBvh *own = &plan->ray_targets[index];
        const Geom *geom = &plan->geoms[own->geom];
        if (geom->group == NONE || !(groups >> geom->group & 1))
            continue;
        if (is_bvh(own)) {
            cast_at_bvh(p, packets, count, own->nodes, excluded_body);
        } else if (geom->body != excluded_body) {
            RayTarget target = place_target(p, own->geom);
            for (RayPacket *rays = packets; rays < packets + count; rays++)
                cast_at_geom(plan, rays, own->geom, &target, rays->wanted);
        }
    }
    for (RayPacket *rays = packets; rays < packets + count; rays++)
        rays->distance = sel(less(rays->distance, splat(UNBOUNDED)), rays->distance, -ONE);
}
