/* Writes bounds and friction as equations phi = 0, for the non-smooth Newton method. Each row is
 * linearised to a du + c dlambda = -phi. The preconditioner r, a diagonal entry of G, converts each
 * impulse to a speed.
 *
 *     minimum map           phi(x, y) = min(x, y)
 *     Fischer-Burmeister    phi(x, y) = x + y - sqrt(x^2 + y^2)
 *     between bounds        phi(r (lambda - low), -phi(r (high - lambda), -u))
 *     friction              u + W lambda,  with a compliance W that is zero where it sticks */
#pragma once

#include "kernels/solvers/rows/cones.h"

typedef struct Equation {
    real phi, a, c;
} Equation;

/* Evaluates the complementarity function phi(x, y), with its derivatives by x and y in a and c. */
STX_INLINE Equation complement(const RowSystem *s, real x, real y) {
    if (s->options.uses_minimum_map) {
        mask first = at_most(x, y);
        Equation e = {sel(first, x, y), sel(first, ONE, ZERO), sel(first, ZERO, ONE)};
        return e;
    }
    real length = square_root(mad(x, x, square(y))), sum = x + y;
    mask corner = at_most(length, ZERO);
    Equation e = {sel(less(ZERO, sum), 2 * x * y / (sum + length), sum - length),
                  sel(corner, ONE, ONE - x / length), sel(corner, ZERO, ONE - y / length)};
    return e;
}

/* An impulse's scaled distance from a bound is capped here, so that its square stays finite. */
#define MAX_BOUND_DISTANCE 1e15 /* m/s or rad/s */

STX_INLINE Equation bounded_equation(const RowSystem *s, const RowBlock *b, real u) {
    real impulse = b->vector[IMPULSE].x, r = b->delassus.xx, far = splat(K(MAX_BOUND_DISTANCE));
    Equation upper = complement(s, -u, rmin(r * (b->high - impulse), far));
    Equation lower = complement(s, -upper.phi, rmin(r * (impulse - b->low), far));
    Equation e = {lower.phi, lower.a * upper.a, r * mad(lower.a, upper.c, lower.c)};
    return e;
}

/* Returns the a and c of friction rows whose impulse stays within `bound`. If the bound is zero,
 * the equation drives the impulse to zero. */
STX_INLINE Equation friction_weights(const RowSystem *s, real speed, real impulse, real bound,
                                     real r) {
    real f = complement(s, speed, r * (bound - impulse)).phi;
    real compliance = r * (speed - f) / rmax(mad(r, impulse, f), r * bound * K(0.5));
    mask loaded = less(splat(K(1e-25)), r * bound);
    Equation e = {ZERO, sel(loaded, ONE, ZERO), sel(loaded, rmax(compliance, ZERO), ONE)};
    return e;
}

STX_INLINE Equation friction_equation(Equation weights, real u, real impulse) {
    weights.phi = mad(weights.a, u, weights.c * impulse);
    return weights;
}

STX_INLINE void linearize_block(const RowSystem *s, const RowBlock *b, vec3 u, Equation rows[3]) {
    vec3 impulse = b->vector[IMPULSE];
    AdmissibleSet set = admissible_set(b, bounding_load(b, IMPULSE));
    real bilateral = b->kind == BLOCK_EQUALITY ? ONE : ZERO;
    Equation across = {ZERO, bilateral, ONE - bilateral};
    if (b->kind == BLOCK_TORSIONAL)
        rows[0] = friction_equation(
            friction_weights(s, rabs(u.x), rabs(impulse.x), set.high, b->delassus.xx * K(0.5)), u.x,
            impulse.x);
    else
        rows[0] = bounded_equation(s, b, u.x);
    if (has_friction_disc(b->kind))
        across = friction_weights(s, tangent_norm(u), tangent_norm(impulse),
                                  disc_radius(&set, impulse.x),
                                  (b->delassus.yy + b->delassus.zz) * K(0.25));
    rows[1] = friction_equation(across, u.y, impulse.y);
    rows[2] = friction_equation(across, u.z, impulse.z);
}
