/* Runs CANAL (see canal.h) in a packed world, where the team factors H itself as one dense
 * matrix. */
#include "kernels/solvers/rows/canal.h"
#include "kernels/linear/cholesky.h"
#include "kernels/solvers/rows/solvers.h"

/* Finds where each dof's row of H starts: at the lowest dof that shares a constraint with it. */
STX_NOINLINE void find_envelope(const RowSystem *s) {
    TEAM_FOR(dof, s->dofs) {
        s->scratch.row_starts[dof] = dof;
    }
    FOR_BLOCKS(b, s) {
        const int *dofs = support_of(s, b);
        for (int k = 0, lowest = dofs[b->width - 1]; k < b->width; k++)
            if (owns_index(dofs[k]) && s->scratch.row_starts[dofs[k]] > lowest)
                s->scratch.row_starts[dofs[k]] = lowest;
    }
    team_sync();
}

STX_NOINLINE void form_hessian(const RowSystem *s, mask lanes) {
    TEAM_FOR(dof, s->dofs) {
        real *row = matrix_row(s, dof);
        for (int k = s->scratch.row_starts[dof]; k < dof; k++)
            row[k] = ZERO;
        row[dof] = s->scratch.pivots[dof] = ONE;
    }
    FOR_BLOCKS(b, s) {
        const int *dofs = support_of(s, b);
        const vec3 *entries = entries_of(s, b);
        int width = adds_to_hessian(b, lanes) ? b->width : 0;
        for (int i = 0; i < width; i++) {
            if (!owns_index(dofs[i]))
                continue;
            real *row = matrix_row(s, dofs[i]);
            vec3 weighted = hessian_row(s, b, i);
            ROLLED
            for (int j = i; j < width; j++)
                row[dofs[j]] = add_dot(row[dofs[j]], weighted, entries[j]);
        }
    }
}

STX_EXTERN void TARGET_NAME(solve_canal)(RowSystem *s) {
    /* In a large world the backend factors H, and pipeline/solve_large.h drives the iteration. */
    STX_ASSERT(!IS_LARGE);
    if (IS_LARGE)
        return;
    find_envelope(s);
    for (Canal c = start_canal(s); advance_to_linear_solve(s, &c); take_newton_step(s, &c)) {
        form_hessian(s, c.stepping);
        factor_dense(s, s->dofs);
        solve_dense(s, s->dofs, dof_vector(s, CANAL_NEG_STEP));
    }
}
