/* Decides in which iterations SubADMM tests for convergence, and auto updates its penalties. The
 * reference follows the same schedule, so that the two can be compared iterate by iterate. */
#pragma once

#include "kernels/math/lane.h"
#include "kernels/model/constants.h"
#include "kernels/model/solver_constants.h"
#include "kernels/model/solver_options.h"

/* Returns the iteration of the first convergence test after iteration `after`. */
STX_INLINE int next_check(const SolverOptions *options, int after, int max_iterations) {
    int next = after == 0 ? 1 : (after / CHECK_PERIOD + 1) * CHECK_PERIOD;
    if (options->updates_penalty && next >= AUTO_FIRST_UPDATE)
        next = after < AUTO_FIRST_RELATIVE_TEST ? AUTO_FIRST_RELATIVE_TEST
                                                : (after / AUTO_PERIOD + 1) * AUTO_PERIOD;
    return options->tolerance > 0 && next < max_iterations ? next : max_iterations;
}

/* Returns the iteration of the first penalty update after iteration `after`, or 0 if that would
 * come too late to pay off. From AUTO_FIRST_RELATIVE_TEST on, an update follows every other
 * test. */
STX_INLINE int next_penalty_update(const SolverOptions *options, int after, int max_iterations) {
    int next = after < AUTO_FIRST_UPDATE    ? AUTO_FIRST_UPDATE
               : after == AUTO_FIRST_UPDATE ? AUTO_FIRST_RELATIVE_TEST + 1
                                            : after + 2 * AUTO_PERIOD;
    return options->updates_penalty && next + AUTO_PERIOD <= max_iterations ? next : 0;
}

STX_INLINE bool uses_relative_tolerance(const SolverOptions *options, int iteration,
                                        int max_iterations) {
    return options->updates_penalty && options->tolerance > 0 &&
           (iteration >= AUTO_FIRST_RELATIVE_TEST || iteration == max_iterations);
}
