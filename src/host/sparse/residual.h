/* Measures how far a problem's lambda is from a solution. Each measure is infinite where a velocity
 * is not finite. */
#pragma once

#include "host/sparse/problem.h"

/* Returns max |g (lambda - T(lambda - u / g))| in m/s, with the u of lambda alone, which it leaves
 * in the problem. */
double problem_residual(Problem *problem, bool convex);

/* BackwardError holds the largest error over the constraints, in m/s and as a multiple of what is
 * allowed. */
typedef struct BackwardError {
    double error, scaled;
} BackwardError;

/* Returns the factor on a constraint's error: the weight that its `impulse` carries, as a multiple
 * of its own links', from 1 up to `max_in_series`. */
double series_factor(const Problem *problem, const Constraint *constraint, const double *impulse);

void note_side_error(BackwardError *worst, const ConstraintSide *side, double error,
                     double tolerance);

/* Returns the error of the problem's v and lambda together. With n a constraint's largest
 * `sharing`, that is |n g (lambda - T(lambda - u / n g))| at the u of v, plus |J (v - the v of
 * lambda)|, times series_factor(). */
BackwardError applied_error(Problem *problem, double tolerance);

/* Returns the norm of FCLIB's natural map, |lambda - P(lambda - u~)|, at the u that
 * problem_residual() left. P is the nearest point, and for Coulomb's law u~ has mu |u_t| added to
 * each normal. */
double natural_map_norm(const Problem *problem, bool convex);
