/* Continuous collision detection removes ghost collisions. A speculative contact acts as an
 * infinite plane, which would stop a shape that only passes close by an edge. So a fast pair that
 * is predicted to hit is collided again, further along its straight path. If the pair proves to
 * miss, its contacts are taken from the closest approach.
 *
 * The separation is a convex function of the position along the path. The second pass samples it
 * where its minimum would be if the path just grazed. If the separation is growing there, the third
 * pass samples it at the secant estimate of the zero of its slope. */
#pragma once

#include "kernels/geometry/manifold.h"
#include "kernels/model/constants.h"

/* Spheres and capsules that approach head on must hit. Other convex shapes may be flush, and pass
 * edge to edge. */
typedef enum CcdShapes { CCD_SPHERE_SWEPT, CCD_CONVEX, CCD_BOXES } CcdShapes;

typedef struct Ccd {
    vec3 travel;   /* motion of the first shape relative to the second in one step */
    real fraction; /* the fraction of the travel at which each lane samples */
    real first_slope;
    real slop;      /* a path that penetrates less than this is a miss */
    mask searching; /* lanes whose search has not finished */
} Ccd;

typedef struct Approach {
    real separation, slope; /* the slope is the change of separation over a whole step */
} Approach;

/* Returns the approach of the point whose predicted separation is least after a further `fraction`
 * of the travel. */
STX_INLINE Approach closest_approach(const Manifold *m, vec3 travel, real margin, scalar fraction) {
    Approach best = {splat(UNBOUNDED), ZERO};
    ROLLED
    for (int k = 0; k < m->count; k++) {
        Approach approach = {m->contact[k].separation - margin, dot(m->contact[k].normal, travel)};
        mask closer = m->found[k] & less(mad(approach.slope, splat(fraction), approach.separation),
                                         mad(best.slope, splat(fraction), best.separation));
        best.separation = sel(closer, approach.separation, best.separation);
        best.slope = sel(closer, approach.slope, best.slope);
    }
    return best;
}

/* Returns the lanes that need a second pass. Boxes that approach edge to edge have no manifold
 * point until they overlap, so they are sampled at the end of the step. */
STX_INLINE mask start_ccd(Ccd *ccd, const Manifold *m, real margin, CcdShapes shapes) {
    Approach predicted = closest_approach(m, ccd->travel, margin, 1);
    real squared = dot(ccd->travel, ccd->travel);
    mask sideways = less(splat(K(CCD_SLOP * CCD_SLOP)), squared - square(predicted.slope));
    if (shapes == CCD_CONVEX)
        sideways |= less(predicted.slope, splat(K(-SEAM_TRAVEL)));
    ccd->searching = sideways & less(ZERO, predicted.separation) &
                     less(predicted.separation + predicted.slope, ZERO);
    ccd->first_slope = predicted.slope;
    ccd->fraction =
        sel(ccd->searching, rmin(K(-2) * predicted.separation / predicted.slope, ONE), ZERO);
    mask has_no_point = m->wanted & at_most(splat(UNBOUNDED), predicted.separation) &
                        less(splat(K(SPECULATIVE_DISTANCE * SPECULATIVE_DISTANCE)), squared);
    if (shapes != CCD_BOXES)
        return ccd->searching;
    ccd->fraction = sel(has_no_point, ONE, ccd->fraction);
    return ccd->searching | has_no_point;
}

/* Two spheres whose centres are `apart` have their closest approach in closed form. */
STX_INLINE void sample_at_closest(Ccd *ccd, vec3 apart) {
    real closest = -dot(apart, ccd->travel) / dot(ccd->travel, ccd->travel);
    ccd->fraction = sel(ccd->searching, clamp(closest, ZERO, ONE), ZERO);
}

/* Updates the search after a pass of the collider, and returns the lanes that need another pass. A
 * lane with a real hit goes back to the start of the path. */
STX_INLINE mask continue_ccd(Ccd *ccd, const Manifold *m, real margin, int pass, CcdShapes shapes) {
    if (pass == 0)
        return start_ccd(ccd, m, margin, shapes);
    Approach now = closest_approach(m, ccd->travel, margin, 0);
    mask hit = ccd->searching &
               (less(now.separation, -ccd->slop) | at_most(splat(UNBOUNDED), now.separation));
    ccd->searching = pass == 1 ? and_not(ccd->searching, hit) & less(ZERO, now.slope) : no_lanes();
    ccd->fraction =
        sel(hit, ZERO,
            sel(ccd->searching, ccd->fraction * ccd->first_slope / (ccd->first_slope - now.slope),
                ccd->fraction));
    return hit | ccd->searching;
}

/* Moves contacts that were found further along the path back to the start of the step. */
STX_INLINE void rewind_contacts(const Ccd *ccd, Manifold *m, real margin, bool first_is_own) {
    vec3 advance = mul(ccd->travel, ccd->fraction);
    ROLLED
    for (int k = 0; k < m->count; k++) {
        ManifoldPoint *contact = &m->contact[k];
        contact->separation = rmax(contact->separation - dot(contact->normal, advance),
                                   rmin(contact->separation, margin));
        if (first_is_own)
            contact->point = sub(contact->point, advance);
    }
}
