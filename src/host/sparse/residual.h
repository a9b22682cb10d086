/* How far a problem's lambda is from a solution. Both measures rebuild v and u from lambda alone,
 * and are infinite where that is not finite. */
#pragma once

#include "host/sparse/problem.h"

/* max |g (lambda - T(lambda - u / g))|, in m/s. It leaves u in the problem. */
double problem_residual(Problem *problem, bool convex);

/* The same, less each constraint's slack. */
double residual_beyond_slack(Problem *problem, bool convex);

/* FCLIB's natural map, |lambda - P(lambda - u~)|, at the u that the residual left. P is the nearest
 * point, and for Coulomb's law u~ has mu |u_t| added to each normal. */
double natural_map_norm(const Problem *problem, bool convex);
