/* Auto is SubADMM with three additions. This file has their schedule and constants, and
 * bench/ablation.py measures what each rule earns.
 *
 *   1. The penalties of penalties.h follow the active set. After a few iterations the impulses show
 * which constraints stick, far better than the warm start did.
 *   2. The test of backward_error.h allows an error in proportion to the step's change of velocity.
 *   3. An island that still fails the test gets a few Newton steps of CANAL, in second_pass.h. */
#pragma once

#include "kernels/math/lane.h"
#include "kernels/model/constants.h"
#include "kernels/model/solver_constants.h"
#include "kernels/model/solver_options.h"

/* ---- The schedule ---- */

/* The penalties are updated in this iteration, and then after every other failed test. */
#define AUTO_FIRST_UPDATE 5

/* The test runs after the first iteration, for a world at rest, and then from this one on. */
#define AUTO_FIRST_TEST 14

/* That first test has no allowance, and scales the tolerance by this. FIRST_TEST_FACTOR would put
 * it below the round-off of a resting body. */
#define AUTO_REST_FACTOR 0.1

/* Later tests come this often. */
#define AUTO_PERIOD 4 /* iterations */

/* In a world of hundreds of trees, more iterations seldom finish a solve, and take most of the
 * step. The default limit is therefore at most this budget divided by the number of trees. */
enum { AUTO_ITERATION_BUDGET = 16000 };

/* The default limit is never below this. */
enum { AUTO_MIN_ITERATIONS = 24 };

/* A large world goes on beyond its default limit while the step would deepen an overlap by more
 * than this. Layers of grains that land need the impulse to pass through all of them. */
#define AUTO_OVERLAP_STEP 0.005 /* of the smaller geom's radius */
enum { AUTO_EXTENDED_ITERATIONS = 400 };

/* Returns the iteration of the first convergence test after iteration `after`. */
STX_INLINE int next_check(const SolverOptions *options, int after, int max_iterations) {
    int next = after == 0 ? 1 : (after / CHECK_PERIOD + 1) * CHECK_PERIOD;
    if (options->solver == SOLVER_AUTO && after > 0)
        next = after < AUTO_FIRST_TEST
                   ? AUTO_FIRST_TEST
                   : after + AUTO_PERIOD - (after - AUTO_FIRST_TEST) % AUTO_PERIOD;
    return options->tolerance > 0 && next < max_iterations ? next : max_iterations;
}

/* Returns the absolute tolerance of a test. */
STX_INLINE scalar test_tolerance(const SolverOptions *options, int iteration, int max_iterations) {
    scalar strictness = K(CHECK_STRICTNESS(iteration, max_iterations));
    return (scalar)options->tolerance *
           (options->solver == SOLVER_AUTO && strictness < 1 ? K(AUTO_REST_FACTOR) : strictness);
}

/* Returns the iteration of the first penalty update after iteration `after`, or 0 if that would
 * come too late to pay off. */
STX_INLINE int next_penalty_update(const SolverOptions *options, int after, int max_iterations) {
    int next = after < AUTO_FIRST_UPDATE ? AUTO_FIRST_UPDATE
               : after < AUTO_FIRST_TEST ? AUTO_FIRST_TEST + 1
                                         : after + 2 * AUTO_PERIOD;
    return options->solver == SOLVER_AUTO && next + AUTO_PERIOD <= max_iterations ? next : 0;
}

/* ---- The updated penalties, as factors over the inverse weight (see penalties.h) ---- */

#define AUTO_SLIDING_CONTACT 1.4
#define AUTO_STICKING_CONTACT 4.0

#define AUTO_JOINT_LIMIT 50.0 /* a single dof's limit under load, where a high one adds no drag */

/* ---- The allowed error ---- */

/* By default a tree is allowed this fraction of its largest change of velocity in the step. */
#define AUTO_RELATIVE_TOLERANCE 0.05

/* This acceleration is added to that change, so that a tree at rest is allowed 0.2 m/s^2. */
#define AUTO_REST_ACCELERATION 4.0 /* m/s^2 */

/* The change counts only up to this. A wedge or a thread that slips changes
 * its speed enormously for a small overlap, and would excuse its own error. */
#define AUTO_LARGEST_CHANGE 2.5 /* m/s */

/* This lever arm converts the error of torsional and rolling friction to a linear speed. */
#define AUTO_CONTACT_LEVER 0.02 /* m */

/* ---- The second pass ---- */

#define AUTO_NEWTON_STEPS 8 /* the Newton steps in all */
#define AUTO_INNER_STEPS 4  /* the most in one outer iteration */

#define AUTO_SEARCH_TRIALS 8        /* the trials of a line search */
#define AUTO_SEARCH_SLOPE 0.1       /* the fraction of the first slope that ends one */
#define AUTO_CANAL_PENALTY 300.0    /* the first B */
#define AUTO_SECOND_PASS_TARGET 0.1 /* the fraction of the allowed error that ends the pass */
