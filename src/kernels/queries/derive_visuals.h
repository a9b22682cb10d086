/* Computes the derived tables that rays and cameras read. */
#pragma once

#include "kernels/data/access.h"

STX_INLINE Pose mount_in_body(const Pack *p, int mount) {
    int light = mount - p->plan->count.cameras;
    if (light < 0)
        return make_pose(field_vec3(p, FIELD_cam_pos, 3 * mount),
                         field_quat(p, FIELD_cam_quat, 4 * mount));
    vec3 direction = field_vec3(p, FIELD_light_dir, 3 * light);
    Pose pose = {field_vec3(p, FIELD_light_pos, 3 * light),
                 basis_around(sel3(less(splat(K(1e-20)), dot(direction, direction)),
                                   normalized(neg(direction)), unit3(2)))};
    return pose;
}

/* A geom that MuJoCo's rays hit, but that it does not draw, has this opacity. */
#define LEAST_OPACITY 1e-6

/* As in MuJoCo, a geom's material decides whether rays hit it, but its own colour is drawn. */
STX_INLINE real geom_opacity(const Pack *p, int geom) {
    vec3 color = field_vec3(p, FIELD_geom_rgba, 4 * geom);
    real alpha = field_word(p, FIELD_geom_rgba, 4 * geom + 3), for_rays = alpha,
         materials = field_word(p, FIELD_geom_matid, geom);
    for (mask left =
             at_most(ZERO, materials) & less(materials, splat((scalar)p->plan->count.materials));
         any_lane(left);) {
        mask same;
        real own = field_word(p, FIELD_mat_rgba, 4 * take_index(materials, &left, &same) + 3);
        for_rays = sel(same, own, for_rays);
    }
    alpha = sel(is_default_color(color, alpha), for_rays, alpha);
    return sel(less(ZERO, rabs(for_rays)), rmax(alpha, splat(K(LEAST_OPACITY))), ZERO);
}

STX_INLINE void derive_visuals(const Pack *p, LaneSet lanes) {
    TEAM_FOR(mount, derives(p, TABLE_MountPose) ? p->plan->count.mounts : 0) {
        MountPose own = {mount_in_body(p, mount)};
        STORE_ENTRY(p, MountPose, mount, own, lanes);
    }
    TEAM_FOR(geom, derives(p, TABLE_GeomOpacity) ? p->plan->count.geoms : 0) {
        GeomOpacity own = {geom_opacity(p, geom)};
        STORE_ENTRY(p, GeomOpacity, geom, own, lanes);
    }
}
