/* A speculative contact stands for a whole plane, which a shape that only passes close by an edge
 * would run into. So a pair that moves fast and is due to hit is looked at again, further along its
 * straight path. If it proves to miss, its contacts are taken from where it comes nearest.
 *
 * The gap along that path is convex. The second look is where it would be least if the path just
 * grazed; if it is growing there, the third is where the secant of its slope has its zero. */
#pragma once

#include "kernels/geometry/manifold.h"
#include "kernels/model/constants.h"

/* Round shapes that come head on must hit. Sharp ones may be flush, and pass edge to edge. */
typedef enum CcdShapes { CCD_SPHERE_SWEPT, CCD_CONVEX, CCD_BOXES } CcdShapes;

typedef struct Ccd {
    vec3 travel;   /* of the first shape against the second, in one step */
    real fraction; /* of that travel, at which each lane looks */
    real first_slope;
    mask open; /* lanes that have not settled */
} Ccd;

typedef struct Approach {
    real separation, slope; /* the slope is for a whole step */
} Approach;

/* Of the touch that has the least gap after a further `fraction` of the travel. */
STX_INLINE Approach closest_approach(const Manifold *m, vec3 travel, real margin, scalar fraction) {
    Approach best = {splat(UNBOUNDED), ZERO};
    ROLLED
    for (int k = 0; k < m->count; k++) {
        Approach own = {m->contact[k].separation - margin, dot(m->contact[k].normal, travel)};
        mask closer = m->found[k] & less(mad(own.slope, splat(fraction), own.separation),
                                         mad(best.slope, splat(fraction), best.separation));
        best.separation = sel(closer, own.separation, best.separation);
        best.slope = sel(closer, own.slope, best.slope);
    }
    return best;
}

/* Boxes that close edge to edge have no touch until they overlap, so those look at the step's end.
 */
STX_INLINE mask start_ccd(Ccd *s, const Manifold *m, real margin, CcdShapes outline) {
    Approach due = closest_approach(m, s->travel, margin, 1);
    real squared = dot(s->travel, s->travel);
    mask sideways = less(splat(K(CCD_SLOP * CCD_SLOP)), squared - square(due.slope));
    if (outline == CCD_CONVEX)
        sideways |= less(due.slope, splat(K(-SEAM_TRAVEL)));
    s->open = sideways & less(ZERO, due.separation) & less(due.separation + due.slope, ZERO);
    s->first_slope = due.slope;
    s->fraction = sel(s->open, rmin(K(-2) * due.separation / due.slope, ONE), ZERO);
    mask blind = m->wanted & at_most(splat(UNBOUNDED), due.separation) &
                 less(splat(K(SPECULATIVE_DISTANCE * SPECULATIVE_DISTANCE)), squared);
    if (outline != CCD_BOXES)
        return s->open;
    s->fraction = sel(blind, ONE, s->fraction);
    return s->open | blind;
}

/* After each look. Returns the lanes that need another; a real hit goes back to the start. */
STX_INLINE mask continue_ccd(Ccd *s, const Manifold *m, real margin, int pass, CcdShapes outline) {
    if (pass == 0)
        return start_ccd(s, m, margin, outline);
    Approach now = closest_approach(m, s->travel, margin, 0);
    mask hit = s->open & (less(now.separation, splat(K(-CCD_SLOP))) |
                          at_most(splat(UNBOUNDED), now.separation));
    s->open = pass == 1 ? and_not(s->open, hit) & less(ZERO, now.slope) : no_lanes();
    s->fraction =
        sel(hit, ZERO,
            sel(s->open, s->fraction * s->first_slope / (s->first_slope - now.slope), s->fraction));
    return hit | s->open;
}

/* Takes touches that were found ahead back to the start of the step. */
STX_INLINE void rewind_contacts(const Ccd *s, Manifold *m, real margin, bool first_is_own) {
    vec3 ahead = mul(s->travel, s->fraction);
    ROLLED
    for (int k = 0; k < m->count; k++) {
        ManifoldPoint *contact = &m->contact[k];
        contact->separation = rmax(contact->separation - dot(contact->normal, ahead),
                                   rmin(contact->separation, margin));
        if (first_is_own)
            contact->point = sub(contact->point, ahead);
    }
}
