#pragma once

#include "host/reference/problem.h"

/* Working memory. */
typedef struct SubAdmm {
    double *factor; /* dofs by dofs */
    double *beta;   /* by side */
    double *z;      /* by row of each side */
} SubAdmm;

SubAdmm subadmm_open(Carver *carver, ProblemSize most);

/* The kernels' recipe, iterate for iterate: a fixed penalty for each constraint, over-relaxation
 * and a warm start. It stops as they do, on the mismatch of the sides. */
SolverResult subadmm_solve_fixed(Problem *problem, const SubAdmm *work, SolverLimits limits);

/* The paper's: one penalty, which balances the two residuals. It stops on the exact residual. */
SolverResult subadmm_solve_adaptive(Problem *problem, const SubAdmm *work, SolverLimits limits);
