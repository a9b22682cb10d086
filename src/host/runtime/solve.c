/* Implements stx_solve(), which runs a reference solver on a user's problem. */
#include <math.h>
#include <stdlib.h>

#include "host/backends/float_mode.h"
#include "host/runtime/solver_options.h"
#include "host/sparse/import.h"
#include "host/sparse/solvers.h"
#include "host/support/names.h"
#include "host/support/sized.h"

#define DEFAULT_TOLERANCE 1e-8 /* m/s, or no unit if the measure is the error */

/* Each solver has this limit of iterations if the user limits neither them nor the time. */
static const int DEFAULT_ITERATIONS[] = {
#define X(name, enumerator, form, exact, convex, iterations, in_single, in_double, problem, ...)   \
    problem,
    SOLVERS(X)
#undef X
};

typedef struct OwnedSolution {
    stx_solution view; /* first member, so that a pointer to it is a pointer to the whole */
    Arena arena;
} OwnedSolution;

/* Resolves the options, and leaves the chosen names in `o`. */
static stx_status choose_options(stx_solve_options *o, SolverOptions *solver_options,
                                 SolveMonitor *monitor, stx_error *error) {
    TRY(check_name("measure", &o->measure, NAME_LIST("residual", "error"), (Source){NULL, 0},
                   error));
    if (o->time_limit != -1 && !(o->time_limit > 0))
        return fail(error, STX_ERROR_ARGUMENT, "a time limit must be above 0");
    stx_batch_options names = stx_batch_defaults();
    names.solver = o->solver;
    names.cone = o->cone;
    names.penalty = o->penalty;
    names.complementarity = o->complementarity;
    names.iterations = o->iterations;
    names.tolerance = o->tolerance == -1 ? DEFAULT_TOLERANCE : o->tolerance;
    TRY(choose_solver_options(&names, solver_options, error));
    TRY(check_reference(names.solver, error));
    o->solver = names.solver;
    o->cone = names.cone;
    monitor->tests_error = o->measure && strcmp(o->measure, "error") == 0;
    monitor->time_limit = o->time_limit == -1 ? INFINITY : o->time_limit;
    solver_options->adapts_penalty |= solver_options->solver == SOLVER_SUBADMM && !o->penalty;
    if (o->iterations == -1)
        solver_options->iterations =
            isfinite(monitor->time_limit) ? INT_MAX : DEFAULT_ITERATIONS[solver_options->solver];
    return STX_OK;
}

static stx_status prepare(Problem *problem, const SolverOptions *solver_options, stx_error *error) {
    if (solver_options->solver == SOLVER_COND && !problem->A)
        return fail(error, STX_ERROR_MISMATCH,
                    "cond iterates on velocities, which a problem in the local form lacks");
    FOR_CONSTRAINTS(c, problem) {
        if (solver_options->solver == SOLVER_KKT && !is_bilateral(c))
            return fail(error, STX_ERROR_MISMATCH,
                        "kkt takes equalities alone, and row %d has friction or a bound",
                        c->first_row);
    }
    if (problem_prepare(problem))
        return STX_OK;
    return problem->arena.exhausted ? fail_memory(error)
                                    : fail(error, STX_ERROR_MISMATCH, "A is not positive definite");
}

static const double *copy_of(const double *values, int count, Arena *arena) {
    double *copy = new_vector(arena, count);
    if (copy)
        dense_copy(copy, values, count);
    return copy;
}

static void copy_history(const SolveMonitor *monitor, stx_solution *view, Arena *arena) {
    int length = monitor->history_length;
    int64_t *iteration = ARENA_ARRAY(arena, int64_t, length);
    double *seconds = new_vector(arena, length), *residual = new_vector(arena, length);
    double *error = new_vector(arena, length);
    for (int i = 0; !arena->exhausted && i < length; i++) {
        iteration[i] = monitor->history[i].iteration;
        seconds[i] = monitor->history[i].seconds;
        residual[i] = monitor->history[i].residual;
        error[i] = monitor->history[i].error;
    }
    view->history_length = length;
    view->history_iteration = iteration;
    view->history_seconds = seconds;
    view->history_residual = residual;
    view->history_error = error;
}

/* Fills in the solution. Impulses that have diverged are replaced with the best earlier ones. */
static void fill_solution(Problem *p, const SolverOptions *solver_options, stx_solution *view,
                          Arena *arena) {
    SolveMonitor *monitor = p->monitor;
    double score = monitor_sample(p, solver_options->convex);
    if (!isfinite(score)) {
        dense_copy(p->lambda, monitor->best_lambda, p->rows);
        score = monitor_sample(p, solver_options->convex);
    }
    monitor_close(monitor);
    view->rows = p->rows;
    view->dofs = p->Wt ? 0 : p->dofs;
    view->impulses = copy_of(p->lambda, p->rows, arena);
    view->speeds = copy_of(p->u, p->rows, arena);
    view->velocities = copy_of(p->rebuilt_v, (int)view->dofs, arena);
    view->iterations = monitor->iterations;
    view->converged = score <= solver_options->tolerance;
    view->seconds = monitor->latest.seconds;
    view->residual = monitor->latest.residual;
    view->error = monitor->latest.error;
    copy_history(monitor, view, arena);
}

/* A guess of the impulses also sets the velocities. Without one they start at zero, as in a first
 * step. */
static stx_status solve(const stx_problem *given, stx_solve_options options, Problem *problem,
                        SolveMonitor *monitor, OwnedSolution *solution, stx_error *error) {
    SolverOptions solver_options;
    TRY(choose_options(&options, &solver_options, monitor, error));
    TRY(problem_import(given, problem, error));
    TRY(prepare(problem, &solver_options, error));
    if (largest_entry(problem->lambda, problem->rows) > 0)
        problem_set_velocities(problem);
    if (!monitor_problem(monitor, problem, solver_options.convex))
        return fail_memory(error);
    if (solver_options.tolerance == 0 ||
        monitor_score(monitor, monitor->latest) > solver_options.tolerance)
        solve_problem(problem, &solver_options);
    solution->view.solver = options.solver;
    solution->view.cone = options.cone;
    fill_solution(problem, &solver_options, &solution->view, &solution->arena);
    return problem->arena.exhausted || solution->arena.exhausted ? fail_memory(error) : STX_OK;
}

stx_status stx_solve(const stx_problem *problem, const stx_solve_options *options,
                     stx_solution **solution, stx_error *error) {
    if (!problem || !solution)
        return fail_null(error);
    stx_solve_options wanted = stx_solve_defaults();
    *solution = NULL;
    TRY(import_struct(&wanted, options, error));
    OwnedSolution *owned = calloc(1, sizeof *owned);
    if (!owned)
        return fail_memory(error);
    Problem imported = {0};
    SolveMonitor monitor = {.start = monotonic_seconds()};
    FloatMode callers = enter_float_mode(false);
    stx_status status = solve(problem, wanted, &imported, &monitor, owned, error);
    leave_float_mode(callers);
    problem_free(&imported);
    if (status == STX_OK)
        *solution = &owned->view;
    else
        stx_solution_free(&owned->view);
    return status;
}

void stx_solution_free(stx_solution *solution) {
    if (solution)
        arena_free(&((OwnedSolution *)solution)->arena);
    free(solution);
}
