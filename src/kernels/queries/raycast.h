/* Casts the caller's rays. The rays of one world mostly run side by side and meet the same geoms,
 * so a packet holds rays of one world if there are enough, and otherwise one ray of each world. */
#pragma once

#include "kernels/collision/rays.h"

/* Returns the index of a packet's ray in the caller's arrays. `first` is the packet's first ray. */
STX_INLINE size_t ray_index(const Pack *p, const RayPacket *packet, int first, int lane) {
    bool is_one_world = packet->world != NONE;
    return (size_t)(p->first_world + (is_one_world ? packet->world : lane)) *
               (size_t)p->job->rays.count +
           (size_t)(first + (is_one_world ? lane : 0));
}

STX_INLINE void load_packet(const Pack *p, RayPacket *packet, int world, int first, LaneSet lanes) {
    const Rays *rays = &p->job->rays;
    packet->start = packet->direction = zero3();
    packet->wanted = lanes_mask(lanes);
    packet->world = world;
    FOR_LANES(lane, lanes) {
        size_t offset = 3 * ray_index(p, packet, first, lane);
        Words start = {(scalar *)rays->origins + offset, false},
              direction = {(scalar *)rays->directions + offset, false};
        load_lane(&packet->start, 3, start, lane);
        load_lane(&packet->direction, 3, direction, lane);
    }
}

STX_INLINE void store_packet(const Pack *p, const RayPacket *packet, int first, LaneSet lanes) {
    const Rays *rays = &p->job->rays;
    FOR_LANES(lane, lanes) {
        size_t offset = ray_index(p, packet, first, lane);
        ((scalar *)rays->distances)[offset] = LANE(packet->distance, lane);
        if (rays->geoms)
            ((int32_t *)rays->geoms)[offset] = (int32_t)LANE(packet->geom, lane);
    }
}

STX_INLINE void cast_rays(const Pack *p, LaneSet worlds) {
    const Rays *rays = &p->job->rays;
    int width = LANES > 1 && 2 * rays->count >= LANES ? LANES : 1;
    TEAM_FOR(tile, worlds ? (rays->count + width - 1) / width : 0) {
        RayPacket packets[LANES];
        int first = tile * width, left = rays->count - first, count = 0;
        LaneSet lanes = width == 1 ? worlds : (1U << (left < width ? left : width)) - 1;
        if (width == 1)
            load_packet(p, &packets[count++], NONE, first, lanes);
        FOR_LANES(world, width == 1 ? 0 : worlds) {
            load_packet(p, &packets[count++], world, first, lanes);
        }
        cast_packets(p, packets, count, rays->groups, rays->excluded_body);
        for (int k = 0; k < count; k++)
            store_packet(p, &packets[k], first, lanes);
    }
}
