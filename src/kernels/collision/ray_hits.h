/* Finds where a packet of rays hits one geom. */
#pragma once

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
    real excluded;       /* the body that it passes through, or NONE */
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
    real radius, asset;
} RayTarget;

STX_INLINE RayTarget place_target(const Pack *p, int geom) {
    FrameState frame = geom_frame(p, geom);
    RayTarget target = {frame.origin, frame.pose, PARAM_VEC3(p, SizeParams, geom, size),
                        PARAM(p, SizeParams, geom, radius), PARAM(p, MeshChoice, geom, asset)};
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

/* Casts each lane's ray at its own hull, unless that is NONE. */
STX_INLINE real ray_to_hulls(const Plan *plan, real hulls, vec3 start, vec3 direction, mask lanes) {
    real distance = splat(UNBOUNDED);
    for (lanes &= at_most(ZERO, hulls); any_lane(lanes);) {
        mask same;
        int hull = take_index(hulls, &lanes, &same);
        distance = sel(same, ray_to_hull(plan, hull, start, direction, same), distance);
    }
    return distance;
}

STX_INLINE mat3 target_axes(const RayPacket *rays, const RayTarget *target) {
    const mat3 *rotation = &target->pose.rotation;
    return m3(vec3_for_rays(rays, &rotation->x), vec3_for_rays(rays, &rotation->y),
              vec3_for_rays(rays, &rotation->z));
}

STX_INLINE vec3 offset_from_target(const RayPacket *rays, const RayTarget *target) {
    return sub(sub(rays->start, vec3_for_rays(rays, &target->origin)),
               vec3_for_rays(rays, &target->pose.position));
}

STX_NOINLINE void hit_geom(const Plan *plan, RayPacket *rays, int geom, const RayTarget *target,
                           vec3 offset, mask lanes) {
    GeomType type = plan->geoms[geom].type;
    mat3 axes = target_axes(rays, target);
    vec3 start = unrotate(axes, offset), direction = unrotate(axes, rays->direction),
         size = vec3_for_rays(rays, &target->size);
    if (type == GEOM_BOX || type == GEOM_HFIELD)
        close_seams(size, K(RAY_BOUND_PADDING / 4) * (max_abs3(rays->start) + max_abs3(offset)),
                    &start, &direction);
    real distance =
        type == GEOM_PLANE ? ray_to_plane(size, start, direction)
        : type == GEOM_HFIELD
            ? ray_to_hfield(plan, plan->geoms[geom].asset, size, start, direction, lanes)
            : first_crossing(primitive_interval(type, size, start, direction));
    lanes &= less(distance, splat(UNBOUNDED));
    if (has_mesh(type) && any_lane(lanes))
        distance = type == GEOM_MESH
                       ? ray_to_hulls(plan, for_rays(rays, &target->asset), start, direction, lanes)
                       : ray_to_sdf_by_lane(plan, geom, start, direction, lanes);
    lanes &= less(distance, rays->distance);
    store_if(&rays->distance, lanes, distance);
    store_if(&rays->geom, lanes, splat((scalar)geom));
}

/* Tests the rays of `lanes` against a geom, unless their lines all miss its bounding sphere. */
STX_INLINE void cast_at_geom(const Plan *plan, RayPacket *rays, int geom, const RayTarget *target,
                             mask lanes) {
    lanes = and_not(lanes, are_equal(rays->excluded, splat((scalar)plan->geoms[geom].body)));
    vec3 offset = offset_from_target(rays, target);
    vec3 across = cross(offset, rays->direction);
    real radius =
        mad(max_abs3(offset), splat(K(RAY_BOUND_PADDING)), for_rays(rays, &target->radius));
    if (!is_ground(plan->geoms[geom].type))
        lanes &=
            at_most(dot(across, across), square(radius) * dot(rays->direction, rays->direction));
    if (any_lane(lanes))
        hit_geom(plan, rays, geom, target, offset, lanes);
}
