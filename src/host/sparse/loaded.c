/* In the local form, (W^-1 + load)^-1 = W (I + load W)^-1, which needs no inverse of W. */
#include "host/sparse/loaded.h"

#include "host/sparse/monitor.h"

/* Constraints that carry no load leave no entries, and so no fill. */
static Sparse *form_load(const Sparse *Kt, const Sparse *B) {
    Sparse *left = cs_di_multiply(Kt, B), *K = cs_di_transpose(Kt, 1);
    cs_di_dropzeros(left);
    Sparse *load = cs_di_multiply(left, K);
    cs_di_spfree(left);
    cs_di_spfree(K);
    return load;
}

static Sparse *form_local(const Problem *p, const Sparse *load) {
    Sparse *W = cs_di_transpose(p->Wt, 1), *product = cs_di_multiply(load, W);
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
        end_turn(problem, factor->cost + factor->refused_cost);
    return factored == FACTORED;
}

bool loaded_factor(Factor *factor, Problem *problem, const Sparse *Kt, const Sparse *B,
                   bool symmetric) {
    Sparse *load = form_load(Kt, B);
    Sparse *matrix = problem->Wt ? form_local(problem, load) : cs_di_add(problem->A, load, 1, 1);
    cs_di_spfree(load);
    return factor_within_budget(factor, problem, matrix, symmetric && !problem->Wt);
}

void loaded_solve(Factor *factor, Problem *problem, double *impulse, double *v) {
    factor_solve(factor, impulse);
    spend(problem, factor->solve_cost);
    if (problem->Wt) {
        problem_respond(problem, impulse, v);
    } else {
        dense_copy(v, impulse, problem->dofs);
        transposed_product(impulse, problem->A, v);
        spend(problem, sparse_entries(problem->A) + 2.0 * sparse_entries(problem->Jt) +
                           ROW_COST * problem->rows);
    }
}
