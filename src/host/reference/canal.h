#pragma once

#include "host/reference/problem.h"

/* Working memory. */
typedef struct Canal {
    double *hessian;                      /* dofs by dofs */
    double *imbalance, *gradient, *step;  /* by dof; the first is A v - b */
    double *shift, *y, *z, *step_in_rows; /* by row; the first is e~ */
} Canal;

Canal canal_open(Carver *carver, ProblemSize most);

/* Counts outer iterations, and stops on the exact residual. */
SolverResult canal_solve(Problem *problem, const Canal *work, SolverLimits limits);
