#include "host/sparse/monitor.h"

#include <math.h>
#include <time.h>

#include "host/sparse/residual.h"

enum { LONGEST_HISTORY = 1 << 14 };

double monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double monitor_score(const SolveMonitor *monitor, Sample sample) {
    return monitor->judges_error ? sample.error : sample.residual;
}

/* Keeps room for the last look, which monitor_close() adds. */
static void record(SolveMonitor *w) {
    if (w->history_length > 0 &&
        w->iterations < w->history[w->history_length - 1].iteration + w->history_spacing)
        return;
    if (w->history_length == LONGEST_HISTORY) {
        w->history_length /= 2;
        for (ptrdiff_t i = 0; i < w->history_length; i++)
            w->history[i] = w->history[2 * i];
        w->history_spacing = w->iterations / w->history_length;
    }
    w->history[w->history_length++] = w->latest;
}

double monitor_sample(Problem *problem, bool convex) {
    SolveMonitor *w = problem->monitor;
    double residual = problem_residual(problem, convex);
    w->latest = (Sample){w->iterations, monotonic_seconds() - w->start, residual,
                         natural_map_norm(problem, convex) / w->free_speed};
    if (w->history_length == 0 || monitor_score(w, w->latest) < monitor_score(w, w->best)) {
        w->best = w->latest;
        dense_copy(w->best_lambda, problem->lambda, problem->rows);
    }
    spend(problem, ROW_COST * problem->rows);
    record(w);
    return monitor_score(w, w->latest);
}

bool monitor_problem(SolveMonitor *monitor, Problem *problem, bool convex) {
    monitor->best_lambda = new_vector(&problem->arena, problem->rows);
    monitor->history = ARENA_ARRAY(&problem->arena, Sample, LONGEST_HISTORY + 1);
    if (problem->arena.exhausted)
        return false;
    monitor->most_work = INFINITY;
    monitor->stride = 1;
    monitor->history_spacing = 1;
    problem_rebuild(problem, monitor->best_lambda);
    double free_speed = sqrt(dense_dot(problem->u, problem->u, problem->rows));
    monitor->free_speed = free_speed > 0 ? free_speed : 1;
    problem->monitor = monitor;
    monitor_sample(problem, convex);
    return true;
}

void monitor_close(SolveMonitor *monitor) {
    if (monitor->history[monitor->history_length - 1].iteration == monitor->iterations)
        monitor->history_length--;
    monitor->history[monitor->history_length++] = monitor->latest;
}

bool is_finished(Problem *problem, const SolverOptions *method, double lag,
                 ReferenceResult *result) {
    SolveMonitor *w = problem->monitor;
    bool last = ++result->iterations >= method->iterations || is_interrupted(problem);
    if (w) {
        w->iterations++;
        if (!last && result->iterations % w->stride)
            return false;
        result->converged = monitor_sample(problem, method->convex) <= method->tolerance;
        last |= isinf(w->latest.residual);
    } else if (last || method->tolerance > 0) {
        result->converged = lag <= method->tolerance &&
                            residual_beyond_slack(problem, method->convex) <= method->tolerance;
    }
    return last || (result->converged && method->tolerance > 0);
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
    return problem->monitor ? problem->monitor->most_work - problem->monitor->work : INFINITY;
}

void end_turn(Problem *problem, double needed) {
    if (!problem->monitor)
        return;
    problem->monitor->most_work = problem->monitor->work;
    problem->monitor->needed_work = needed;
}
