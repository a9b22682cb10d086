/* The colliders and rays that are too irregular for vectors, and take one world at a time. On the
 * CPU they are an object of their own, STX_NARROWPHASE, which the targets that round alike share.
 */
#pragma once

#include "kernels/math/lane.h"
#include "kernels/model/plan.h"

#ifdef STX_NARROWPHASE
#define SCALAR_NAME(name) EXPAND_AND_PASTE(STX_NARROWPHASE, name)
#else
#define SCALAR_NAME(name) name
#endif

/* A touch, and its feature. */
enum { FOUND_WORDS = 8 };

/* Takes two Shapes, of which only the second can be a plane or a height field. Returns a count. */
STX_EXTERN int SCALAR_NAME(convex_contacts)(const Plan *plan, const scalar *shapes, int geom_a,
                                            int geom_b, scalar max_distance, scalar *found);

/* The same where either is an sdf, and neither a height field. After the Shapes comes
 * how far the first goes against the second in a step. */
STX_EXTERN int SCALAR_NAME(sdf_contacts)(const Plan *plan, const scalar *words, int geom_a,
                                         int geom_b, scalar max_distance, scalar *found);

/* Takes a start, a direction and the size of a mesh, sdf or height field, in its frame. UNBOUNDED
 * if the ray misses. */
STX_EXTERN scalar SCALAR_NAME(ray_to_asset)(const Plan *plan, int geom, const scalar *words);
