/* Tests convergence, and keeps a solve's history and its budget of work. */
#include "host/sparse/monitor.h"
#include "kernels/solvers/admm/auto.h"

#include <math.h>
#include <time.h>

#include "host/sparse/residual.h"

enum { MAX_HISTORY = 1 << 14 }; /* samples */

double monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double monitor_score(const SolveMonitor *monitor, Sample sample) {
    return monitor->tests_error ? sample.error : sample.residual;
}

/* Adds the latest sample to the history if one is due. One slot stays free for monitor_close(). */
static void record(SolveMonitor *monitor) {
    if (monitor->history_length > 0 &&
        monitor->iterations <
            monitor->history[monitor->history_length - 1].iteration + monitor->history_spacing)
        return;
    if (monitor->history_length == MAX_HISTORY) {
        monitor->history_length /= 2;
        for (ptrdiff_t i = 0; i < monitor->history_length; i++)
            monitor->history[i] = monitor->history[2 * i];
        monitor->history_spacing = monitor->iterations / monitor->history_length;
    }
    monitor->history[monitor->history_length++] = monitor->latest;
}

double monitor_sample(Problem *problem, bool convex) {
    SolveMonitor *monitor = problem->monitor;
    double residual = problem_residual(problem, convex);
    monitor->latest = (Sample){monitor->iterations, monotonic_seconds() - monitor->start, residual,
                               natural_map_norm(problem, convex) / monitor->free_velocity};
    if (monitor->history_length == 0 ||
        monitor_score(monitor, monitor->latest) < monitor_score(monitor, monitor->best)) {
        monitor->best = monitor->latest;
        dense_copy(monitor->best_lambda, problem->lambda, problem->rows);
    }
    spend(problem, ROW_COST * problem->rows);
    record(monitor);
    return monitor_score(monitor, monitor->latest);
}

bool monitor_problem(SolveMonitor *monitor, Problem *problem, bool convex) {
    monitor->best_lambda = new_vector(&problem->arena, problem->rows);
    monitor->history = ARENA_ARRAY(&problem->arena, Sample, MAX_HISTORY + 1);
    if (problem->arena.exhausted)
        return false;
    monitor->work_limit = INFINITY;
    monitor->stride = 1;
    monitor->history_spacing = 1;
    problem_rebuild(problem, monitor->best_lambda);
    double free_velocity = sqrt(dense_dot(problem->u, problem->u, problem->rows));
    monitor->free_velocity = free_velocity > 0 ? free_velocity : 1;
    problem->monitor = monitor;
    monitor_sample(problem, convex);
    return true;
}

void monitor_close(SolveMonitor *monitor) {
    if (monitor->history[monitor->history_length - 1].iteration == monitor->iterations)
        monitor->history_length--;
    monitor->history[monitor->history_length++] = monitor->latest;
}

bool is_finished(Problem *problem, const SolverOptions *options, double velocity_error,
                 ReferenceResult *result) {
    SolveMonitor *monitor = problem->monitor;
    bool last = ++result->iterations >= options->iterations || is_interrupted(problem);
    if (monitor) {
        monitor->iterations++;
        if (!last && result->iterations % monitor->stride)
            return false;
        result->converged = monitor_sample(problem, options->convex) <= options->tolerance;
        last |= isinf(monitor->latest.residual);
    } else if (options->solver == SOLVER_AUTO) { /* This is CANAL, as auto's second pass. */
        result->converged =
            applied_error(problem, options->tolerance).scaled <= AUTO_SECOND_PASS_TARGET;
    } else if (last || options->tolerance > 0) {
        result->converged = velocity_error <= options->tolerance &&
                            problem_residual(problem, options->convex) <= options->tolerance;
    }
    return last || (result->converged && options->tolerance > 0);
}

bool is_out_of_time(const SolveMonitor *monitor) {
    return isfinite(monitor->time_limit) &&
           monotonic_seconds() - monitor->start >= monitor->time_limit;
}

bool is_interrupted(const Problem *problem) {
    return problem->arena.exhausted ||
           (problem->monitor && (work_left(problem) <= 0 || is_out_of_time(problem->monitor)));
}

void spend(Problem *problem, double work) {
    if (problem->monitor)
        problem->monitor->work += work;
}

double work_left(const Problem *problem) {
    return problem->monitor ? problem->monitor->work_limit - problem->monitor->work : INFINITY;
}

void end_slice(Problem *problem, double needed) {
    if (!problem->monitor)
        return;
    problem->monitor->work_limit = problem->monitor->work;
    problem->monitor->needed_work = needed;
}
