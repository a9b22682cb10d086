/* Declares the colliders and ray casts of SDFs, which are too irregular for SIMD and take one world
 * at a time. On the CPU they are a separate object, named by STX_NARROWPHASE, which is shared by
 * the targets that round alike. Structs are passed as arrays of scalars, since their layout depends
 * on the number of lanes. */
#pragma once

#include "kernels/math/lane.h"
#include "kernels/model/plan.h"

#ifdef STX_NARROWPHASE
#define SCALAR_NAME(name) EXPAND_AND_PASTE(STX_NARROWPHASE, name)
#else
#define SCALAR_NAME(name) name
#endif

/* A contact is returned as this many scalars: a ManifoldPoint, and then its feature id. */
enum { SCALAR_CONTACT_WORDS = 8 };

/* Collides two Shapes, of which at least one is an SDF and neither is a height field. In `words`
 * they are followed by the motion of the first relative to the second in one step. Writes their
 * contacts to `found`, and returns the number of them. If the pair `is_shared`, only its first
 * thread gets any. */
STX_EXTERN int SCALAR_NAME(sdf_contacts)(const Plan *plan, const scalar *words, int geom_a,
                                         int geom_b, const int32_t assets[2], scalar max_distance,
                                         bool is_shared, scalar *found);

/* Returns the distance along a ray to an SDF, or UNBOUNDED if the ray misses. `words` holds the
 * ray's start and direction in the geom's frame. */
STX_EXTERN scalar SCALAR_NAME(ray_to_sdf_geom)(const Plan *plan, int geom, const scalar *words);

/* Replaces a point of an SDF's surface by the normal there. Both are in the geom's frame. */
STX_EXTERN void SCALAR_NAME(sdf_normal)(const Plan *plan, int geom, scalar *words);

STX_INLINE void extract_lane(scalar *words, const void *values, int count, int lane) {
    (void)lane; /* A build with one lane does not use `lane`. */
    UNROLLED
    for (int k = 0; k < count; k++)
        words[k] = LANE(((const real *)values)[k], lane);
}
