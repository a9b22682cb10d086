/* The proximal solution of equality constraints: Carpentier, Budhiraja and Mansard, "Proximal and
 * Sparse Resolution of Constrained Dynamic Equations". Redundant rows make G singular, so each
 * iteration solves a damped system, which is factored once:
 *
 *     (G + rho) new = rho lambda - q,    that is    new = lambda - (G + rho)^-1 u
 *
 * q is u at lambda = 0. The damping leaves no trace in the limit. Rows that contradict each other
 * give a v of least squares, while lambda grows. */
#include <math.h>

#include "host/sparse/loaded.h"
#include "host/sparse/solvers.h"

#define DAMPING 1e-6 /* rho, over the diagonal of G */

bool is_bilateral(const Constraint *constraint) {
    return constraint->set == SET_BOX && constraint->low == -INFINITY &&
           constraint->high == INFINITY;
}

static Sparse *damped_delassus(const Problem *p, const Sparse *chosen, const Sparse *diagonal) {
    Sparse *pull = cs_di_multiply(p->pull, chosen), *push = cs_di_multiply(p->push, chosen);
    Sparse *pull_t = cs_di_transpose(pull, 1), *G = cs_di_multiply(pull_t, push);
    Sparse *damped = cs_di_add(G, diagonal, 1, 1);
    cs_di_spfree(pull);
    cs_di_spfree(push);
    cs_di_spfree(pull_t);
    cs_di_spfree(G);
    return damped;
}

/* Gives `chosen` a column for each bilateral row, and `diagonal` its R + rho. */
static void choose_rows(const Problem *p, Sparse *chosen, Sparse *diagonal) {
    FOR_CONSTRAINTS(c, p) {
        for (int k = 0, row = c->first_row; k < c->rows; k++, row++) {
            if (is_bilateral(c)) {
                diagonal->x[chosen->n] = p->R[row] + DAMPING * row_weight(c, k);
                sparse_add_column(chosen);
                sparse_add_entry(chosen, row, 1);
            } else {
                p->lambda[row] = 0;
            }
        }
    }
    diagonal->m = diagonal->n = chosen->n;
}

ReferenceResult kkt_solve(Problem *problem, const SolverOptions *method, Arena *scratch,
                          Factor *factor) {
    Sparse *chosen = sparse_open(scratch, problem->rows, problem->rows, (size_t)problem->rows);
    Sparse *diagonal = sparse_identity(scratch, problem->rows);
    double *step = new_vector(scratch, problem->rows);
    ReferenceResult result = {0};
    if (scratch->exhausted)
        return result;
    choose_rows(problem, chosen, diagonal);
    if (!factor_within_budget(factor, problem, damped_delassus(problem, chosen, diagonal),
                              !problem->Wt))
        return result;
    do {
        problem_rebuild(problem, problem->lambda);
        transposed_product(step, chosen, problem->u);
        factor_solve(factor, step);
        add_sparse_product(problem->lambda, chosen, step, -1);
    } while (!is_finished(problem, method, 0, &result));
    problem_follow_impulses(problem);
    return result;
}
