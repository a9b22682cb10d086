/* Differentiates a contact that continuous collision detection found further along its path; see
 * geometry/ccd.h. The first geom had then advanced by the fraction f of its travel T. Usually
 *
 *     f = -2 d / (n . T)
 *
 * for the point of the manifold that would penetrate most. The manifold at the start of the path is
 * gone, so the one that was kept stands in for it. Any other f is held fixed. */
#pragma once

#include "kernels/adjoint/contact_motion.h"
#include "kernels/collision/shape_pairs.h"

/* On a flatter path than this f jumps from 0 to 1 within round-off, and has no useful slope. */
#define MIN_APPROACH_SINE 0.01 /* sine of about 0.6 degrees */

/* Returns a contact's two links. Unlike those of its constraint, they include a mocap body. */
STX_INLINE const int *touching_links(const Pack *p, const BodyConstraint *c) {
    return p->plan->groups[c->group].link;
}

/* Returns the point of a contact's manifold whose separation is least after some travel. */
STX_INLINE ManifoldPoint leading_point(const Adjoint *a, const BodyConstraint *c, int pair,
                                       vec3 travel) {
    ManifoldPoint best = {c->data.point[0], c->data.normal, c->data.separation};
    real other = ZERO;
    FOR_LANES(lane, c->lanes) {
        LANE(other, lane) = (scalar)c->other[lane];
    }
    for (int position = 0; position < (int)LANE(*a->record.constraint_count, 0); position++) {
        const RecordedConstraint *own = &a->record.constraints[position];
        if ((int)LANE(own->group, 0) != c->group || (int)LANE(own->kind, 0) != (int)c->kind)
            continue;
        ManifoldPoint point = {own->data.point[0], own->data.normal, own->data.separation};
        mask leads = less(ZERO, own->is_present) & are_equal(own->pair, splat((scalar)pair)) &
                     are_equal(own->other, other) &
                     less(add_dot(point.separation, point.normal, travel),
                          add_dot(best.separation, best.normal, travel));
        store_words_if(&best, leads, &point, WORDS(ManifoldPoint));
    }
    return best;
}

/* Sets a contact's CcdMotion, in the lanes that have one pair. */
STX_NOINLINE void linearize_ccd(const Adjoint *a, const BodyConstraint *c, int index, mask lanes,
                                CcdMotion *result) {
    const Pack *p = a->p;
    const Pair *pair = &p->plan->pairs[index];
    const int *links = touching_links(p, c);
    FrameState own = geom_frame(p, pair->geom), other = geom_frame(p, pair->other.geom);
    vec3 shift = sub(other.origin, own.origin);
    CcdMotion ccd;
    ccd.fraction = c->data.ccd_fraction;
    ccd.points[0] = own.pose.position;
    ccd.points[1] = add(other.pose.position, shift);
    find_travel_points(p, pair, links[1] != NONE, shift, ccd.points);
    ccd.travel = mul(relative_velocity(p, links, ccd.points), splat(p->timestep));
    ManifoldPoint leading = leading_point(a, c, index, ccd.travel);
    real slope = dot(leading.normal, ccd.travel),
         gap = leading.separation - PARAM(p, PairParams, index, margin);
    mask is_usual = less(ccd.fraction, ONE) &
                    less(slope, K(-MIN_APPROACH_SINE) * norm(ccd.travel)) &
                    less(rabs(mad(ccd.fraction, slope, 2 * gap)), gap);
    ccd.by_gap = sel(is_usual, -2 / slope, ZERO);
    ccd.leading = force_at(sub(leading.point, c->data.point[0]), leading.normal);
    store_words_if(result, lanes, &ccd, WORDS(CcdMotion));
}

/* Works as contact_motion_adjoint(), and adds the cotangent of the travel to the links' velocities.
 */
STX_NOINLINE vec6 ccd_adjoint(const Adjoint *a, int index, ManifoldPoint of) {
    const BodyConstraint *c = constraint_at(a->p, index);
    const ContactMotion *motion = &a->constraints[index].motion;
    const CcdMotion *ccd = &a->constraints[index].ccd;
    vec3 normal = c->data.normal;
    of.normal = add_scaled(of.normal, ccd->travel, -of.separation * ccd->fraction);
    vec6 of_relative = contact_motion_adjoint(motion, normal, &of);
    vec3 of_advance = sub(of_relative.v, add_scaled(of.point, normal, of.separation));
    real of_gap = dot(of_advance, ccd->travel) * ccd->by_gap,
         of_slope = K(0.5) * ccd->fraction * of_gap;
    ManifoldPoint of_leading = {zero3(), mul(ccd->travel, of_slope), ZERO};
    of_relative = add6(add_scaled6(of_relative, ccd->leading, of_gap),
                       contact_motion_adjoint(motion, normal, &of_leading));
    vec3 of_velocity = mul(add_scaled(mul(of_advance, ccd->fraction), ccd->leading.v, of_slope),
                           splat(a->p->timestep));
    for (int side = 0; side < 2 && c->link[side] != NONE; side++)
        add_to6(&a->links[c->link[side]].of.velocity,
                force_at(ccd->points[side], on_side(of_velocity, side)));
    return of_relative;
}
