#include "host/sparse/solvers.h"

#include "host/sparse/residual.h"
#include "kernels/solvers/constants.h"

ReferenceResult run_solver(SolverFunction *solver, Problem *problem, const SolverOptions *method) {
    Arena scratch = {0};
    Factor factor = {0};
    ReferenceResult result = solver(problem, method, &scratch, &factor);
    problem->arena.exhausted |= scratch.exhausted;
    factor_free(&factor);
    arena_free(&scratch);
    return result;
}

static ReferenceResult solve_with_rescue(Problem *problem, const SolverOptions *method) {
    ReferenceResult first = run_solver(subadmm_solve_fixed, problem, method);
    if (first.converged || method->tolerance == 0 || problem->arena.exhausted)
        return first;
    SolverOptions rescue = {.solver = SOLVER_CANAL,
                            .iterations = AUTO_CANAL_ITERATIONS,
                            .tolerance = method->tolerance};
    double *v = new_vector(&problem->arena, problem->dofs);
    double *lambda = new_vector(&problem->arena, problem->rows);
    if (problem->arena.exhausted)
        return first;
    dense_copy(v, problem->v, problem->dofs);
    dense_copy(lambda, problem->lambda, problem->rows);
    ReferenceResult second = run_solver(canal_solve, problem, &rescue);
    second.iterations += first.iterations;
    /* Where constraints contradict each other, CANAL only winds up the impulses. */
    if (!second.converged &&
        !(problem_residual(problem, false) < FALLBACK_IMPROVEMENT * first.estimate)) {
        dense_copy(problem->v, v, problem->dofs);
        dense_copy(problem->lambda, lambda, problem->rows);
    }
    return second;
}

ReferenceResult solve_problem(Problem *problem, const SolverOptions *method) {
    static SolverFunction *const FUNCTIONS[] = {
        [SOLVER_AUTO] = portfolio_solve, [SOLVER_SUBADMM] = subadmm_solve_fixed,
        [SOLVER_CANAL] = canal_solve,    [SOLVER_NEWTON] = newton_solve,
        [SOLVER_PGS] = pgs_solve,        [SOLVER_PGJ] = pgj_solve,
        [SOLVER_APGD] = apgd_solve,      [SOLVER_KKT] = kkt_solve,
        [SOLVER_COND] = cond_solve,
    };
    if (method->solver == SOLVER_AUTO && !problem->monitor)
        return solve_with_rescue(problem, method);
    bool adapts = method->solver == SOLVER_SUBADMM && method->adapts_penalty;
    return run_solver(adapts ? subadmm_solve_adaptive : FUNCTIONS[method->solver], problem, method);
}
