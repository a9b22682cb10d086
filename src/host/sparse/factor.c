/* Wraps CXSparse and KLU, and counts the cost of their work. */
#include "host/sparse/factor.h"

#include <errno.h>
#include <stdlib.h>

enum { MINIMUM_DEGREE = 1 }; /* CXSparse's code for the approximate minimum degree ordering */

#define SETUP_COST 40.0 /* multiplications for each entry of the matrix, to order and copy it */

static Factored refuse(Factor *f, double cost) {
    f->refused_cost = cost;
    return FACTOR_TOO_COSTLY;
}

static Factored factor_cholesky(Factor *f, const Sparse *matrix, double max_cost) {
    f->order = cs_di_schol(MINIMUM_DEGREE, matrix);
    f->permuted = malloc((size_t)f->size * sizeof(double));
    if (!f->order || !f->permuted)
        return FACTOR_OUT_OF_MEMORY;
    double cost = 0;
    for (int j = 0; j < f->size; j++) {
        double height = f->order->cp[j + 1] - f->order->cp[j];
        cost += height * height / 2;
    }
    if (cost > max_cost)
        return refuse(f, cost);
    f->cost += cost;
    f->solve_cost = 2 * f->order->lnz;
    errno = 0;
    f->cholesky = cs_di_chol(matrix, f->order);
    return f->cholesky ? FACTORED : errno == ENOMEM ? FACTOR_OUT_OF_MEMORY : FACTOR_SINGULAR;
}

static Factored factor_lu(Factor *f, const Sparse *matrix, double max_cost) {
    klu_defaults(&f->klu);
    f->lu_order = klu_analyze(f->size, matrix->p, matrix->i, &f->klu);
    if (!f->lu_order)
        return FACTOR_OUT_OF_MEMORY;
    if (f->lu_order->est_flops / 2 > max_cost)
        return refuse(f, f->lu_order->est_flops / 2);
    f->lu = klu_factor(matrix->p, matrix->i, matrix->x, f->lu_order, &f->klu);
    if (!f->lu)
        return f->klu.status == KLU_SINGULAR ? FACTOR_SINGULAR : FACTOR_OUT_OF_MEMORY;
    klu_flops(f->lu_order, f->lu, &f->klu);
    f->cost += f->klu.flops / 2;
    f->solve_cost = (double)f->lu->lnz + f->lu->unz + f->lu->nzoff;
    return FACTORED;
}

Factored factor_sparse(Factor *factor, const Sparse *matrix, bool positive_definite,
                       double max_cost) {
    factor_free(factor);
    if (!matrix)
        return FACTOR_OUT_OF_MEMORY;
    factor->size = matrix->n;
    factor->cost = SETUP_COST * sparse_entries(matrix);
    if (factor->size == 0)
        return FACTORED;
    return positive_definite ? factor_cholesky(factor, matrix, max_cost)
                             : factor_lu(factor, matrix, max_cost);
}

void factor_solve(Factor *factor, double *x) {
    if (factor->lu) {
        klu_solve(factor->lu_order, factor->lu, factor->size, 1, x, &factor->klu);
    } else if (factor->cholesky) {
        cs_di_ipvec(factor->order->pinv, x, factor->permuted, factor->size);
        cs_di_lsolve(factor->cholesky->L, factor->permuted);
        cs_di_ltsolve(factor->cholesky->L, factor->permuted);
        cs_di_pvec(factor->order->pinv, factor->permuted, x, factor->size);
    }
}

/* Fills `Y`, and grows it as needed. `pattern` has room for twice the size of the factor. */
static bool solve_columns(const Factor *f, const Sparse *permuted, Sparse *Y, int *pattern) {
    int entries = 0;
    for (int column = 0; column < permuted->n; column++) {
        Y->p[column] = entries;
        if (f->size == 0)
            continue;
        int top = cs_di_spsolve(f->cholesky->L, permuted, column, pattern, f->permuted, NULL, 1);
        if (f->size > Y->nzmax - entries &&
            (Y->nzmax > (INT_MAX - f->size) / 2 || !cs_di_sprealloc(Y, 2 * Y->nzmax + f->size)))
            return false;
        for (; top < f->size; top++) {
            Y->i[entries] = pattern[top];
            Y->x[entries++] = f->permuted[pattern[top]];
        }
    }
    Y->p[permuted->n] = entries;
    return true;
}

Sparse *factor_half_solve(const Factor *factor, const Sparse *B, Arena *arena) {
    Sparse *permuted = cs_di_permute(B, factor->order ? factor->order->pinv : NULL, NULL, 1);
    Sparse *Y = cs_di_spalloc(B->m, B->n, sparse_entries(B), 1, 0);
    int *pattern = ARENA_ARRAY(arena, int, 2 * (size_t)B->m);
    if (!permuted || !Y || !pattern || !solve_columns(factor, permuted, Y, pattern))
        Y = cs_di_spfree(Y);
    cs_di_spfree(permuted);
    return sparse_adopt(arena, Y);
}

void factor_free(Factor *factor) {
    cs_di_sfree(factor->order);
    cs_di_nfree(factor->cholesky);
    free(factor->permuted);
    klu_free_numeric(&factor->lu, &factor->klu);
    klu_free_symbolic(&factor->lu_order, &factor->klu);
    *factor = (Factor){0};
}
