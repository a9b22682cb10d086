/* The functions of convex/entry.h and hollow/entry.h, under names that tell one build of them from
 * another. */
#pragma once

#include "kernels/math/lane.h"
#include "kernels/model/plan.h"

#ifdef STX_TARGET
#define PASTE(first, second) first##_##second
#define EXPAND_AND_PASTE(first, second) PASTE(first, second)
#define ONE_WORLD(feature_id) EXPAND_AND_PASTE(STX_TARGET, feature_id)
#define ONE_WORLD_ENTRY
#else
#define ONE_WORLD(feature_id) feature_id
#define ONE_WORLD_ENTRY STX_NOINLINE
#endif

/* A touch, and its feature. */
enum { FOUND_WORDS = 8 };

/* Takes two Shapes, of which only the second can be a plane or a height field. Returns a count. */
ONE_WORLD_ENTRY int ONE_WORLD(convex_contacts)(const Plan *plan, const scalar *shapes, int geom_a,
                                               int geom_b, scalar max_distance, scalar *found);

/* The same where either is an sdf, and neither a height field. After the Shapes comes
 * how far the first goes against the second in a step. */
ONE_WORLD_ENTRY int ONE_WORLD(sdf_contacts)(const Plan *plan, const scalar *words, int geom_a,
                                              int geom_b, scalar max_distance, scalar *found);

/* Takes a start, a direction and the size of a mesh, sdf or height field, in its frame. UNBOUNDED
 * if the ray misses. */
ONE_WORLD_ENTRY scalar ONE_WORLD(ray_to_asset)(const Plan *plan, int geom, const scalar *words);
