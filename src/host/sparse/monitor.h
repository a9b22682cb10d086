/* Decides when a solver stops. In a batch, the SolverOptions alone decide. A problem given to
 * stx_solve() also has a SolveMonitor, which keeps the time, the history and the best impulses so
 * far, across any number of solvers. */
#pragma once

#include <stdint.h>

#include "host/sparse/problem.h"
#include "kernels/model/solver_options.h"

/* Work is counted in multiplications. A projection takes about this many for each row. */
#define ROW_COST 10.0

typedef struct ReferenceResult {
    int iterations;
    bool converged;
    double scaled_error; /* the fixed-penalty SubADMM's error over what is allowed, in a batch */
} ReferenceResult;

typedef struct Sample {
    int64_t iteration;
    double seconds, residual, error;
} Sample;

typedef struct SolveMonitor {
    bool tests_error; /* the tolerance applies to the relative natural map, not to the residual */
    double start, time_limit; /* s, by monotonic_seconds() */

    double work, work_limit; /* a solver's slice ends when the work reaches the limit */
    double needed_work;      /* work of the step that did not fit into the slice */
    int stride;              /* iterations between samples */
    int64_t iterations;
    double free_velocity; /* |u| at lambda = 0, or 1 if that is 0 */
    Sample latest, best;
    double *best_lambda;
    Sample *history; /* thinned out as it grows, so that its length is bounded */
    int history_length;
    int64_t history_spacing;
} SolveMonitor;

double monotonic_seconds(void);

/* Attaches a monitor whose first three members are set, and samples the warm start as iteration 0.
 * Returns false if memory runs out. */
bool monitor_problem(SolveMonitor *monitor, Problem *problem, bool convex);

/* Samples the current lambda, and returns the measure that the tolerance applies to. */
double monitor_sample(Problem *problem, bool convex);
double monitor_score(const SolveMonitor *monitor, Sample sample);

/* Ends the history with the latest sample. */
void monitor_close(SolveMonitor *monitor);

/* Counts an iteration, and returns whether it was the last. `velocity_error` is the distance
 * between the solver's own v and the v that its lambda gives. A batch integrates the solver's v, so
 * that must converge too. */
bool is_finished(Problem *problem, const SolverOptions *options, double velocity_error,
                 ReferenceResult *result);

/* Returns whether time, the slice's work or memory has run out. Inner loops test this. */
bool is_interrupted(const Problem *problem);
bool is_out_of_time(const SolveMonitor *monitor);

void spend(Problem *problem, double work);
double work_left(const Problem *problem);

/* Ends the solver's slice early, because its next step needs more work than is left. */
void end_slice(Problem *problem, double needed);
