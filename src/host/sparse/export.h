#pragma once

#include <stiction/solve.h>

#include "host/sparse/problem.h"

/* Makes a public problem, for stx_problem_free(), with the rows in its order. */
stx_status problem_export(const Problem *problem, stx_problem **exported, stx_error *error);
