/* Places a pack's geoms for rays. kinematics() must have run. */
#pragma once

#include "kernels/collision/ray_hits.h"
#include "kernels/dynamics/frames.h"

/* Returns a geom in each of a pack's worlds. */
STX_INLINE RayTarget place_target(const Pack *p, int index) {
    const Geom *geom = &p->plan->geoms[index];
    FrameState frame = geom_frame(p, index);
    RayTarget target = {frame.origin,
                        frame.pose,
                        PARAM_VEC3(p, SizeParams, index, size),
                        PARAM(p, SizeParams, index, radius),
                        geom->asset == NONE ? splat((scalar)geom->triangle_mesh)
                                            : PARAM(p, MeshChoice, index, asset),
                        PARAM(p, GeomOpacity, index, opacity)};
    if (geom->type != GEOM_MESH)
        return target;
    for (mask left = at_most(ZERO, target.mesh); any_lane(left);) {
        mask same;
        scalar radius = p->job->meshes[take_index(target.mesh, &left, &same)].radius;
        target.radius = sel(same, splat(radius), target.radius);
    }
    return target;
}

/* Returns the value of each ray's world. */
STX_INLINE real for_rays(const RayPacket *rays, const real *by_world) {
    return LANES == 1 || rays->world == NONE ? *by_world : splat(LANE(*by_world, rays->world));
}

STX_INLINE RayTarget target_for_rays(const RayPacket *rays, const RayTarget *by_world) {
    RayTarget target;
    UNROLLED
    for (int k = 0; k < TARGET_WORDS; k++)
        ((real *)&target)[k] = for_rays(rays, (const real *)by_world + k);
    return target;
}
