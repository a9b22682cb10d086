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

STX_NOINLINE void hit_geom(const Plan *plan, RayPacket *rays, int geom, const RayTarget *target,
                           vec3 offset, mask lanes) {
    GeomType type = plan->geoms[geom].type;
    const mat3 *rotation = &target->pose.rotation;
    mat3 axes = m3(vec3_for_rays(rays, &rotation->x), vec3_for_rays(rays, &rotation->y),
                   vec3_for_rays(rays, &rotation->z));
    vec3 start = unrotate(axes, offset), direction = unrotate(axes, rays->direction),
         size = vec3_for_rays(rays, &target->size);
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

/* A bounding sphere is padded for round-off by this fraction of its distance from a ray's start. */
#define RAY_BOUND_PADDING (16 * EPSILON)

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
    BoxRays prepared = {rays->direction, for_rays(rays, &padding)};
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

/* A group of packets lists this many of the leaves that it may reach. */
enum { LISTED_LEAVES = LANES > 1 ? 32 : 1 };

/* Returns a box, in lane 0, around the parts of all rays that are within a BVH. */
STX_INLINE BvhNodeParams bound_rays(const Pack *p, const RayPacket *packets, int count, int root) {
    real low[3], high[3];
    for (int k = 0; k < 3; k++)
        low[k] = splat(UNBOUNDED), high[k] = splat(-UNBOUNDED);
    for (const RayPacket *rays = packets; rays < packets + count; rays++) {
        BoxRays prepared = prepare_box_rays(p, rays);
        Interval inside = cross_node(p, rays, &prepared, root);
        mask hits = rays->wanted & at_most(inside.low, inside.high);
        vec3 entry = add_scaled(rays->start, rays->direction, inside.low),
             exit = add_scaled(rays->start, rays->direction, inside.high);
        real padding = mad(max_abs3(rays->start) + max_abs3(exit), splat(K(RAY_BOUND_PADDING)),
                           prepared.padding);
        UNROLLED
        for (int k = 0; k < 3; k++) {
            low[k] =
                sel(hits, rmin(low[k], rmin(component(entry, k), component(exit, k)) - padding),
                    low[k]);
            high[k] =
                sel(hits, rmax(high[k], rmax(component(entry, k), component(exit, k)) + padding),
                    high[k]);
        }
    }
    for (int k = 0; k < 3; k++)
        low[k] = -max_over_lanes(-low[k]), high[k] = max_over_lanes(high[k]);
    BvhNodeParams box = {load3(low), load3(high)};
    return box;
}

/* Rays that run side by side, as in a height scan, reach few leaves, which one traversal then finds
 * for all their packets. Each packet traverses by itself from where that list is full. */
STX_NOINLINE void cast_at_bvh(const Pack *p, RayPacket *packets, int count, Range nodes,
                              int excluded_body) {
    int leaves[LISTED_LEAVES], listed = 0;
    if (LANES > 1 && count > 1) {
        BvhNodeParams box = bound_rays(p, packets, count, nodes.first);
        while (listed < LISTED_LEAVES && (nodes.first = find_leaf(p, nodes, &box, 0)) < nodes.end)
            leaves[listed++] = nodes.first++;
    }
    for (RayPacket *rays = packets; rays < packets + count && (listed || nodes.first < nodes.end);
         rays++) {
        BoxRays prepared = prepare_box_rays(p, rays);
        for (int k = 0; k <= listed; k++) {
            Range leaf = {k < listed ? leaves[k] : nodes.first,
                          k < listed ? leaves[k] + 1 : nodes.end};
            cast_at_nodes(p, rays, &prepared, leaf, excluded_body);
        }
    }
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
