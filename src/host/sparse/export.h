/* Converts a solver's problem to the public stx_problem. */
#pragma once

#include <stiction/solve.h>

#include "host/sparse/problem.h"

/* Makes a public problem, with the rows in the public order. The caller frees it with
 * stx_problem_free(). */
stx_status problem_export(const Problem *problem, stx_problem **exported, stx_error *error);
