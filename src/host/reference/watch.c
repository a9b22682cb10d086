#include "host/reference/watch.h"

#include <math.h>
#include <time.h>

#include "host/reference/residual.h"

enum { LONGEST_HISTORY = 1 << 14 };

double monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double watch_score(const Watch *watch, Sample sample) {
    return watch->judges_error ? sample.error : sample.residual;
}

/* Keeps room for the last look, which watch_close() adds. */
static void record(Watch *w) {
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

double watch_look(Problem *problem, bool convex) {
    Watch *w = problem->watch;
    double residual = problem_residual(problem, convex);
    w->latest = (Sample){w->iterations, monotonic_seconds() - w->start, residual,
                         natural_map_norm(problem, convex) / w->free_speed};
    if (w->history_length == 0 || watch_score(w, w->latest) < watch_score(w, w->best)) {
        w->best = w->latest;
        dense_copy(w->best_lambda, problem->lambda, problem->rows);
    }
    spend(problem, ROW_COST * problem->rows);
    record(w);
    return watch_score(w, w->latest);
}

bool watch_problem(Watch *watch, Problem *problem, bool convex) {
    watch->best_lambda = new_vector(&problem->arena, problem->rows);
    watch->history = ARENA_ARRAY(&problem->arena, Sample, LONGEST_HISTORY + 1);
    if (problem->arena.exhausted)
        return false;
    watch->most_work = INFINITY;
    watch->stride = 1;
    watch->history_spacing = 1;
    problem_rebuild(problem, watch->best_lambda);
    double free_speed = sqrt(dense_dot(problem->u, problem->u, problem->rows));
    watch->free_speed = free_speed > 0 ? free_speed : 1;
    problem->watch = watch;
    watch_look(problem, convex);
    return true;
}

void watch_close(Watch *watch) {
    if (watch->history[watch->history_length - 1].iteration == watch->iterations)
        watch->history_length--;
    watch->history[watch->history_length++] = watch->latest;
}

bool is_finished(Problem *problem, const SolverOptions *method, double lag,
                 ReferenceResult *result) {
    Watch *w = problem->watch;
    bool last = ++result->iterations >= method->iterations || is_interrupted(problem);
    if (w) {
        w->iterations++;
        if (!last && result->iterations % w->stride)
            return false;
        result->converged = watch_look(problem, method->convex) <= method->tolerance;
        last |= isinf(w->latest.residual);
    } else if (last || method->tolerance > 0) {
        result->converged = lag <= method->tolerance &&
                            residual_beyond_slack(problem, method->convex) <= method->tolerance;
    }
    return last || (result->converged && method->tolerance > 0);
}

bool is_out_of_time(const Watch *watch) {
    return isfinite(watch->time_limit) && monotonic_seconds() - watch->start >= watch->time_limit;
}

bool is_interrupted(const Problem *problem) {
    return problem->arena.exhausted ||
           (problem->watch && (work_left(problem) <= 0 || is_out_of_time(problem->watch)));
}

void spend(Problem *problem, double work) {
    if (problem->watch)
        problem->watch->work += work;
}

double work_left(const Problem *problem) {
    return problem->watch ? problem->watch->most_work - problem->watch->work : INFINITY;
}

void end_turn(Problem *problem, double needed) {
    if (!problem->watch)
        return;
    problem->watch->most_work = problem->watch->work;
    problem->watch->needed_work = needed;
}
