/* Measures how far a problem's lambda is from a solution. Both measures use the v and u of lambda
 * alone, and are infinite where those are not finite. */
#pragma once

#include "host/sparse/problem.h"

/* Returns max |g (lambda - T(lambda - u / g))| in m/s, and leaves u in the problem. */
double problem_residual(Problem *problem, bool convex);

/* Returns the same, with each constraint's relative tolerance subtracted from its term. */
double relative_residual(Problem *problem, bool convex);

/* Returns the norm of FCLIB's natural map, |lambda - P(lambda - u~)|, at the u that
 * problem_residual() left. P is the nearest point, and for Coulomb's law u~ has mu |u_t| added to
 * each normal. */
double natural_map_norm(const Problem *problem, bool convex);
