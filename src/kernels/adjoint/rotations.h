/* Differentiates the exponential and the logarithm of rotations. With a small turn t in its own
 * axes, exp(r + dr) = exp(r) exp(t) has t = J(r) dr, where J is the right Jacobian of SO(3). */
#pragma once

#include "kernels/math/rotation.h"

/* Below this angle the closed forms cancel, and their limits take over. */
#define SERIES_ANGLE BY_PRECISION(3e-2, 1e-3) /* rad */

STX_INLINE vec3 add_double_cross(vec3 y, vec3 r, real once, real twice) {
    vec3 turned = cross(r, y);
    return add_scaled(add_scaled(y, turned, once), cross(r, turned), twice);
}

/* Returns J(r)^T y. */
STX_NOINLINE vec3 quat_exp_adjoint(vec3 r, vec3 y) {
    real angle = rmax(norm(r), splat(K(SERIES_ANGLE)));
    SineCosine half = sine_cosine(angle * K(0.5));
    return add_double_cross(y, r, 2 * square(half.sine / angle),
                            (angle - 2 * half.sine * half.cosine) / (angle * square(angle)));
}

/* Returns J(r)^-T y, which is the cotangent of t if y is that of the logarithm r. */
STX_NOINLINE vec3 quat_log_adjoint(vec3 r, vec3 y) {
    real angle = rmax(norm(r), splat(K(SERIES_ANGLE)));
    SineCosine half = sine_cosine(angle * K(0.5));
    return add_double_cross(y, r, splat(K(-0.5)),
                            (ONE - K(0.5) * angle * half.cosine / half.sine) / square(angle));
}

/* Returns the cotangent of x, given that of its direction. */
STX_INLINE vec3 normalized_adjoint(vec3 x, vec3 of_direction) {
    vec3 direction = normalized(x);
    return mul(add_scaled(of_direction, direction, -dot(of_direction, direction)),
               ONE / rmax(norm(x), splat(K(1e-9))));
}
