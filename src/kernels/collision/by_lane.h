/* The way to the work that is too irregular for vectors. A vector build links against a second
 * build of hollow/entry.h, with one world to a `real`, and structs cross as plain words. */
#pragma once

#include "kernels/collision/manifold.h"
#include "kernels/collision/one_world.h"
#include "kernels/pack.h"

#if LANES == 1
#include "kernels/collision/hollow/entry.h"
#endif

FN void extract_lane(scalar *words, const void *values, int count, int lane) {
    (void)lane; /* with one lane */
    UNROLLED
    for (int k = 0; k < count; k++)
        words[k] = LANE(((const real *)values)[k], lane);
}

FN void collide_lane(const Plan *plan, const Shape *a, int geom_a, const Shape *b, int geom_b,
                     int lane, Manifold *m) {
    scalar shapes[2 * WORDS(Shape)], found[GENERAL_CONTACTS * FOUND_WORDS];
    extract_lane(shapes, a, WORDS(Shape), lane);
    extract_lane(shapes + WORDS(Shape), b, WORDS(Shape), lane);
    int count =
        ONE_WORLD(general_touches)(plan, shapes, geom_a, geom_b, LANE(m->reach, lane), found);
    ROLLED
    for (int k = 0; k < count; k++) {
        if (k == m->count) {
            Touch nothing = {zero3(), zero3(), ZERO};
            m->touch[k] = nothing;
            m->feature[k] = ZERO;
            m->found[m->count++] = no_lanes();
        }
        UNROLLED
        for (int word = 0; word < WORDS(Touch); word++)
            LANE(((real *)&m->touch[k])[word], lane) = found[k * FOUND_WORDS + word];
        LANE(m->feature[k], lane) = found[k * FOUND_WORDS + WORDS(Touch)];
        m->found[k] |= lanes_mask(1U << lane);
    }
}
