#pragma once

#include <stiction/solve.h>

#include "host/sparse/problem.h"

/* Checks all but the definiteness of A, and fills an empty problem, which is to be freed either
 * way. Its constraints are the contacts, the spins and the bounded rows, in that order. */
stx_status problem_import(const stx_problem *given, Problem *problem, stx_error *error);
