/* The plain solvers. Each starts from a prepared problem's v and lambda, and leaves its answer
 * there. If memory runs out, the problem's arena says so. */
#pragma once

#include "host/sparse/monitor.h"

/* By the method's solver. In a batch, auto is SubADMM's fixed recipe, and then CANAL from that
 * answer if it missed. With a watch it is the portfolio. */
ReferenceResult solve_problem(Problem *problem, const SolverOptions *method);

/* Working memory comes from `scratch`, and `factor` starts empty. The caller frees both. */
typedef ReferenceResult SolverFunction(Problem *problem, const SolverOptions *method,
                                       Arena *scratch, Factor *factor);

ReferenceResult run_solver(SolverFunction *solver, Problem *problem, const SolverOptions *method);

/* The kernels' recipe, iterate for iterate: a fixed penalty for each constraint, over-relaxation
 * and a warm start. In a batch it stops as they do, on the mismatch of the sides. */
SolverFunction subadmm_solve_fixed;

/* The paper's: one factor on all penalties, which balances the two residuals. */
SolverFunction subadmm_solve_adaptive;

SolverFunction canal_solve; /* counts outer iterations */
SolverFunction newton_solve;
SolverFunction pgs_solve;
SolverFunction pgj_solve;
SolverFunction apgd_solve;
SolverFunction cond_solve; /* needs A, which the local form lacks */

/* Rows that have bounds get no impulse from it. */
SolverFunction kkt_solve;
bool is_bilateral(const Constraint *constraint);

/* These two need a watch. */
SolverFunction proximal_newton_solve;
SolverFunction portfolio_solve;
