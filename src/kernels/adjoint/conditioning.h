/* Solves each system for one fixed cotangent, which shows how many rounds it needs. Three are
 * usual, and a light body under a heavy one takes more.
 *
 * It also finds constraints that nearly repeat each other, as those of feet on the ground and of
 * joints at their limits can. The exact derivative is then enormous, but holds only for changes so
 * small that no constraint lets go. Such a world is regularised: it gets a larger rho and few
 * rounds, which treats those constraints as if they did repeat. */
#pragma once

#include "kernels/adjoint/implicit.h"

enum { MAX_PROXIMAL_ROUNDS = 48, REGULARIZED_ROUNDS = 6 };

/* The rounds end once J^T m is this accurate. */
#define PROXIMAL_TOLERANCE BY_PRECISION(1e-4, 1e-8) /* of the cotangent */

/* A world is regularised if its m is this many times the cotangent, in the norm of the inverse
 * weights. */
#define MAX_AMPLIFICATION 100.0

/* It then has this rho / g. */
#define REGULARIZED_SHARE (1 / MAX_AMPLIFICATION)

STX_INLINE real residual_norm(const Adjoint *a) {
    real sum = ZERO;
    for (int dof = 0; dof < a->p->plan->count.dofs; dof++)
        sum = mad(a->residual[dof], a->residual[dof], sum);
    return square_root(sum);
}

/* Sets a system's number of rounds, and leaves its m for the fixed cotangent. */
STX_NOINLINE void count_rounds(const Adjoint *a, SystemKind system, mask healthy) {
    const Pack *p = a->p;
    /* These numbers have no symmetry that a mechanism could share. */
    for (int dof = 0; dof < p->plan->count.dofs; dof++)
        a->dv[dof] = K(dof * 7 % 11 - 4.5) / (3 * square_root(PARAM(p, DofWeight, dof, invweight)));
    start_rounds(a, system, a->dv);
    real last = residual_norm(a), allowed = K(PROXIMAL_TOLERANCE) * last, rounds = ZERO;
    Round round = {healthy, true, false, NULL};
    for (int done = 1; done <= MAX_PROXIMAL_ROUNDS && any_lane(round.live); done++) {
        run_round(a, system, &round);
        rounds += one_if(round.live);
        /* A residual is the last change of J^T m, of which end_rounds() takes off a multiple. */
        real residual = residual_norm(a);
        round.live &=
            less(allowed, rounds * residual) & (done > 1 ? less(residual, last) : all_lanes());
        round.is_first = false;
        last = residual;
    }
    a->rounds[system] = rounds;
    end_rounds(a, system);
}

/* Returns the lanes whose m is too large, after count_rounds(). */
STX_INLINE mask is_ill_conditioned(const Adjoint *a) {
    const Pack *p = a->p;
    const Counts *n = &p->plan->count;
    real sum = ZERO;
    for (int index = 0; index < *p->constraint_count; index++) {
        vec3 m = a->multipliers[2 * (ptrdiff_t)index];
        sum = mad(a->constraints[index].proximal, dot(m, m), sum);
    }
    for (int row = 0; row < n->rows; row++)
        sum = mad(a->rows[row].proximal, square(a->row_multipliers[2 * (ptrdiff_t)row]), sum);
    return and_not(all_lanes(),
                   less(sum, splat(K(PROXIMAL_SHARE * MAX_AMPLIFICATION * MAX_AMPLIFICATION) *
                                   (scalar)n->dofs)));
}

STX_INLINE real with_more_compliance(real gain, real added) {
    return gain / mad(gain, added, ONE);
}

/* Factors the contact system, and again if any lane needs regularising. */
STX_NOINLINE void factor_contact_system(const Adjoint *a, int entries, mask healthy) {
    const Pack *p = a->p;
    factor_system(a, CONTACT_SYSTEM, entries);
    count_rounds(a, CONTACT_SYSTEM, healthy);
    mask lanes = healthy & is_ill_conditioned(a);
    if (!any_lane(lanes))
        return;
    store_if(&a->rounds[CONTACT_SYSTEM], lanes, splat(REGULARIZED_ROUNDS));
    real growth = sel(lanes, splat(K(REGULARIZED_SHARE / PROXIMAL_SHARE - 1)), ZERO);
    for (LinearConstraint *own = a->constraints; own < a->constraints + *p->constraint_count;
         own++) {
        vec3 *gain = &own->gain[CONTACT_SYSTEM];
        real added = growth * own->proximal;
        *gain = v3(with_more_compliance(gain->x, added), with_more_compliance(gain->y, added),
                   with_more_compliance(gain->z, added));
        own->proximal += added;
    }
    for (LinearRow *own = a->rows; own < a->rows + p->plan->count.rows; own++) {
        own->gain[CONTACT_SYSTEM] =
            with_more_compliance(own->gain[CONTACT_SYSTEM], growth * own->proximal);
        own->proximal += growth * own->proximal;
    }
    factor_system(a, CONTACT_SYSTEM, entries);
}
