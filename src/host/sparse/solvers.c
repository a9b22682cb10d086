/* Dispatches a problem to its solver, by the `reference` column of SOLVERS. */
#include "host/sparse/solvers.h"

#include "host/sparse/residual.h"
#include "kernels/model/solver_constants.h"

static SolverFunction *const REFERENCES[] = {
#define X(name, enumerator, form, exact, convex, iterations, in_single, in_double, problem,        \
          reference)                                                                               \
    [enumerator] = (reference),
    SOLVERS(X)
#undef X
};

bool has_reference(Solver solver) {
    return REFERENCES[solver] != NULL;
}

ReferenceResult run_solver(SolverFunction *solver, Problem *problem, const SolverOptions *options) {
    Arena scratch = {0};
    Factor factor = {0};
    ReferenceResult result = solver(problem, options, &scratch, &factor);
    problem->arena.exhausted |= scratch.exhausted;
    factor_free(&factor);
    arena_free(&scratch);
    return result;
}

static ReferenceResult solve_with_fallback(Problem *problem, const SolverOptions *options) {
    ReferenceResult first = run_solver(subadmm_solve_fixed, problem, options);
    if (first.converged || options->tolerance == 0 || problem->arena.exhausted)
        return first;
    SolverOptions fallback = {.solver = SOLVER_CANAL,
                              .iterations = AUTO_CANAL_ITERATIONS,
                              .tolerance = options->tolerance};
    double *v = new_vector(&problem->arena, problem->dofs);
    double *lambda = new_vector(&problem->arena, problem->rows);
    if (problem->arena.exhausted)
        return first;
    dense_copy(v, problem->v, problem->dofs);
    dense_copy(lambda, problem->lambda, problem->rows);
    ReferenceResult second = run_solver(canal_solve, problem, &fallback);
    second.iterations += first.iterations;
    /* Where constraints contradict each other, CANAL only drives the impulses up, so SubADMM's
     * solution is kept unless CANAL clearly improves on it. */
    if (!second.converged &&
        !(problem_residual(problem, false) < FALLBACK_IMPROVEMENT * first.estimate)) {
        dense_copy(problem->v, v, problem->dofs);
        dense_copy(problem->lambda, lambda, problem->rows);
    }
    return second;
}

ReferenceResult auto_solve(Problem *problem, const SolverOptions *options, Arena *scratch,
                           Factor *factor) {
    return problem->monitor ? portfolio_solve(problem, options, scratch, factor)
                            : solve_with_fallback(problem, options);
}

ReferenceResult subadmm_solve(Problem *problem, const SolverOptions *options, Arena *scratch,
                              Factor *factor) {
    return options->adapts_penalty ? subadmm_solve_adaptive(problem, options, scratch, factor)
                                   : subadmm_solve_fixed(problem, options, scratch, factor);
}

ReferenceResult solve_problem(Problem *problem, const SolverOptions *options) {
    STX_ASSERT(has_reference(options->solver));
    return run_solver(REFERENCES[options->solver], problem, options);
}
