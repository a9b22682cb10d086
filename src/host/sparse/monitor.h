/* When a solver stops. In a batch that is by its SolverOptions alone. A problem from outside has a
 * SolveMonitor too, which keeps time, the history and the best impulses so far, over any number of
 * solvers. */
#pragma once

#include <stdint.h>

#include "host/sparse/problem.h"
#include "kernels/model/solver_options.h"

/* Work is counted in multiplications, and a projection takes about this many for each row. */
#define ROW_COST 10.0

typedef struct ReferenceResult {
    int iterations;
    bool converged;
    double estimate; /* the fixed SubADMM's own, in a batch */
} ReferenceResult;

typedef struct Sample {
    int64_t iteration;
    double seconds, residual, error;
} Sample;

typedef struct SolveMonitor {
    bool judges_error;        /* the tolerance is on the relative natural map, not the residual */
    double start, time_limit; /* in seconds, by monotonic_seconds() */

    double work, most_work; /* the second ends a solver's turn */
    double needed_work;     /* for the step that did not fit into it */
    int stride;             /* iterations from one look to the next */
    int64_t iterations;
    double free_speed; /* |u| at lambda = 0, or 1 if that is 0 */
    Sample latest, best;
    double *best_lambda;
    Sample *history; /* ever sparser, so that it has a bounded length */
    int history_length;
    int64_t history_spacing;
} SolveMonitor;

double monotonic_seconds(void);

/* Attaches a watch whose first three members are set, and takes the warm start as iteration 0. */
bool monitor_problem(SolveMonitor *monitor, Problem *problem, bool convex);

/* Measures the present lambda, and returns what the tolerance is on. */
double monitor_sample(Problem *problem, bool convex);
double monitor_score(const SolveMonitor *monitor, Sample sample);

/* Ends the history with the latest look. */
void monitor_close(SolveMonitor *monitor);

/* Counts an iteration, and says whether it was the last. `lag` is how far a solver's own v is from
 * that of its lambda, as a speed: a batch integrates that v, so it has to settle too. */
bool is_finished(Problem *problem, const SolverOptions *method, double lag,
                 ReferenceResult *result);

/* For inner loops: time, the turn's work or memory has run out. */
bool is_interrupted(const Problem *problem);
bool is_out_of_time(const SolveMonitor *monitor);

void spend(Problem *problem, double work);
double work_left(const Problem *problem);

/* Because what comes next needs more work than is left. */
void end_turn(Problem *problem, double needed);
