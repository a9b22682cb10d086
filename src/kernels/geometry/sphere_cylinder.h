/* Collides a sphere with a cylinder. In the plane through the cylinder's axis and the sphere's
 * centre, the cylinder is a rectangle. */
#pragma once

#include "kernels/geometry/sphere_swept_box.h"

STX_INLINE void sphere_cylinder(const Shape *sphere, const Shape *cylinder, Manifold *m) {
    vec3 local = unrotate(cylinder->axes, sub(sphere->center, cylinder->center));
    real distance = norm(flattened(local));
    vec3 radial = rotate(cylinder->axes, sel3(less(splat(K(1e-9)), distance),
                                              mul(flattened(local), ONE / distance), unit3(0)));
    Shape section = {cylinder->center, m3(radial, zero3(), cylinder->axes.z),
                     v3(cylinder->size.x, splat(UNBOUNDED), cylinder->size.y)};
    add_point(m, sphere_on_box(v3(distance, ZERO, local.z), sphere->size.x, &section), 0);
}
