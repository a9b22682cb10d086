/* Collides spheres and capsules with a box, working in the box's frame. */
#pragma once

#include "kernels/geometry/manifold.h"
#include "kernels/model/constants.h"

/* A sphere whose centre is inside the box is pushed out through the nearest face. */
STX_INLINE ManifoldPoint sphere_on_box(vec3 local, real radius, const Shape *box) {
    vec3 outside = box_offset(local, neg(box->size), box->size),
         height = sub(abs3(local), box->size);
    real distance = norm(outside), highest = rmax(rmax(height.x, height.y), height.z);
    vec3 face = v3(sign_of(local.x), ZERO, ZERO);
    face = sel3(at_most(highest, height.y), v3(ZERO, sign_of(local.y), ZERO), face);
    face = sel3(at_most(highest, height.z), v3(ZERO, ZERO, sign_of(local.z)), face);
    mask out = less(splat(K(1e-9)), distance);
    vec3 normal = sel3(out, mul(outside, ONE / distance), face);
    return sphere_contact(add_product(box->center, box->axes, local), radius,
                          rotate(box->axes, normal), sel(out, distance, highest));
}

STX_INLINE void sphere_box(const Shape *sphere, const Shape *box, Manifold *m) {
    vec3 local = unrotate(box->axes, sub(sphere->center, box->center));
    add_point(m, sphere_on_box(local, sphere->size.x, box), 0);
}

/* Returns the t in [-half, half] at which start + t axis is nearest the box. The slope of the
 * squared distance rises with t, and is linear between the points where the line crosses a face's
 * plane. So bracketing its zero among those points and interpolating is exact. A segment that
 * enters the box gets the middle of its part inside, which round-off does not move. */
STX_INLINE real segment_nearest_box(vec3 start, vec3 axis, real half, vec3 size) {
    Interval bracket = {-half, half}, inside = bracket;
    real low_slope = dot(axis, box_offset(add_scaled(start, axis, -half), neg(size), size));
    real high_slope = dot(axis, box_offset(add_scaled(start, axis, half), neg(size), size));
    ROLLED
    for (int k = 0; k < 6; k++) {
        Interval slab =
            slab_interval(component(start, k / 2), component(axis, k / 2), component(size, k / 2));
        inside = intersect(inside, slab);
        real t = clamp(k & 1 ? slab.high : slab.low, bracket.low, bracket.high);
        real slope = dot(axis, box_offset(add_scaled(start, axis, t), neg(size), size));
        mask falling = less(slope, ZERO);
        bracket.low = sel(falling, t, bracket.low);
        low_slope = sel(falling, slope, low_slope);
        bracket.high = sel(falling, bracket.high, t);
        high_slope = sel(falling, high_slope, slope);
    }
    real fraction = sel(less(low_slope, high_slope),
                        clamp(low_slope / (low_slope - high_slope), ZERO, ONE), splat(K(0.5)));
    return sel(at_most(inside.low, inside.high), (inside.low + inside.high) / 2,
               mad(fraction, bracket.high - bracket.low, bracket.low));
}

/* An edge that is nearer than this to parallel with the capsule gives no reliable axis. */
#define MIN_CAPSULE_EDGE_SINE_SQUARED 1e-4 /* squared sine of about 0.6 degrees */

/* Returns the contact of least penetration, by the separating axis test, for a capsule whose axis
 * runs through the box. */
STX_INLINE ManifoldPoint least_penetration(const Shape *capsule, const Shape *box, vec3 point) {
    ManifoldPoint best = {point, box->axes.z, splat(-UNBOUNDED)};
    ROLLED
    for (int k = 0; k < 6; k++) {
        vec3 axis = k % 3 == 0 ? box->axes.x : k % 3 == 1 ? box->axes.y : box->axes.z;
        if (k >= 3)
            axis = cross(axis, capsule->axes.z);
        mask usable = less(splat(K(MIN_CAPSULE_EDGE_SINE_SQUARED)), dot(axis, axis));
        axis = normalized(axis);
        real apart = dot(sub(capsule->center, box->center), axis);
        real separation =
            rabs(apart) - box_extent(box, axis) - shape_extent(GEOM_CAPSULE, capsule, axis);
        mask better = usable & less(mad(splat(K(RELATIVE_SLOP)), capsule->size.x, best.separation),
                                    separation);
        best.separation = sel(better, separation, best.separation);
        best.normal = sel3(better, mul(axis, sign_of(apart)), best.normal);
    }
    return best;
}

/* At this penetration the capsule's axis counts as having entered the box. */
#define PIERCING_DEPTH 0.999 /* of the capsule's radius */

/* The nearest face or edge extends along each box axis that is less aligned with the normal than
 * this. */
#define SIDEWAYS_COSINE 0.3 /* cosine of about 73 degrees */

/* The capsule gets a point at each end of the part of its axis that lies over the nearest face or
 * edge. Its nearest point is kept only if it is clearly nearer than those two. */
STX_INLINE void capsule_box(const Shape *capsule, const Shape *box, Manifold *m) {
    vec3 start = unrotate(box->axes, sub(capsule->center, box->center));
    vec3 axis = unrotate(box->axes, capsule->axes.z);
    real radius = capsule->size.x, half = capsule->size.y;
    real t = segment_nearest_box(start, axis, half, box->size);
    ManifoldPoint nearest = sphere_on_box(add_scaled(start, axis, t), radius, box);
    mask pierces = m->wanted & at_most(nearest.separation, K(-PIERCING_DEPTH) * radius);
    mask near = and_not(within_max_distance(m, nearest.separation), pierces);
    if (any_lane(pierces))
        add_point_if(m, pierces, least_penetration(capsule, box, along_axis(capsule, t)), ZERO);
    if (any_lane(near | pierces)) {
        ManifoldPoint inner = sphere_on_box(start, K(INNER_SPHERE_FRACTION) * radius, box);
        add_point_if(
            m, (near | pierces) & less(inner.separation + K(SPECULATIVE_DISTANCE), m->max_distance),
            inner, splat(3));
    }
    if (!any_lane(near))
        return;

    vec3 normal = unrotate(box->axes, nearest.normal);
    Interval over = {-half, half};
    ROLLED
    for (int k = 0; k < 3; k++) {
        Interval cut = intersect(
            over, slab_interval(component(start, k), component(axis, k), component(box->size, k)));
        mask sideways = within(component(normal, k), K(SIDEWAYS_COSINE)) & less(cut.low, cut.high);
        over.low = sel(sideways, cut.low, over.low);
        over.high = sel(sideways, cut.high, over.high);
    }
    real end_separation = splat(UNBOUNDED);
    ROLLED
    for (int end = 0; end < 2; end++) {
        ManifoldPoint contact =
            sphere_on_box(add_scaled(start, axis, end ? over.high : over.low), radius, box);
        mask agrees = near & less(ZERO, dot(contact.normal, nearest.normal));
        add_point_if(m, agrees, contact, splat((scalar)(1 + end)));
        end_separation = sel(agrees, rmin(end_separation, contact.separation), end_separation);
    }
    add_point_if(
        m, near & less(mad(splat(K(RELATIVE_SLOP)), radius, nearest.separation), end_separation),
        nearest, ZERO);
}
