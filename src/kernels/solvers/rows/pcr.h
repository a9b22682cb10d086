/* The preconditioned conjugate residual method solves S x = rhs, with S = Y^T Y + C, without
 * forming S. With D the diagonal of S, and from x = 0, z = p = rhs / D:
 *
 *     alpha = z.S z / (S p.(S p / D)),    x += alpha p,    z -= alpha S p / D
 *     beta = (new z.S z) / (old z.S z),   p = z + beta p,  S p = S z + beta S p
 *
 * The residual never grows, so the iteration may stop anywhere. A row whose 1 / D is zero is left
 * out. */
#pragma once

#include "kernels/linear/products.h"

/* PCR keeps these vectors in each block. The caller sets the first four. */
enum {
    PCR_X = OWN_VECTORS, /* x */
    PCR_Z,               /* z; on entry, rhs */
    PCR_COMPLIANCE,      /* C */
    PCR_INVERSE,         /* 1 / D */
    PCR_P,               /* p */
    PCR_SP,              /* S p */
    PCR_SZ               /* S z */
};

/* Sets S z, and returns z.S z. */
STX_NOINLINE real schur_product(const RowSystem *s) {
    real *response = dof_vector(s, DOF_IMPULSE);
    apply_impulses(s, PCR_Z, NULL, response);
    TEAM_BLOCKS(b, s) {
        vec3 z = b->vector[PCR_Z];
        b->vector[PCR_SZ] =
            add(block_velocity(s, b, response), times(b->vector[PCR_COMPLIANCE], z));
        b->term[0] = dot(z, b->vector[PCR_SZ]);
    }
    return sum_terms(s).first;
}

/* Updates p and S p, and returns S p.(S p / D). */
STX_INLINE real update_direction(const RowSystem *s, real beta) {
    TEAM_BLOCKS(b, s) {
        vec3 sp = add_scaled(b->vector[PCR_SZ], b->vector[PCR_SP], beta);
        b->vector[PCR_P] = add_scaled(b->vector[PCR_Z], b->vector[PCR_P], beta);
        b->vector[PCR_SP] = sp;
        b->term[0] = dot(sp, times(sp, b->vector[PCR_INVERSE]));
    }
    return sum_terms(s).first;
}

/* The iteration ends once the residual's energy z.S z has fallen to this. */
#define PCR_ENERGY_TOLERANCE BY_PRECISION(1e-8, 1e-12) /* of the first energy */

/* Adds the solution to x. */
STX_NOINLINE void conjugate_residual(const RowSystem *s) {
    real first = ZERO, last = ONE;
    mask iterating = s->live;
    TEAM_BLOCKS(b, s) {
        b->vector[PCR_Z] = times(b->vector[PCR_Z], b->vector[PCR_INVERSE]);
        b->vector[PCR_P] = b->vector[PCR_SP] = zero3();
        b->term[1] = ZERO;
    }
    for (int iteration = 0; iteration < pcr_iterations(&s->options); iteration++) {
        real energy = schur_product(s);
        first = iteration ? first : energy;
        iterating &= less(first * K(PCR_ENERGY_TOLERANCE), energy);
        if (!pack_any(iterating))
            break;
        real norm = update_direction(s, sel(iterating, energy / last, ZERO));
        iterating &= less(ZERO, norm);
        real alpha = sel(iterating, energy / norm, ZERO);
        last = energy;
        TEAM_BLOCKS(b, s) {
            vec3 z_step = times(b->vector[PCR_SP], b->vector[PCR_INVERSE]);
            b->vector[PCR_X] = add_scaled(b->vector[PCR_X], b->vector[PCR_P], alpha);
            b->vector[PCR_Z] = add_scaled(b->vector[PCR_Z], z_step, -alpha);
        }
    }
}
