/* Solves with A + K^T B K, the mass matrix under a load: K is J or its sides, and B a stiffness. */
#pragma once

#include "host/sparse/problem.h"

/* False if it is singular, or the problem's memory or budget has run out. `symmetric` promises
 * that B is positive semidefinite too. The caller frees the factor either way. */
bool loaded_factor(Factor *factor, Problem *problem, const Sparse *Kt, const Sparse *B,
                   bool symmetric);

/* v = (A + K^T B K)^-1 impulse, and `impulse` becomes A v. */
void loaded_solve(Factor *factor, Problem *problem, double *impulse, double *v);

/* Factors a matrix of CXSparse's and frees it, as loaded_factor() does. */
bool factor_within_budget(Factor *factor, Problem *problem, Sparse *matrix, bool positive_definite);
