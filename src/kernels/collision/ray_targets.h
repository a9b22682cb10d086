/* Places a pack's geoms for rays. kinematics() must have run. */
#pragma once

#include "kernels/collision/ray_hits.h"
#include "kernels/dynamics/frames.h"

/* Places a geom in each of a pack's worlds. */
STX_INLINE void place_target(const Pack *p, int index, RayTarget *target) {
    const Geom *geom = &p->plan->geoms[index];
    FrameState frame = geom_frame(p, index);
    target->origin = frame.origin;
    target->pose.position = frame.pose.position;
    UNROLLED
    for (int k = 0; k < 3; k++)
        ((vec3 *)&target->pose.rotation)[k] = column_of(frame.pose.rotation, k);
    target->size = PARAM_VEC3(p, SizeParams, index, size);
    target->radius = PARAM(p, SizeParams, index, radius);
    target->mesh = PARAM(p, MeshChoice, index, asset);
    target->opacity = PARAM(p, GeomOpacity, index, opacity);
    if (geom->type != GEOM_MESH)
        return;
    if (geom->asset == NONE) /* A geom that is only drawn has its own mesh unless it chooses one. */
        target->mesh =
            sel(less(target->mesh, ZERO), splat((scalar)geom->triangle_mesh), target->mesh);
    for (mask left = at_most(ZERO, target->mesh); any_lane(left);) {
        mask same;
        scalar radius = p->job->meshes[take_index(target->mesh, &left, &same)].radius;
        target->radius = sel(same, splat(radius), target->radius);
    }
}

/* Returns the value of each ray's world. */
STX_INLINE real for_rays(const RayPacket *rays, const real *by_world) {
    return LANES == 1 || rays->world == NONE ? *by_world : splat(LANE(*by_world, rays->world));
}

/* Places a geom in each ray's world. */
STX_INLINE void place_for_rays(const Pack *p, const RayPacket *rays, int geom, RayTarget *target) {
    place_target(p, geom, target);
    if (LANES > 1 && rays->world != NONE)
        splat_words(target, TARGET_WORDS, (const scalar *)target + rays->world, LANES);
}
