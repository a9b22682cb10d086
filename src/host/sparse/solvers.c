/* Dispatches a problem to its solver, by the `reference` column of SOLVERS. */
#include "host/sparse/solvers.h"

#include "host/sparse/residual.h"
#include "kernels/solvers/admm/auto.h"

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

/* Runs SubADMM, and then CANAL if that has not converged. Unlike the kernels' second pass, this one
 * takes the whole world, and solves each of its outer iterations in full. */
static ReferenceResult solve_in_two_passes(Problem *problem, const SolverOptions *options) {
    ReferenceResult result = run_solver(subadmm_solve_fixed, problem, options);
    if (result.converged || options->tolerance == 0)
        return result;
    double *v = new_vector(&problem->arena, problem->dofs);
    double *lambda = new_vector(&problem->arena, problem->rows);
    if (problem->arena.exhausted)
        return result;
    dense_copy(v, problem->v, problem->dofs);
    dense_copy(lambda, problem->lambda, problem->rows);
    SolverOptions second = *options;
    second.iterations = AUTO_NEWTON_STEPS;
    result.iterations += run_solver(canal_solve, problem, &second).iterations;
    double scaled_error = applied_error(problem, options->tolerance).scaled;
    result.converged = scaled_error <= 1;
    if (scaled_error >= result.scaled_error) {
        dense_copy(problem->v, v, problem->dofs);
        dense_copy(problem->lambda, lambda, problem->rows);
    }
    return result;
}

ReferenceResult auto_solve(Problem *problem, const SolverOptions *options, Arena *scratch,
                           Factor *factor) {
    return problem->monitor ? portfolio_solve(problem, options, scratch, factor)
                            : solve_in_two_passes(problem, options);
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
