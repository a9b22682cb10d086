/* Keeps saved copies of the solution (dv, lambda). The first slot holds the velocity solution
 * during the position solve. The last holds SubADMM's result while auto tries its fallback. */
#pragma once

#include "kernels/constraints/body_constraints.h"
#include "kernels/data/scratch.h"

typedef struct SavedSolution {
    real *dv, *row_impulse;
    vec3 *impulse;
} SavedSolution;

STX_INLINE SavedSolution saved_solution(const Pack *p, bool last) {
    STX_ASSERT(scratch_sizes(p->job).solutions > 0);
    ScratchSizes n = scratch_sizes(p->job);
    real *dv = make_scratch(p).solutions + (last ? n.solutions - 1 : 0) * n.solution_words;
    real *rows = dv + p->plan->count.dofs;
    SavedSolution saved = {dv, rows, (vec3 *)(rows + p->plan->count.rows)};
    return saved;
}

STX_INLINE void swap_in_lanes(real *a, real *b, mask lanes) {
    real first = *a;
    if (any_lane(lanes))
        *a = sel(lanes, *b, first);
    *b = first;
}

/* Saves the pack's solution in all lanes, and gives `lanes` the solution that was saved before. */
STX_NOINLINE void swap_solution(const Pack *p, const SavedSolution *saved, mask lanes) {
    team_sync();
    TEAM_FOR(dof, p->plan->count.dofs) {
        swap_in_lanes(&p->dv[dof], &saved->dv[dof], lanes);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        swap_in_lanes(&p->row_impulse[row], &saved->row_impulse[row], lanes);
    }
    TEAM_FOR(index, *p->constraint_count) {
        vec3 *own = &constraint_at(p, index)->impulse, old = *own;
        if (any_lane(lanes))
            *own = sel3(lanes, saved->impulse[index], old);
        saved->impulse[index] = old;
    }
    team_sync();
}
