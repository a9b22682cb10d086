#include "host/reference/solvers.h"

enum { RESCUE_ITERATIONS = 100 };

SolverResult run_solver(SolverFunction *solver, Problem *problem, const Method *method) {
    Arena scratch = {0};
    Factor factor = {0};
    SolverResult result = solver(problem, method, &scratch, &factor);
    problem->arena.exhausted |= scratch.exhausted;
    factor_free(&factor);
    arena_free(&scratch);
    return result;
}

static SolverResult solve_with_rescue(Problem *problem, const Method *method) {
    SolverResult first = run_solver(subadmm_solve_fixed, problem, method);
    if (first.converged || method->tolerance == 0 || problem->arena.exhausted)
        return first;
    Method rescue = {
        .solver = SOLVER_CANAL, .iterations = RESCUE_ITERATIONS, .tolerance = method->tolerance};
    SolverResult second = run_solver(canal_solve, problem, &rescue);
    return (SolverResult){first.iterations + second.iterations, second.converged};
}

SolverResult solve_problem(Problem *problem, const Method *method) {
    static SolverFunction *const SOLVERS[] = {
        [SOLVER_AUTO] = portfolio_solve, [SOLVER_SUBADMM] = subadmm_solve_fixed,
        [SOLVER_CANAL] = canal_solve,    [SOLVER_NEWTON] = newton_solve,
        [SOLVER_PGS] = pgs_solve,        [SOLVER_PGJ] = pgj_solve,
        [SOLVER_APGD] = apgd_solve,      [SOLVER_KKT] = kkt_solve,
    };
    if (method->solver == SOLVER_AUTO && !problem->watch)
        return solve_with_rescue(problem, method);
    bool adapts = method->solver == SOLVER_SUBADMM && method->adapts_penalty;
    return run_solver(adapts ? subadmm_solve_adaptive : SOLVERS[method->solver], problem, method);
}
