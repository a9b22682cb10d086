/* Casts the caller's rays. The rays of one world mostly run side by side and meet the same geoms,
 * so a packet holds rays of one world if there are enough, and otherwise one ray of each world. */
#pragma once

#include "kernels/collision/ray_normals.h"
#include "kernels/collision/rays.h"
#include "kernels/queries/ray_arrays.h"

/* A ray that has missed gets zeros. */
STX_NOINLINE vec3 hit_normals(const Pack *p, const RayPacket *rays) {
    vec3 normals = zero3();
    for (mask left = has_hit(rays); any_lane(left);) {
        mask same;
        int geom = take_index(rays->geom, &left, &same);
        RayTarget target;
        place_for_rays(p, rays, geom, &target);
        normals = sel3(same, hit_normal(p->job, rays, shape_of_geom(p->plan, geom), &target, same),
                       normals);
    }
    return normals;
}

STX_INLINE void cast_group(const Pack *p, const PacketPlace *places, int count, int world) {
    const Rays *rays = &p->job->rays;
    RayPacket packets[GROUP_PACKETS];
    for (int k = 0; k < count; k++) {
        load_rays(rays, places[k], &packets[k]);
        packets[k].world = world;
    }
    cast_packets(p, packets, count, rays->groups);
    for (int k = 0; k < count; k++)
        store_hits(rays, places[k], &packets[k],
                   rays->normals ? hit_normals(in_memory(p), &packets[k]) : zero3());
}

STX_INLINE void cast_rays_of_world(const Pack *p, int world) {
    const Rays *rays = &p->job->rays;
    for (int64_t next = 0; next < rays->count;) {
        PacketPlace places[GROUP_PACKETS];
        int count = 0;
        for (; count < GROUP_PACKETS && next < rays->count; next += LANES)
            places[count++] = place_in_world(rays, p->first_world + world, next);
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
        PacketPlace place = {(size_t)p->first_world * (size_t)rays + (size_t)ray, (size_t)rays,
                             worlds};
        cast_group(p, &place, 1, NONE);
    }
}
