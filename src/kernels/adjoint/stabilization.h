/* Differentiates what a constraint adds to e and R for its error: the position bias, recovery, and
 * MuJoCo's softness. */
#pragma once

#include "kernels/adjoint/cotangents.h"
#include "kernels/constraints/recovery.h"

/* An overlap of less than this is round-off. The constraint touches, and takes the side of a gap.
 */
#define TOUCHING_OVERLAP BY_PRECISION(1e-6, 1e-9) /* m or rad */

STX_INLINE mask has_gap(real separation) {
    return less(splat(K(-TOUCHING_OVERLAP)), separation);
}

/* Returns the slope of position_bias(). In an overlap that is in proportion to the separation,
 * unless it is at its `limit`. */
STX_INLINE real position_bias_slope(const Pack *p, real separation, real bias, real limit) {
    return sel(has_gap(separation), splat(1 / p->timestep),
               sel(less(ZERO, rabs(bias + limit)), bias / separation, ZERO));
}

/* Returns the derivative of u by the position bias of a rigid contact or limit. One that recovers
 * at `speed` has the compliance speed / L. */
STX_INLINE real recovery_slope(real separation, real speed, real fraction, real compliance,
                               real load) {
    return sel(has_gap(separation), ONE,
               sel(less(ZERO, compliance), fraction - compliance * load / speed, ZERO));
}

STX_INLINE real recorded_recovery_impulse(const Adjoint *a, int link, real speed,
                                          bool has_friction) {
    const RecordedIsland *island = &a->record.islands[tree_of(a->p, link)];
    return island_recovery_impulse(a->p, island->mass, island->applied, speed, has_friction);
}

/* Takes the cotangent of the logarithm of L, and returns that of a speed of approach. L is linear
 * in the island's values. */
STX_NOINLINE real recovery_impulse_adjoint(const Adjoint *a, int link, real speed,
                                           real of_logarithm, bool has_friction) {
    const Pack *p = a->p;
    real approach = rmax(speed, ZERO),
         of_limit = of_logarithm / recorded_recovery_impulse(a, link, approach, has_friction);
    IslandCotangents *of = &a->islands[tree_of(p, link)];
    of->mass += of_limit * island_recovery_impulse(p, ONE, ZERO, approach, has_friction);
    of->applied += of_limit * island_recovery_impulse(p, ZERO, ONE, ZERO, has_friction);
    return sel(less(ZERO, speed), of_limit * a->record.islands[tree_of(p, link)].mass, ZERO);
}

STX_INLINE real impedance_slope(Words softness, real depth) {
    real width = SOFTNESS(softness, width), x = depth / width,
         middle = SOFTNESS(softness, midpoint);
    real power = SOFTNESS(softness, power);
    real share = sel(at_most(x, middle), x / middle, rmax(ONE - x, ZERO) / (ONE - middle));
    real slope = power * raise_to(share, LANE(power, 0) - 1) / width;
    return sel(less(x, ONE),
               slope * (SOFTNESS(softness, last_impedance) - SOFTNESS(softness, first_impedance)),
               ZERO);
}

/* Returns the derivatives of soft_law() by the depth. That of the compliance is relative to it. */
STX_NOINLINE SoftLaw soft_law_slopes(const Pack *p, Words softness, real depth) {
    SoftLaw law = soft_law(p, softness, depth);
    real d = impedance(softness, depth), slope = impedance_slope(softness, depth);
    /* This is the derivative of s, over s. */
    real growth = SOFTNESS(softness, implicit) * p->timestep * law.by_error * slope / d;
    SoftLaw slopes = {-law.by_velocity * growth, law.by_error * (slope / d - growth),
                      -slope / (d * (ONE - d)) - growth};
    return slopes;
}

/* A SoftResponse holds the derivatives of a soft row's u, beyond that of a rigid row by its speed.
 */
typedef struct SoftResponse {
    real by_error, by_speed;
} SoftResponse;

/* `deflection` is R lambda. */
STX_INLINE SoftResponse soft_response(const Pack *p, Words softness, real error, real speed,
                                      real deflection) {
    SoftLaw law = soft_law(p, softness, rabs(error)),
            slopes = soft_law_slopes(p, softness, rabs(error));
    real by_depth = mad(slopes.compliance, deflection, soft_bias(&slopes, error, speed));
    SoftResponse response = {mad(sign_of(error), by_depth, law.by_error), law.by_velocity};
    return response;
}

/* Returns the derivative of a rigid equality's R lambda by its position bias, over lambda. Its
 * compliance is in proportion to the `size` of that bias, which has a kink at zero. */
STX_INLINE real equality_recovery_slope(const Pack *p, real compliance, real size) {
    return sel(less(splat(K(TOUCHING_OVERLAP) / p->timestep), size), compliance / square(size),
               ZERO);
}
