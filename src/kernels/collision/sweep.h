/* A speculative contact stands for a whole plane, which a shape that only passes close by an edge
 * would run into. So a pair that moves fast and is due to hit is looked at again, further along its
 * straight path. If it proves to miss, its contacts are taken from where it comes nearest.
 *
 * The gap along that path is convex. The second look is where it would be least if the path just
 * grazed; if it is growing there, the third is where the secant of its slope has its zero. */
#pragma once

#include "kernels/collision/manifold.h"
#include "kernels/tuning.h"

/* Round shapes that come head on must hit. Sharp ones may be flush, and pass edge to edge. */
typedef enum Outline { OUTLINE_ROUND, OUTLINE_SHARP, OUTLINE_BOXES } Outline;

typedef struct Sweep {
    vec3 travel; /* of the first shape against the second, in one step */
    real share;  /* of that travel, at which each lane looks */
    real first_slope;
    mask open; /* lanes that have not settled */
} Sweep;

typedef struct Approach {
    real gap, slope; /* the slope is for a whole step */
} Approach;

/* Of the touch that has the least gap after a further `share` of the travel. */
FN Approach closest_approach(const Manifold *m, vec3 travel, real margin, scalar share) {
    Approach best = {splat(UNBOUNDED), ZERO};
    ROLLED
    for (int k = 0; k < m->count; k++) {
        Approach own = {m->touch[k].gap - margin, dot(m->touch[k].normal, travel)};
        mask closer = m->found[k] & less(mad(own.slope, splat(share), own.gap),
                                         mad(best.slope, splat(share), best.gap));
        best.gap = sel(closer, own.gap, best.gap);
        best.slope = sel(closer, own.slope, best.slope);
    }
    return best;
}

/* Boxes that close edge to edge have no touch until they overlap, so those look at the step's end.
 */
FN mask start_sweep(Sweep *s, const Manifold *m, real margin, Outline outline) {
    Approach due = closest_approach(m, s->travel, margin, 1);
    real squared = dot(s->travel, s->travel);
    mask sideways = less(splat(K(SWEEP_SLACK * SWEEP_SLACK)), squared - square(due.slope));
    if (outline == OUTLINE_SHARP)
        sideways |= less(due.slope, splat(K(-SEAM_TRAVEL)));
    s->open = sideways & less(ZERO, due.gap) & less(due.gap + due.slope, ZERO);
    s->first_slope = due.slope;
    s->share = sel(s->open, rmin(K(-2) * due.gap / due.slope, ONE), ZERO);
    mask blind = m->wanted & at_most(splat(UNBOUNDED), due.gap) &
                 less(splat(K(CONTACT_SKIN * CONTACT_SKIN)), squared);
    if (outline != OUTLINE_BOXES)
        return s->open;
    s->share = sel(blind, ONE, s->share);
    return s->open | blind;
}

/* After each look. Returns the lanes that need another; a real hit goes back to the start. */
FN mask continue_sweep(Sweep *s, const Manifold *m, real margin, int look, Outline outline) {
    if (look == 0)
        return start_sweep(s, m, margin, outline);
    Approach now = closest_approach(m, s->travel, margin, 0);
    mask hit =
        s->open & (less(now.gap, splat(K(-SWEEP_SLACK))) | at_most(splat(UNBOUNDED), now.gap));
    s->open = look == 1 ? except(s->open, hit) & less(ZERO, now.slope) : no_lanes();
    s->share =
        sel(hit, ZERO,
            sel(s->open, s->share * s->first_slope / (s->first_slope - now.slope), s->share));
    return hit | s->open;
}

/* Takes touches that were found ahead back to the start of the step. */
FN void rewind_touches(const Sweep *s, Manifold *m, real margin, bool first_is_own) {
    vec3 ahead = mul(s->travel, s->share);
    ROLLED
    for (int k = 0; k < m->count; k++) {
        Touch *touch = &m->touch[k];
        touch->gap = rmax(touch->gap - dot(touch->normal, ahead), rmin(touch->gap, margin));
        if (first_is_own)
            touch->point = sub(touch->point, ahead);
    }
}
