/* Converts a public stx_problem to the solvers' form. */
#pragma once

#include <stiction/solve.h>

#include "host/sparse/problem.h"

/* Checks everything but the definiteness of A, and fills an empty problem. The caller frees the
 * problem even after a failure. Its constraints are the contacts, the spins and the bounded rows,
 * in that order. */
stx_status problem_import(const stx_problem *given, Problem *problem, stx_error *error);
