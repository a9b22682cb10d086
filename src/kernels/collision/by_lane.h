/* Calls the scalar narrow phase for one lane of a pack. Structs are passed as arrays of scalars,
 * since their layout depends on the number of lanes. */
#pragma once

#include "kernels/collision/scalar_narrowphase.h"
#include "kernels/data/pack.h"
#include "kernels/geometry/manifold.h"

#ifndef STX_NARROWPHASE
#include "kernels/collision/scalar_entries.h"
#endif

STX_INLINE void extract_lane(scalar *words, const void *values, int count, int lane) {
    (void)lane; /* A build with one lane does not use `lane`. */
    UNROLLED
    for (int k = 0; k < count; k++)
        words[k] = LANE(((const real *)values)[k], lane);
}

STX_INLINE void collide_lane(const Plan *plan, const Shape *a, int geom_a, const Shape *b,
                             int geom_b, int lane, Manifold *m) {
    scalar shapes[2 * WORDS(Shape)], found[MAX_CONVEX_CONTACTS * SCALAR_CONTACT_WORDS];
    extract_lane(shapes, a, WORDS(Shape), lane);
    extract_lane(shapes + WORDS(Shape), b, WORDS(Shape), lane);
    int count = SCALAR_NAME(convex_contacts)(plan, shapes, geom_a, geom_b,
                                             LANE(m->max_distance, lane), found);
    STX_ASSERT(count <= MAX_CONVEX_CONTACTS);
    ROLLED
    for (int k = 0; k < count; k++) {
        if (k == m->count) {
            ManifoldPoint empty = {zero3(), zero3(), ZERO};
            m->contact[k] = empty;
            m->feature_id[k] = ZERO;
            m->found[m->count++] = no_lanes();
        }
        UNROLLED
        for (int word = 0; word < WORDS(ManifoldPoint); word++)
            LANE(((real *)&m->contact[k])[word], lane) = found[k * SCALAR_CONTACT_WORDS + word];
        LANE(m->feature_id[k], lane) = found[k * SCALAR_CONTACT_WORDS + WORDS(ManifoldPoint)];
        m->found[k] |= lanes_mask(1U << lane);
    }
}
