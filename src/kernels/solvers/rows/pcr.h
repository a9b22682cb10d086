/* The preconditioned conjugate residual method on S = Y^T Y + C, without forming it. With D the
 * diagonal of S, and from x = 0, z = p = rhs / D:
 *
 *     alpha = z.S z / (S p.(S p / D)),    x += alpha p,    z -= alpha S p / D
 *     beta = (new z.S z) / (old z.S z),   p = z + beta p,  S p = S z + beta S p
 *
 * Its residual never grows, so it may stop anywhere. A row whose 1 / D is zero is left out. */
#pragma once

#include "kernels/linear/products.h"

/* The caller sets x, the right side as z, C and 1 / D. */
enum { PCR_X = OWN_VECTORS, PCR_Z, PCR_COMPLIANCE, PCR_INVERSE, PCR_P, PCR_SP, PCR_SZ };

enum { MAX_PCR_ITERATIONS = 50 };

/* Sets S z, and returns z.S z */
STX_NOINLINE real schur_product(const RowSystem *s) {
    real *pushed = dof_vector(s, DOF_IMPULSE);
    apply_impulses(s, PCR_Z, NULL, pushed);
    TEAM_BLOCKS(b, s) {
        vec3 z = b->vector[PCR_Z];
        b->vector[PCR_SZ] = add(block_velocity(s, b, pushed), times(b->vector[PCR_COMPLIANCE], z));
        b->term[0] = dot(z, b->vector[PCR_SZ]);
    }
    return sum_terms(s).first;
}

/* Returns S p.(S p / D) */
STX_INLINE real turn_direction(const RowSystem *s, real beta) {
    TEAM_BLOCKS(b, s) {
        vec3 pushed = add_scaled(b->vector[PCR_SZ], b->vector[PCR_SP], beta);
        b->vector[PCR_P] = add_scaled(b->vector[PCR_Z], b->vector[PCR_P], beta);
        b->vector[PCR_SP] = pushed;
        b->term[0] = dot(pushed, times(pushed, b->vector[PCR_INVERSE]));
    }
    return sum_terms(s).first;
}

/* Adds the solution to x. */
STX_NOINLINE void conjugate_residual(const RowSystem *s) {
    real first = ZERO, last = ONE;
    mask open = s->live;
    TEAM_BLOCKS(b, s) {
        b->vector[PCR_Z] = times(b->vector[PCR_Z], b->vector[PCR_INVERSE]);
        b->vector[PCR_P] = b->vector[PCR_SP] = zero3();
        b->term[1] = ZERO;
    }
    for (int iteration = 0; iteration < MAX_PCR_ITERATIONS; iteration++) {
        real energy = schur_product(s);
        first = iteration ? first : energy;
        open &= less(first * K(BY_PRECISION(1e-8, 1e-12)), energy);
        if (!pack_any(open))
            break;
        real norm = turn_direction(s, sel(open, energy / last, ZERO));
        open &= less(ZERO, norm);
        real alpha = sel(open, energy / norm, ZERO);
        last = energy;
        TEAM_BLOCKS(b, s) {
            vec3 fall = times(b->vector[PCR_SP], b->vector[PCR_INVERSE]);
            b->vector[PCR_X] = add_scaled(b->vector[PCR_X], b->vector[PCR_P], alpha);
            b->vector[PCR_Z] = add_scaled(b->vector[PCR_Z], fall, -alpha);
        }
    }
}
