/* Casts rays against geoms. As in MuJoCo, distances are in multiples of the direction's length. */
#pragma once

#include "kernels/collision/bvh.h"
#include "kernels/collision/by_lane.h"
#include "kernels/dynamics/frames.h"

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

typedef struct Ray {
    vec3 start, direction;
    real distance; /* distance to the nearest hit so far */
    int32_t geom[LANES];
} Ray;

/* Tests a ray against one geom in each lane. The shapes are measured from `origin`. */
STX_INLINE void cast_at_geoms(const Pack *p, Ray *ray, const int32_t *geoms, GeomType type,
                              const Shape *shape, vec3 origin, int excluded_body, LaneSet lanes) {
    vec3 local[3] = {unrotate(shape->axes, sub(sub(ray->start, origin), shape->center)),
                     unrotate(shape->axes, ray->direction), shape->size};
    real distance = type == GEOM_PLANE
                        ? ray_to_plane(shape->size, local[0], local[1])
                        : first_crossing(primitive_interval(type, shape->size, local[0], local[1]));
    if (has_mesh(type) || type == GEOM_HFIELD) {
        FOR_LANES(lane,
                  has_mesh(type) ? lanes & lanes_of(less(distance, splat(UNBOUNDED))) : lanes) {
            scalar words[3 * WORDS(vec3)];
            extract_lane(words, local, 3 * WORDS(vec3), lane);
            LANE(distance, lane) = SCALAR_NAME(ray_to_asset)(p->plan, geoms[lane], words);
        }
    }
    FOR_LANES(lane, lanes & lanes_of(less(distance, ray->distance))) {
        if (p->plan->geoms[geoms[lane]].body != excluded_body) {
            LANE(ray->distance, lane) = LANE(distance, lane);
            ray->geom[lane] = geoms[lane];
        }
    }
}

STX_INLINE void cast_at_target(const Pack *p, Ray *ray, const GeomOrBvh *target, int excluded_body,
                               mask wanted) {
    GeomType type = p->plan->geoms[target->geom].type;
    int32_t geoms[LANES];
    if (target->nodes.end == target->nodes.first) {
        FrameState frame = geom_frame(p, target->geom);
        Shape shape = {frame.pose.position, frame.pose.rotation,
                       PARAM_VEC3(p, SizeParams, target->geom, size)};
        for (int lane = 0; lane < LANES; lane++)
            geoms[lane] = target->geom;
        cast_at_geoms(p, ray, geoms, type, &shape, frame.origin, excluded_body, lanes_of(wanted));
        return;
    }
    BvhQuery query = make_bvh_query(p, ray->start, zero3(), ray->direction, ray->distance);
    for (BvhTraversal traversal = start_traversal(target, wanted);
         next_leaf(p, target, &query, &traversal, geoms); query.length = ray->distance) {
        Shape shape = static_shapes(p, geoms, traversal.lanes);
        cast_at_geoms(p, ray, geoms, type, &shape, zero3(), excluded_body, traversal.lanes);
    }
}

/* Finds a ray's nearest hit. A miss has the distance -1 and the geom NONE. */
STX_NOINLINE void cast_ray(const Pack *p, Ray *ray, uint32_t groups, int excluded_body,
                           mask wanted) {
    wanted &= within(dot(ray->start, ray->start), UNBOUNDED) &
              less(ZERO, dot(ray->direction, ray->direction));
    ray->distance = splat(UNBOUNDED);
    for (int lane = 0; lane < LANES; lane++)
        ray->geom[lane] = NONE;
    ROLLED
    for (int index = 0; index < p->plan->count.ray_targets; index++) {
        int group = p->plan->geoms[p->plan->ray_targets[index].geom].group;
        if (group != NONE && (groups >> group & 1))
            cast_at_target(p, ray, &p->plan->ray_targets[index], excluded_body, wanted);
    }
    ray->distance = sel(less(ray->distance, splat(UNBOUNDED)), ray->distance, -ONE);
}

STX_INLINE void cast_rays(const Pack *p, LaneSet lanes) {
    const Rays *rays = &p->job->rays;
    TEAM_FOR(index, rays->count) {
        Ray ray;
        ray.start = ray.direction = zero3();
        FOR_LANES(lane, lanes) {
            size_t offset =
                3 * ((size_t)(p->first_world + lane) * (size_t)rays->count + (size_t)index);
            Words start = {(scalar *)rays->origins + offset, false},
                  direction = {(scalar *)rays->directions + offset, false};
            load_lane(&ray.start, 3, start, lane);
            load_lane(&ray.direction, 3, direction, lane);
        }
        cast_ray(p, &ray, rays->groups, rays->excluded_body, lanes_mask(lanes));
        FOR_LANES(lane, lanes) {
            size_t offset = (size_t)(p->first_world + lane) * (size_t)rays->count + (size_t)index;
            ((scalar *)rays->distances)[offset] = LANE(ray.distance, lane);
            if (rays->geoms)
                ((int32_t *)rays->geoms)[offset] = ray.geom[lane];
        }
    }
}
