/* Factors the augmented mass matrix. With S = K^T B K, the local form uses (W^-1 + S)^-1 = W (I + S
 * W)^-1, which needs no inverse of W. */
#include "host/sparse/augmented.h"

#include "host/sparse/monitor.h"

/* Returns K^T B K. Inactive constraints leave no entries, and so cause no fill-in. */
static Sparse *form_stiffness(const Sparse *Kt, const Sparse *B) {
    Sparse *left = cs_di_multiply(Kt, B), *K = cs_di_transpose(Kt, 1);
    cs_di_dropzeros(left);
    Sparse *stiffness = cs_di_multiply(left, K);
    cs_di_spfree(left);
    cs_di_spfree(K);
    return stiffness;
}

static Sparse *form_local(const Problem *p, const Sparse *stiffness) {
    Sparse *W = cs_di_transpose(p->Wt, 1), *product = cs_di_multiply(stiffness, W);
    Sparse *sum = cs_di_add(p->Jt, product, 1, 1);
    cs_di_spfree(W);
    cs_di_spfree(product);
    return sum;
}

bool factor_within_budget(Factor *factor, Problem *problem, Sparse *matrix,
                          bool positive_definite) {
    Factored factored = factor_sparse(factor, matrix, positive_definite, work_left(problem));
    cs_di_spfree(matrix);
    problem->arena.exhausted |= factored == FACTOR_OUT_OF_MEMORY;
    spend(problem, factor->cost);
    if (factored == FACTOR_TOO_COSTLY)
        end_slice(problem, factor->cost + factor->refused_cost);
    return factored == FACTORED;
}

bool augmented_factor(Factor *factor, Problem *problem, const Sparse *Kt, const Sparse *B,
                      bool symmetric) {
    Sparse *stiffness = form_stiffness(Kt, B);
    Sparse *matrix =
        problem->Wt ? form_local(problem, stiffness) : cs_di_add(problem->A, stiffness, 1, 1);
    cs_di_spfree(stiffness);
    return factor_within_budget(factor, problem, matrix, symmetric && !problem->Wt);
}

void augmented_solve(Factor *factor, Problem *problem, double *impulse, double *v) {
    factor_solve(factor, impulse);
    spend(problem, factor->solve_cost);
    if (problem->Wt) {
        problem_apply_inverse(problem, impulse, v);
    } else {
        dense_copy(v, impulse, problem->dofs);
        transposed_product(impulse, problem->A, v);
        spend(problem, sparse_entries(problem->A) + 2.0 * sparse_entries(problem->Jt) +
                           ROW_COST * problem->rows);
    }
}
