/* Casts the caller's rays. The rays of one world mostly run side by side and meet the same geoms,
 * so a packet holds rays of one world if there are enough, and otherwise one ray of each world. */
#pragma once

#include "kernels/collision/ray_normals.h"
#include "kernels/collision/rays.h"

STX_INLINE size_t first_ray_of(const Pack *p, int world) {
    return (size_t)(p->first_world + world) * (size_t)p->job->rays.count;
}

/* Loads the vectors from `first` on, which are `stride` apart. */
STX_INLINE vec3 load_vectors(const void *vectors, size_t first, size_t stride, LaneSet lanes) {
    scalar *words = (scalar *)vectors + 3 * first;
    if (stride == 1 && lanes == lanes_of(all_lanes()))
        return v3(every_third(words, 0), every_third(words, 1), every_third(words, 2));
    vec3 loaded = zero3();
    FOR_LANES(lane, lanes) {
        Words own = {words + 3 * stride * (size_t)lane, false};
        load_lane(&loaded, 3, own, lane);
    }
    return loaded;
}

/* A packet's rays are `stride` apart in the caller's arrays. */
typedef struct PacketPlace {
    size_t first, stride;
    LaneSet lanes;
} PacketPlace;

STX_INLINE void cast_group(const Pack *p, const PacketPlace *places, int count, int world) {
    const Rays *rays = &p->job->rays;
    RayPacket packets[GROUP_PACKETS];
    for (int k = 0; k < count; k++) {
        PacketPlace at = places[k];
        packets[k].start = load_vectors(rays->origins, at.first, at.stride, at.lanes);
        packets[k].direction = load_vectors(rays->directions, at.first, at.stride, at.lanes);
        packets[k].excluded = splat((scalar)rays->excluded_body);
        FOR_LANES(lane, rays->excluded_bodies ? at.lanes : 0) {
            LANE(packets[k].excluded, lane) =
                (scalar)((const int32_t *)
                             rays->excluded_bodies)[at.first + at.stride * (size_t)lane];
        }
        packets[k].wanted = lanes_mask(at.lanes);
        packets[k].world = world;
    }
    cast_packets(p, packets, count, rays->groups);
    for (int k = 0; k < count; k++) {
        PacketPlace at = places[k];
        scalar *distances = (scalar *)rays->distances + at.first;
        bool is_whole = at.stride == 1 && at.lanes == lanes_of(all_lanes());
        if (is_whole)
            store_first(distances, LANES, packets[k].distance);
        FOR_LANES(lane, is_whole ? 0 : at.lanes) {
            distances[at.stride * (size_t)lane] = LANE(packets[k].distance, lane);
        }
        FOR_LANES(lane, rays->geoms ? at.lanes : 0) {
            ((int32_t *)rays->geoms)[at.first + at.stride * (size_t)lane] =
                (int32_t)LANE(packets[k].geom, lane);
        }
        vec3 normals = rays->normals ? hit_normals(in_memory(p), &packets[k]) : zero3();
        FOR_LANES(lane, rays->normals ? at.lanes : 0) {
            extract_lane((scalar *)rays->normals + 3 * (at.first + at.stride * (size_t)lane),
                         &normals, WORDS(vec3), lane);
        }
    }
}

STX_INLINE void cast_rays_of_world(const Pack *p, int world) {
    int rays = p->job->rays.count;
    for (int64_t next = 0; next < rays;) {
        PacketPlace places[GROUP_PACKETS];
        int count = 0;
        for (; count < GROUP_PACKETS && next < rays; next += LANES) {
            PacketPlace place = {first_ray_of(p, world) + (size_t)next, 1,
                                 (1U << (rays - next < LANES ? rays - next : LANES)) - 1};
            places[count++] = place;
        }
        cast_group(p, places, count, world);
    }
}

STX_INLINE void cast_rays(const Pack *p, LaneSet worlds) {
    int rays = p->job->rays.count;
    bool by_world = LANES > 1 && rays >= LANES;
    FOR_LANES(world, by_world ? worlds : 0) {
        cast_rays_of_world(p, world);
    }
    TEAM_FOR(ray, worlds && !by_world ? rays : 0) {
        PacketPlace place = {first_ray_of(p, 0) + (size_t)ray, (size_t)rays, worlds};
        cast_group(p, &place, 1, NONE);
    }
}
