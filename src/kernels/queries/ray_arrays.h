/* Moves packets of rays in and out of the caller's arrays. */
#pragma once

#include "kernels/collision/ray_hits.h"

/* Loads the vectors from `first` on, which are `stride` apart. */
STX_INLINE vec3 load_vectors(const void *vectors, size_t first, size_t stride, LaneSet lanes) {
    scalar *words = (scalar *)vectors + 3 * first;
    if (stride == 1 && lanes == lanes_of(all_lanes()))
        return v3(every_third(words, 0), every_third(words, 1), every_third(words, 2));
    vec3 loaded = zero3();
    FOR_LANES(lane, lanes) {
        UNROLLED
        for (int k = 0; k < 3; k++)
            LANE(((real *)&loaded)[k], lane) = words[3 * stride * (size_t)lane + (size_t)k];
    }
    return loaded;
}

/* A packet's rays are `stride` apart in the caller's arrays. */
typedef struct PacketPlace {
    size_t first, stride;
    LaneSet lanes;
} PacketPlace;

/* Returns the place of a world's rays from `next` on. */
STX_INLINE PacketPlace place_in_world(const Rays *rays, int world, int64_t next) {
    PacketPlace place = {(size_t)world * (size_t)rays->count + (size_t)next, 1,
                         (1U << (rays->count - next < LANES ? rays->count - next : LANES)) - 1};
    return place;
}

STX_INLINE void load_rays(const Rays *rays, PacketPlace at, RayPacket *packet) {
    start_rays(packet, load_vectors(rays->origins, at.first, at.stride, at.lanes),
               load_vectors(rays->directions, at.first, at.stride, at.lanes), lanes_mask(at.lanes));
    packet->excluded = splat((scalar)rays->excluded_body);
    FOR_LANES(lane, rays->excluded_bodies ? at.lanes : 0) {
        LANE(packet->excluded, lane) =
            (scalar)((const int32_t *)rays->excluded_bodies)[at.first + at.stride * (size_t)lane];
    }
}

STX_INLINE void store_hits(const Rays *rays, PacketPlace at, const RayPacket *packet,
                           vec3 normals) {
    scalar *distances = (scalar *)rays->distances + at.first;
    real distance = reported_distance(packet);
    bool is_whole = at.stride == 1 && at.lanes == lanes_of(all_lanes());
    if (is_whole)
        store_first(distances, LANES, distance);
    FOR_LANES(lane, is_whole ? 0 : at.lanes) {
        distances[at.stride * (size_t)lane] = LANE(distance, lane);
    }
    FOR_LANES(lane, rays->geoms ? at.lanes : 0) {
        ((int32_t *)rays->geoms)[at.first + at.stride * (size_t)lane] =
            (int32_t)LANE(packet->geom, lane);
    }
    FOR_LANES(lane, rays->normals ? at.lanes : 0) {
        extract_lane((scalar *)rays->normals + 3 * (at.first + at.stride * (size_t)lane), &normals,
                     WORDS(vec3), lane);
    }
}
