/* Keeps a copy of a solution (dv, lambda): that of the velocities during the position solve, and
 * that of the positions after it. */
#pragma once

#include "kernels/constraints/body_constraints.h"
#include "kernels/data/scratch.h"

typedef struct SavedSolution {
    real *dv, *row_impulse;
    vec3 *impulse;
} SavedSolution;

STX_INLINE SavedSolution saved_solution(const Pack *p) {
    STX_ASSERT(p->job->options.post_stabilizes);
    real *dv = make_scratch(p).solution;
    real *rows = dv + p->plan->count.dofs;
    SavedSolution saved = {dv, rows, (vec3 *)(rows + p->plan->count.rows)};
    return saved;
}

STX_INLINE void swap_reals(real *a, real *b) {
    real first = *a;
    *a = *b;
    *b = first;
}

/* Exchanges the pack's solution with the saved one. */
STX_NOINLINE void swap_solution(const Pack *p, const SavedSolution *saved) {
    team_sync();
    TEAM_FOR(dof, p->plan->count.dofs) {
        swap_reals(&p->dv[dof], &saved->dv[dof]);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        swap_reals(&p->row_impulse[row], &saved->row_impulse[row]);
    }
    TEAM_FOR(index, *p->constraint_count) {
        vec3 *own = &constraint_at(p, index)->impulse, old = *own;
        *own = saved->impulse[index];
        saved->impulse[index] = old;
    }
    team_sync();
}
