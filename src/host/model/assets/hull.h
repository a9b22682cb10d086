/* Convex hulls, by Qhull. */
#pragma once

#include "host/model/objects.h"
#include "host/support/arena.h"

/* Faces that are flat but for rounding become one polygon. `most_vertices` is NONE for no limit.
 * False if the points have no extent, or if `arena` is exhausted. */
bool convex_hull(const vec3 *points, int count, int most_vertices, Arena *arena, ConvexHull *hull);
