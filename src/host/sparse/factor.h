/* Solves sparse systems directly, by CXSparse's Cholesky factorisation or KLU's LU. */
#pragma once

#include <klu.h>

#include "host/sparse/sparse.h"

/* A zeroed Factor is empty. */
typedef struct Factor {
    int size;
    cs_dis *order;
    cs_din *cholesky; /* P M P^T = L L^T */
    double *permuted;
    klu_common klu;
    klu_symbolic *lu_order;
    klu_numeric *lu;
    double cost, solve_cost; /* multiplications to factor, and to solve once */
    double refused_cost;     /* multiplications of a factorisation that was too costly to start */
} Factor;

typedef enum Factored {
    FACTORED,
    FACTOR_SINGULAR, /* singular, or for Cholesky indefinite */
    FACTOR_TOO_COSTLY,
    FACTOR_OUT_OF_MEMORY
} Factored;

/* Replaces the factor with that of `matrix`. It refuses a factorisation of more than `max_cost`
 * multiplications. */
Factored factor_sparse(Factor *factor, const Sparse *matrix, bool positive_definite,
                       double max_cost);

/* Overwrites x with M^-1 x. */
void factor_solve(Factor *factor, double *x);

/* Returns L^-1 P B. The factor must be a Cholesky factor. */
Sparse *factor_half_solve(const Factor *factor, const Sparse *B, Arena *arena);

void factor_free(Factor *factor);
