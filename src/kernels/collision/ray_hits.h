/* Finds where a packet of rays hits one shape. */
#pragma once

#include "kernels/collision/scalar_narrowphase.h"
#include "kernels/geometry/convex/ray.h"
#include "kernels/geometry/primitive_rays.h"
#include "kernels/model/job.h"

#ifndef STX_NARROWPHASE
#include "kernels/collision/scalar_entries.h"
#endif

/* A packet has a ray in each lane. They are all in one lane's `world`, or each in its own lane's if
 * that is NONE. A ray finds the same hit either way. */
typedef struct RayPacket {
    vec3 start, direction;
    real excluded;       /* the body that it passes through, or NONE */
    real distance, geom; /* the nearest hit so far */
    real shape;          /* that hit's index in the scene, or NONE */
    real triangle;       /* that hit's triangle, if it is on a mesh */
    real soft_start;     /* the distance before which it passes through soft bodies */
    mask wanted;
    int world;
    scalar clear_opacity; /* The rays pass through shapes of this opacity or less. */
    bool looks_out;       /* The rays pass out of a shape that they start in, as sight does. */
} RayPacket;

/* Packets and targets are filled in place, since a compiler copies so large a struct slowly. */
STX_INLINE void start_rays(RayPacket *rays, vec3 start, vec3 direction, mask wanted) {
    real squared = dot(direction, direction);
    rays->start = start;
    rays->direction = direction;
    rays->excluded = rays->geom = rays->shape = splat(NONE);
    rays->distance = splat(UNBOUNDED);
    rays->triangle = rays->soft_start = ZERO;
    rays->wanted = wanted & within(add_dot(squared, start, start), UNBOUNDED) & less(ZERO, squared);
    rays->world = NONE;
    rays->clear_opacity = 0;
    rays->looks_out = false;
}

STX_INLINE mask has_hit(const RayPacket *rays) {
    return at_most(ZERO, rays->geom);
}

/* As in MuJoCo, a miss gives -1. */
STX_INLINE real reported_distance(const RayPacket *rays) {
    return sel(has_hit(rays), rays->distance, -ONE);
}

/* A RayTarget is a placed shape. Its pose is measured from the `origin`. A soft body's triangle has
 * its corners in place of a rotation, and is rounded by the `radius`. */
typedef struct RayTarget {
    vec3 origin;
    Pose pose;
    vec3 size;
    real radius;
    real mesh; /* its triangle mesh, or NONE */
    real opacity;
} RayTarget;

/* Fills a struct of `count` reals with one world's words, which are `stride` apart. */
STX_INLINE void splat_words(void *values, int count, const scalar *words, int stride) {
    UNROLLED
    for (int k = 0; k < count; k++)
        ((real *)values)[k] = splat(words[(ptrdiff_t)k * stride]);
}

/* Returns where the rays start, measured from a target. */
STX_INLINE vec3 offset_from_target(const RayPacket *rays, const RayTarget *target) {
    return sub(sub(rays->start, target->origin), target->pose.position);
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

/* Casts each lane's ray at its own mesh, unless that is NONE. */
STX_INLINE MeshHit ray_to_meshes(const Job *job, const RayPacket *rays, real meshes, vec3 start,
                                 vec3 direction, mask lanes) {
    MeshHit hit = {splat(UNBOUNDED), ZERO};
    for (lanes &= at_most(ZERO, meshes); any_lane(lanes);) {
        mask same;
        const TriangleMesh *mesh = &job->meshes[take_index(meshes, &lanes, &same)];
        MeshHit own = ray_to_mesh(mesh, start, direction, rays->distance, rays->looks_out, same);
        store_words_if(&hit, same, &own, WORDS(MeshHit));
    }
    return hit;
}

STX_INLINE MeshHit ray_to_target(const Job *job, const RayPacket *rays, SceneShape shape,
                                 const RayTarget *target, mask lanes) {
    MeshHit hit = {splat(UNBOUNDED), ZERO};
    vec3 offset = offset_from_target(rays, target), size = target->size;
    if (shape.triangle != NONE) {
        offset = add_scaled(offset, rays->direction, rays->soft_start);
        hit.distance =
            rays->soft_start + ray_to_rounded_triangle(measured_from(target->pose.rotation, offset),
                                                       target->radius, rays->direction, lanes);
        return hit;
    }
    vec3 start = unrotate(target->pose.rotation, offset),
         direction = unrotate(target->pose.rotation, rays->direction);
    if (shape.type == GEOM_MESH)
        return ray_to_meshes(job, rays, target->mesh, start, direction, lanes);
    if (shape.type == GEOM_BOX || shape.type == GEOM_HFIELD)
        close_seams(size, K(RAY_BOUND_PADDING / 4) * (max_abs3(rays->start) + max_abs3(offset)),
                    &start, &direction);
    if (is_ground(shape.type)) {
        hit.distance = shape.type == GEOM_PLANE
                           ? ray_to_plane(size, start, direction)
                           : ray_to_hfield(&job->plan, shape.asset, size, start, direction,
                                           rays->distance, lanes);
        return hit;
    }
    Interval inside = primitive_interval(shape.type, size, start, direction);
    hit.distance = first_crossing(inside);
    if (shape.type == GEOM_SDF)
        hit.distance = ray_to_sdf_by_lane(&job->plan, shape.id, start, direction,
                                          lanes & less(hit.distance, splat(UNBOUNDED)));
    else if (rays->looks_out)
        hit.distance = sel(less(ZERO, inside.low), hit.distance, splat(UNBOUNDED));
    return hit;
}

/* Keeps the nearer hits on a shape, whose index in the scene is given. As in MuJoCo, the first geom
 * wins a tie, so the order in which shapes are tested does not matter. */
STX_NOINLINE void hit_shape(const Job *job, RayPacket *rays, SceneShape shape, int index,
                            const RayTarget *target, mask lanes) {
    lanes = and_not(lanes, are_equal(rays->excluded, splat((scalar)shape.body))) &
            less(splat(rays->clear_opacity), target->opacity);
    if (!any_lane(lanes))
        return;
    MeshHit hit = ray_to_target(job, rays, shape, target, lanes);
    real id = splat((scalar)shape.id), own = splat((scalar)index);
    mask is_first = less(id, rays->geom) | (are_equal(id, rays->geom) & less(own, rays->shape));
    lanes &=
        less(hit.distance, rays->distance) | (at_most(hit.distance, rays->distance) & is_first);
    store_if(&rays->distance, lanes, hit.distance);
    store_if(&rays->geom, lanes, id);
    store_if(&rays->shape, lanes, own);
    store_if(&rays->triangle, lanes, hit.triangle);
}
