/* Declares the reference solvers. Each starts from a prepared problem's v and lambda, and leaves
 * its solution there. If memory runs out, the problem's arena records it. */
#pragma once

#include "host/sparse/monitor.h"

/* Runs the function in the `reference` column of SOLVERS, which must not be NULL. */
ReferenceResult solve_problem(Problem *problem, const SolverOptions *options);

/* Returns whether the solver's `reference` column names a function. */
bool has_reference(Solver solver);

/* A solver takes working memory from `scratch`, and `factor` starts empty. The caller frees
 * both. */
typedef ReferenceResult SolverFunction(Problem *problem, const SolverOptions *options,
                                       Arena *scratch, Factor *factor);

ReferenceResult run_solver(SolverFunction *solver, Problem *problem, const SolverOptions *options);

/* In a batch, auto runs the fixed-penalty SubADMM, and then CANAL if that does not
 * converge. With a monitor it runs the portfolio. */
SolverFunction auto_solve;

/* Runs the fixed-penalty SubADMM or the adaptive one, as the options say. */
SolverFunction subadmm_solve;

/* The fixed-penalty SubADMM matches the kernels iterate for iterate, with their penalties,
 * over-relaxation and warm start. In a batch it stops as they do, on the backward error. */
SolverFunction subadmm_solve_fixed;

/* The adaptive SubADMM is the paper's. One factor on all penalties balances the primal and dual
 * residuals. */
SolverFunction subadmm_solve_adaptive;

SolverFunction canal_solve; /* counts outer iterations */
SolverFunction newton_solve;
SolverFunction pgs_solve;
SolverFunction pgj_solve;
SolverFunction apgd_solve;
SolverFunction cond_solve; /* needs A, which the local form lacks */

/* The KKT solver gives no impulse to rows that have bounds. */
SolverFunction kkt_solve;
bool is_bilateral(const Constraint *constraint);

/* The proximal Newton solver and the portfolio need a monitor. */
SolverFunction proximal_newton_solve;
SolverFunction portfolio_solve;
