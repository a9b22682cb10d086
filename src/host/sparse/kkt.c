/* Solves equality constraints by the proximal method of Carpentier, Budhiraja and Mansard,
 * "Proximal and Sparse Resolution of Constrained Dynamic Equations". Redundant rows make G
 * singular, so each iteration solves a damped system, which is factored once:
 *
 *     (G + rho) new = rho lambda - q,    that is    new = lambda - (G + rho)^-1 u
 *
 * q is u at lambda = 0. The damping leaves no trace in the limit. Rows that contradict each other
 * give the least-squares v, while lambda grows. */
#include <math.h>

#include "host/sparse/augmented.h"
#include "host/sparse/solvers.h"

#define DAMPING 1e-6 /* rho, as a fraction of the diagonal of G */

bool is_bilateral(const Constraint *constraint) {
    return constraint->set == SET_BOX && constraint->low == -INFINITY &&
           constraint->high == INFINITY;
}

static Sparse *damped_delassus(const Problem *p, const Sparse *selection, const Sparse *diagonal) {
    Sparse *left = cs_di_multiply(p->G_left, selection),
           *right = cs_di_multiply(p->G_right, selection);
    Sparse *left_t = cs_di_transpose(left, 1), *G = cs_di_multiply(left_t, right);
    Sparse *damped = cs_di_add(G, diagonal, 1, 1);
    cs_di_spfree(left);
    cs_di_spfree(right);
    cs_di_spfree(left_t);
    cs_di_spfree(G);
    return damped;
}

/* Gives `selection` a column for each bilateral row, and `diagonal` that row's R + rho. */
static void choose_rows(const Problem *p, Sparse *selection, Sparse *diagonal) {
    FOR_CONSTRAINTS(c, p) {
        for (int k = 0, row = c->first_row; k < c->rows; k++, row++) {
            if (is_bilateral(c)) {
                diagonal->x[selection->n] = p->R[row] + DAMPING * row_weight(c, k);
                sparse_add_column(selection);
                sparse_add_entry(selection, row, 1);
            } else {
                p->lambda[row] = 0;
            }
        }
    }
    diagonal->m = diagonal->n = selection->n;
}

ReferenceResult kkt_solve(Problem *problem, const SolverOptions *options, Arena *scratch,
                          Factor *factor) {
    Sparse *selection = sparse_create(scratch, problem->rows, problem->rows, (size_t)problem->rows);
    Sparse *diagonal = sparse_identity(scratch, problem->rows);
    double *step = new_vector(scratch, problem->rows);
    ReferenceResult result = {0};
    if (scratch->exhausted)
        return result;
    choose_rows(problem, selection, diagonal);
    if (!factor_within_budget(factor, problem, damped_delassus(problem, selection, diagonal),
                              !problem->Wt))
        return result;
    do {
        problem_rebuild(problem, problem->lambda);
        transposed_product(step, selection, problem->u);
        factor_solve(factor, step);
        add_sparse_product(problem->lambda, selection, step, -1);
    } while (!is_finished(problem, options, 0, &result));
    problem_set_velocities(problem);
    return result;
}
