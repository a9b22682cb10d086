/* Sparse direct solves: Cholesky's factor by CXSparse, and LU by KLU. */
#pragma once

#include <klu.h>

#include "host/sparse/sparse.h"

/* A zeroed one is empty. */
typedef struct Factor {
    int size;
    cs_dis *order;
    cs_din *cholesky; /* P M P^T = L L^T */
    double *permuted;
    klu_common klu;
    klu_symbolic *lu_order;
    klu_numeric *lu;
    double cost, solve_cost; /* in multiplications */
    double refused_cost;     /* of a factorisation that it did not start */
} Factor;

typedef enum Factored {
    FACTORED,
    FACTOR_SINGULAR, /* or for Cholesky's method, indefinite */
    FACTOR_TOO_COSTLY,
    FACTOR_OUT_OF_MEMORY
} Factored;

/* Replaces what it held. It does not start on more than `most_cost` multiplications. */
Factored factor_sparse(Factor *factor, const Sparse *matrix, bool positive_definite,
                       double most_cost);

/* x = M^-1 x */
void factor_solve(Factor *factor, double *x);

/* L^-1 P B, of a Cholesky factor. */
Sparse *factor_half_solve(const Factor *factor, const Sparse *B, Arena *arena);

void factor_free(Factor *factor);
