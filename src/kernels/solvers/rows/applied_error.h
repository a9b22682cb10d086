/* Measures the error of a velocity w and impulses lambda that need not agree, as those of SubADMM
 * and of an unfinished CANAL do not:
 *
 *     error = |n g (lambda - T(lambda - u / n g))| + |Y^T (w - free - Y lambda)|,    with u from w
 *
 * The first term is the residual of the constraint's law at the velocity that a step applies. n is
 * the number of constraints on its link, since their errors add up. The second is the speed that
 * the impulses fail to account for. A stack multiplies the error by its bodies in series. */
#pragma once

#include "kernels/constraints/error_weights.h"
#include "kernels/solvers/rows/convergence.h"

/* Returns a block's error. Its vector x holds lambda, and `imbalance` is w - free - Y lambda. */
STX_INLINE real applied_error(const RowSystem *s, const RowBlock *b, int x, const real *w,
                              const real *imbalance) {
    real sharing = ONE;
    for (int side = 0; side < 2 && b->link[side] != NONE; side++)
        sharing = rmax(sharing, s->pack.side_counts[b->link[side]].all);
    vec3 u = biased_block_velocity(s, b, w, b->vector[x]);
    real error = natural_residual(s, b, b->vector[x], u, sharing * b->g, bounding_load(b, x)) +
                 norm(block_velocity(s, b, imbalance));
    return b->contact == NONE
               ? error
               : error *
                     bodies_in_series(&s->pack, constraint_at(&s->pack, b->contact), b->vector[x]);
}

/* Returns the largest error of the pack's own dv and impulses. */
STX_INLINE real largest_applied_error(const RowSystem *s) {
    real *w = dof_vector(s, DOF_IMPULSE), *imbalance = dof_vector(s, SCALED_DV), worst = ZERO;
    to_mass_scaled(s, s->pack.dv, w);
    apply_impulses(s, IMPULSE, dof_vector(s, SCALED_FREE_DV), imbalance);
    TEAM_FOR(dof, s->dofs) {
        imbalance[dof] = w[dof] - imbalance[dof];
    }
    team_sync();
    TEAM_BLOCKS(b, s) {
        worst = rmax(worst, rmin(applied_error(s, b, IMPULSE, w, imbalance), splat(UNBOUNDED)));
    }
    return system_max(s, worst);
}
