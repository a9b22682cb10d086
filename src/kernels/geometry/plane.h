/* Collides spheres, capsules and boxes with a plane, which bounds a solid half-space. */
#pragma once

#include "kernels/geometry/manifold.h"

STX_INLINE ManifoldPoint sphere_on_plane(vec3 center, real radius, const Shape *plane) {
    return sphere_contact(center, radius, plane->axes.z,
                          dot(sub(center, plane->center), plane->axes.z));
}

STX_INLINE void sphere_plane(const Shape *sphere, const Shape *plane, Manifold *m) {
    add_point(m, sphere_on_plane(sphere->center, sphere->size.x, plane), 0);
}

STX_INLINE void capsule_plane(const Shape *capsule, const Shape *plane, Manifold *m) {
    add_point(m, sphere_on_plane(along_axis(capsule, -capsule->size.y), capsule->size.x, plane), 0);
    add_point(m, sphere_on_plane(along_axis(capsule, capsule->size.y), capsule->size.x, plane), 1);
}

/* Only the corners below the centre can touch the plane first. */
STX_INLINE void box_plane(const Shape *box, const Shape *plane, Manifold *m) {
    mask near = within_max_distance(m, dot(sub(box->center, plane->center), plane->axes.z) -
                                           box_extent(box, plane->axes.z));
    if (!any_lane(near))
        return;
    ROLLED
    for (int corner = 0; corner < 8; corner++) {
        vec3 local =
            v3(corner & 1 ? box->size.x : -box->size.x, corner & 2 ? box->size.y : -box->size.y,
               corner & 4 ? box->size.z : -box->size.z);
        vec3 arm = rotate(box->axes, local);
        add_point_if(m, near & at_most(dot(arm, plane->axes.z), ZERO),
                     sphere_on_plane(add(box->center, arm), ZERO, plane), splat((scalar)corner));
    }
}
