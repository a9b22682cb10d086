/* Declares the entry point of the kernels' solvers. */
#pragma once

#include "kernels/data/solver_result.h"

/* Turns the warm start in dv and the impulses into the solution, by a solver of the tree form or
 * the row form. */
STX_EXTERN_STAGE SolverResult TARGET_NAME(solve)(const Pack *p, mask healthy);
