/* Finds the separation of two convex shapes, and their separating axis.
 *
 * GJK (Gilbert, Johnson and Keerthi, 1988) finds both while the cores are clearly apart. When they
 * are closer, its direction is rounding noise. One shape is then shifted clear along the best axis
 * so far, and GJK gives the next axis. The separation along each axis is at least that along the
 * last, so this descends to a minimum of penetration without the growing polytope of EPA. */
#pragma once

#include "kernels/geometry/convex/closed_forms.h"
#include "kernels/geometry/convex/nearest_faces.h"
#include "kernels/geometry/convex/simplex.h"

/* GJK adds at most this many support points in one query. On curved shapes each digit of its
 * tolerance takes several. */
enum { MAX_GJK_STEPS = BY_PRECISION(32, 64) };

/* The axis of a penetrating pair is refined by at most this many further GJK queries. */
enum { MAX_PENETRATION_STEPS = 5 };

/* Returns the closest points of the two cores, with the first moved by `shift`. The squared
 * distance is UNBOUNDED if they prove to be farther apart than `max_distance`. */
STX_NOINLINE ClosestPoints closest_points(const ConvexShape *a, const ConvexShape *b, vec3 shift,
                                          vec3 guess, real max_distance, real tolerance,
                                          mask lanes) {
    Simplex simplex = {
        {guess, guess, guess}, {guess, guess, guess}, {no_lanes(), no_lanes(), no_lanes()}};
    ClosestPoints best = {guess, a->shape.center, splat(UNBOUNDED), ZERO};
    real lower_bound = splat(-UNBOUNDED);
    ROLLED
    for (int step = 0; step < MAX_GJK_STEPS; step++) {
        if (!any_lane(lanes))
            break;
        vec3 direction = best.difference, on_a = core_support(a, neg(direction), lanes);
        vec3 difference = add(sub(on_a, core_support(b, direction, lanes)), shift);
        real separation = dot(difference, normalized(direction));
        lower_bound = sel(lanes, rmax(lower_bound, separation), lower_bound);
        lanes &= at_most(lower_bound, max_distance) &
                 at_most(tolerance, square_root(best.squared_distance) - lower_bound);
        if (!any_lane(lanes))
            break;
        lanes = grow_simplex(&simplex, difference, on_a, &best, lanes);
        lanes &= less(square(tolerance), best.squared_distance);
    }
    store_if(&best.squared_distance, less(max_distance, lower_bound), splat(UNBOUNDED));
    best.lower_bound = lower_bound;
    return best;
}

STX_INLINE real core_separation(const ConvexShape *a, const ConvexShape *b, vec3 direction,
                                mask lanes) {
    return dot(sub(core_support(a, neg(direction), lanes), core_support(b, direction, lanes)),
               direction);
}

/* A shorter candidate axis is degenerate, and is skipped. */
#define MIN_AXIS_LENGTH_SQUARED 0.99 /* of a unit vector */

/* Returns the best of a few likely axes, for cores that touch or overlap at `near`. At an edge the
 * nearest face need not give the least penetration, so the next faces are tried while some
 * remains. */
STX_NOINLINE ManifoldPoint initial_axis(const ConvexShape *a, const ConvexShape *b,
                                        const ClosestPoints *near, real tolerance, mask lanes) {
    NearestFaces of_a = nearest_faces(a, near->on_a, lanes),
                 of_b = nearest_faces(b, near->on_a, lanes);
    vec3 axes[] = {of_b.normal[0],
                   neg(of_a.normal[0]),
                   normalized(near->difference),
                   normalized(sub(a->shape.center, b->shape.center)),
                   of_b.normal[1],
                   neg(of_a.normal[1]),
                   of_b.normal[2],
                   neg(of_a.normal[2])};
    ManifoldPoint best = {near->on_a, axes[0], splat(-UNBOUNDED)};
    ROLLED
    for (int k = 0; k < 8; k++) {
        if (k >= 4)
            lanes &= less(best.separation, -tolerance);
        mask tries = lanes & less(splat(K(MIN_AXIS_LENGTH_SQUARED)), dot(axes[k], axes[k]));
        if (!any_lane(tries))
            continue;
        real separation = core_separation(a, b, axes[k], tries);
        mask better = tries & less(best.separation, separation);
        best.separation = sel(better, separation, best.separation);
        best.normal = sel3(better, axes[k], best.normal);
    }
    return best;
}

