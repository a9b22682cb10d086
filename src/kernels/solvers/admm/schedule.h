/* When SubADMM tests its estimate, and when auto revises its penalties. The reference keeps to the
 * same schedule, so that the two can be compared iterate by iterate. */
#pragma once

#include "kernels/math/lane.h"
#include "kernels/model/constants.h"
#include "kernels/model/solver_options.h"
#include "kernels/solvers/constants.h"

/* The first test after an iteration. */
STX_INLINE int next_check(const SolverOptions *options, int after, int cap) {
    int next = after == 0 ? 1 : (after / ADMM_PERIOD + 1) * ADMM_PERIOD;
    if (options->updates_penalty && next >= AUTO_FIRST_UPDATE)
        next = after < AUTO_FIRST_RELATIVE_TEST ? AUTO_FIRST_RELATIVE_TEST
                                                : (after / AUTO_PERIOD + 1) * AUTO_PERIOD;
    return options->tolerance > 0 && next < cap ? next : cap;
}

/* The first revision after an iteration, or 0 if it would come too late to pay. From the first test
 * with slack on, one follows every other test. */
STX_INLINE int next_penalty_update(const SolverOptions *options, int after, int cap) {
    int next = after < AUTO_FIRST_UPDATE    ? AUTO_FIRST_UPDATE
               : after == AUTO_FIRST_UPDATE ? AUTO_FIRST_RELATIVE_TEST + 1
                                            : after + 2 * AUTO_PERIOD;
    return options->updates_penalty && next + AUTO_PERIOD <= cap ? next : 0;
}

STX_INLINE bool uses_relative_tolerance(const SolverOptions *options, int iteration, int cap) {
    return options->updates_penalty && options->tolerance > 0 &&
           (iteration >= AUTO_FIRST_RELATIVE_TEST || iteration == cap);
}
