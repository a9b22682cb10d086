/* Solves with the augmented mass matrix A + K^T B K, where K is J or the Jacobian of its sides, and
 * B is a stiffness. */
#pragma once

#include "host/sparse/problem.h"

/* Returns false if the matrix is singular, or if the problem's memory or budget has run out.
 * `symmetric` also promises that B is positive semidefinite. The caller frees the factor in either
 * case. */
bool augmented_factor(Factor *factor, Problem *problem, const Sparse *Kt, const Sparse *B,
                      bool symmetric);

/* Sets v = (A + K^T B K)^-1 impulse, and overwrites `impulse` with A v. */
void augmented_solve(Factor *factor, Problem *problem, double *impulse, double *v);

/* Factors a matrix that CXSparse allocated, and frees it. It fails as augmented_factor() does. */
bool factor_within_budget(Factor *factor, Problem *problem, Sparse *matrix, bool positive_definite);