/* Cores that are too close for GJK are shifted until they are this far apart. */
#define GJK_CLEARANCE 0.02 /* of the smaller shape's size */

/* GJK finds a distance to this accuracy. */
#define GJK_TOLERANCE BY_PRECISION(2e-6, 1e-12) /* of the smaller shape's size */

/* The refinement of an axis ends once a query turns it by less than this. */
#define MIN_AXIS_CHANGE_SQUARED BY_PRECISION(1e-6, 1e-12) /* rad^2 */

/* Turns the axis of a contact between the cores towards that of their least penetration. */
STX_INLINE void refine_axis(const ConvexShape *a, const ConvexShape *b, ManifoldPoint *contact,
                            real clearance, real tolerance, mask lanes) {
    ROLLED
    for (int step = 0; step < MAX_PENETRATION_STEPS; step++) {
        if (!any_lane(lanes))
            break;
        vec3 last = contact->normal, shift = mul(last, clearance - contact->separation);
        ClosestPoints near = closest_points(a, b, shift, last, splat(UNBOUNDED), tolerance, lanes);
        lanes &= at_most(square(clearance / 2), near.squared_distance);
        vec3 normal = normalized(near.difference), change = sub(last, normal);
        ManifoldPoint next = {near.on_a, normal, dot(sub(near.difference, shift), normal)};
        store_words_if(contact, lanes, &next, WORDS(ManifoldPoint));
        lanes &= at_most(splat(K(MIN_AXIS_CHANGE_SQUARED)), dot(change, change));
    }
}

/* Finds the contact of two cores by GJK. Where they prove to be farther apart than `max_distance`,
 * its separation is only a lower bound, along its normal. */
STX_INLINE ManifoldPoint contact_by_gjk(const ConvexShape *a, const ConvexShape *b, vec3 guess,
                                        real max_distance, real scale, mask lanes) {
    real clearance = K(GJK_CLEARANCE) * scale, tolerance = K(GJK_TOLERANCE) * scale;
    ClosestPoints near = closest_points(a, b, zero3(), guess, max_distance, tolerance, lanes);
    ManifoldPoint contact = {near.on_a, normalized(near.difference),
                             square_root(near.squared_distance)};
    mask is_close = lanes & less(contact.separation, clearance / 4);
    if (any_lane(is_close)) {
        ManifoldPoint first = initial_axis(a, b, &near, tolerance, is_close);
        store_words_if(&contact, is_close, &first, WORDS(ManifoldPoint));
        refine_axis(a, b, &contact, clearance, tolerance, is_close);
    }
    store_if(&contact.separation, less(max_distance, near.lower_bound), near.lower_bound);
    return contact;
}

/* Returns the contact along the separating axis, with a separation of UNBOUNDED if that exceeds
 * `max_distance`. `scale` is the smaller shape's size.
 *
 * The `axis` gets a lower bound on the separation of shapes that are so far apart. It leaves out
 * the distance within which GJK is not trusted. */
STX_INLINE ManifoldPoint nearest_contact(const ConvexShape *a, const ConvexShape *b,
                                         real max_distance, real scale, mask lanes,
                                         SeparatingAxis *axis) {
    vec3 guess = best_box_axis(&a->shape, a->type, &b->shape, b->type).direction;
    real radii = core_radius(a) + core_radius(b);
    ManifoldPoint contact = {a->shape.center, guess, ZERO};
    if (!b->is_ridge)
        lanes = try_closed_forms(a, b, guess, &contact, lanes);
    if (any_lane(lanes)) {
        ManifoldPoint found = contact_by_gjk(a, b, guess, max_distance + radii, scale, lanes);
        store_words_if(&contact, lanes, &found, WORDS(ManifoldPoint));
    }
    mask is_apart = less(max_distance + radii, contact.separation);
    contact = sphere_contact(contact.point, core_radius(a), contact.normal,
                             contact.separation - core_radius(b));
    axis->direction = contact.normal;
    axis->separation =
        sel(is_apart, contact.separation - K(GJK_CLEARANCE / 2) * scale, splat(-UNBOUNDED));
    store_if(&contact.separation, is_apart, splat(UNBOUNDED));
    return contact;
}
