/* This function computes convex hulls with Qhull. */
#pragma once

#include "host/model/objects.h"
#include "host/support/arena.h"

/* Computes a hull, in which faces that are coplanar up to round-off become one polygon.
 * `max_vertices` is NONE for no limit. Returns false if the points have no extent, or if `arena` is
 * exhausted. */
bool convex_hull(const vec3 *points, int count, int max_vertices, Arena *arena, ConvexHull *hull);
