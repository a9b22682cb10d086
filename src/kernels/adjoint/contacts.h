/* Differentiates the terms of the contacts. A contact's impulse and its m turn with its normal, and
 * act at its point. */
#pragma once

#include "kernels/adjoint/ccd.h"
#include "kernels/adjoint/implicit.h"
#include "kernels/adjoint/stabilization.h"

/* Sets the derivatives of a contact's normal u, in the lanes that have one pair. */
STX_INLINE void linearize_gap(const Adjoint *a, const BodyConstraint *c, int pair, mask lanes,
                              LinearConstraint *own) {
    const Pack *p = a->p;
    const BodyConstraintData *data = &c->data;
    Words softness = PARAM_WORDS(p, PairParams, pair, softness);
    real separation = data->separation - PARAM(p, PairParams, pair, margin), load = contact_load(c);
    if (p->plan->has_softness && is_soft(softness)) {
        SoftResponse response = soft_response(
            p, softness, separation, dot(own->velocity.v, data->normal), data->compliance * load);
        PairEntry entry = {&p->plan->pairs[pair], pair, pair};
        real squared = square(data->friction);
        mask is_pyramidal =
            less(ZERO, PARAM(p, PairParams, pair, is_pyramidal)) &
            less(splat(K(MIN_CONTACT_WEIGHT)), soft_contact_weight(p, entry, data->friction));
        store_if(&own->by_separation, lanes, response.by_error);
        store_if(&own->by_speed, lanes, response.by_speed);
        store_if(&own->by_friction, lanes & is_pyramidal,
                 data->compliance * load * (2 + 4 * squared) / (data->friction * (ONE + squared)));
        return;
    }
    real slope = position_bias_slope(p, separation, data->position_bias,
                                     PARAM(p, PairParams, pair, depenetration_speed));
    mask is_rigid = at_most(PARAM(p, PairParams, pair, compliance), ZERO);
    real fraction =
        any_lane(lanes & is_rigid & less(ZERO, data->compliance)) ? recovery_fraction(p, c) : ONE;
    real share = recovery_slope(separation, speed_beyond_slop(p, data->position_bias, 1), fraction,
                                data->compliance, load);
    store_if(&own->by_separation, lanes, slope * sel(is_rigid, share, ONE));
    store_if(&own->recovering, lanes & is_rigid, data->compliance * load);
}

/* Anisotropic friction has its first direction along the projection of a fixed axis, or of a
 * capsule's. That twists as the normal tilts, or as the capsule turns. */
STX_INLINE void linearize_heading(const Pack *p, const BodyConstraint *c, int index, mask lanes,
                                  LinearConstraint *own) {
    const Pair *pair = &p->plan->pairs[index];
    vec3 normal = c->data.normal;
    vec3 preferred = pair->collider == COLLIDER_capsule_plane
                         ? geom_frame(p, pair->geom).pose.rotation.z
                         : zero3();
    mask is_fixed = lacks_heading(normal, preferred);
    vec3 axis = sel3(is_fixed, tangent_hint(normal), preferred), across = cross(normal, axis);
    across = mul(across, ONE / dot(across, across));
    own->twist_by_tilt = sel3(lanes, mul(across, -dot(axis, normal)), own->twist_by_tilt);
    own->twist_by_link = sel3(and_not(lanes, is_fixed), cross(axis, across), own->twist_by_link);
}

/* Completes a contact's linearisation, while the frames are those that collision detection saw. */
STX_NOINLINE void linearize_contact(const Adjoint *a, const BodyConstraint *c,
                                    LinearConstraint *own) {
    const Pack *p = a->p;
    const int *links = touching_links(p, c);
    mask lanes = lanes_mask(c->lanes) &
                 (less(ZERO, own->gain[CONTACT_SYSTEM].x) | less(ZERO, contact_load(c)));
    own->velocity =
        v6(relative_angular_velocity(p, links), relative_velocity(p, links, c->data.point));
    own->recovering = own->by_separation = own->by_speed = own->by_friction = ZERO;
    own->twist_by_tilt = own->twist_by_link = zero3();
    clear_words(&own->ccd, WORDS(CcdMotion));
    real pairs = ZERO;
    FOR_LANES(lane, c->lanes) {
        LANE(pairs, lane) = (scalar)c->pair[lane];
    }
    for (mask same, left = lanes; any_lane(left);) {
        int pair = take_index(pairs, &left, &same);
        linearize_gap(a, c, pair, same, own);
        if (p->plan->has_anisotropy && c->kind == CONTACT_FRICTIONAL)
            linearize_heading(p, c, pair, same, own);
        same &= less(ZERO, c->data.ccd_fraction);
        if (any_lane(same))
            linearize_ccd(a, c, pair, same, &own->ccd);
    }
    find_contact_motion(p, c, mul(own->ccd.travel, own->ccd.fraction), lanes, &own->motion);
}

/* Adds one lane's cotangents of a contact's coefficients to those of the surface that gave each.
 * Two geoms with the same coefficient get half each. */
STX_INLINE void pair_friction_adjoint(const Adjoint *a, const BodyConstraint *c, int lane,
                                      const FrictionParams *of) {
    const Pack *p = a->p;
    const Pair *pair = &p->plan->pairs[c->pair[lane]];
    int geoms = p->plan->count.geoms;
    int surface[2] = {pair->surface[0],
                      pair->surface[1] == pair->other.geom ? c->other[lane] : pair->surface[1]};
    if (pair->surface[0] == pair->surface[1])
        surface[0] = surface[1];
    scalar of_own[4] = {LANE(of->friction.x, lane), LANE(of->across, lane),
                        LANE(of->friction.y, lane),
                        pair->has_rolling_friction ? LANE(of->friction.z, lane) : 0};
    real *words =
        param_cotangent(a, surface[0] < geoms ? FIELD_geom_friction : FIELD_pair_friction);
    for (int k = 0; words && k < 4; k++) {
        if (surface[0] >= geoms) {
            LANE(words[5 * (surface[0] - geoms) + k], lane) += of_own[k];
            continue;
        }
        int word = k ? k - 1 : 0;
        scalar first = lane_word_at(ENTRY_WORDS(p, FrictionParams, surface[0]), word, lane),
               second = lane_word_at(ENTRY_WORDS(p, FrictionParams, surface[1]), word, lane);
        scalar share = K(first > second ? 1 : first < second ? 0 : 0.5);
        LANE(words[3 * surface[0] + word], lane) += share * of_own[k];
        LANE(words[3 * surface[1] + word], lane) += (1 - share) * of_own[k];
    }
}

/* `z` is the relative motion under z, and `velocity` that at the end of the step. */
STX_NOINLINE void friction_adjoint(const Adjoint *a, int index, vec6 z, vec3 velocity) {
    const Pack *p = a->p;
    const BodyConstraint *c = constraint_at(p, index);
    const LinearConstraint *own = &a->constraints[index];
    real load = contact_load(c);
    vec3 slip = mul(own->axes.y, own->saturation.y * load);
    FrictionParams of = {v3(dot(slip, z.v), ZERO, ZERO), ZERO};
    if (p->plan->has_anisotropy) { /* A coefficient scales its own row of the impulse and of u. */
        mat3 scaled = constraint_axes(p, c), axes = friction_axes(&c->data);
        real inverse = reciprocal_of_positive(largest_friction(p, c));
        vec3 parts =
            sub(times(parts_along(scaled, slip), unrotate(axes, z.v)),
                mul(times(parts_along(scaled, multiplier_of(a, index)), unrotate(axes, velocity)),
                    inverse));
        of.friction.x = parts.y;
        of.across = parts.z;
    }
    of.friction.x -= a->multipliers[2 * (ptrdiff_t)index].x * own->by_friction;
    if (torsion_of(p, index)) {
        of.friction.y = load * own[1].saturation.x * dot(own[1].axes.x, z.w);
        of.friction.z = load * own[1].saturation.y * dot(own[1].axes.y, z.w);
    }
    FOR_LANES(lane, c->lanes) {
        pair_friction_adjoint(a, c, lane, &of);
    }
}

/* Differentiates a contact, together with its torsional constraint. Each vec6 is at its point. */
STX_NOINLINE void contact_adjoint(const Adjoint *a, int index) {
    const Pack *p = a->p;
    const BodyConstraint *c = constraint_at(p, index), *torsion = torsion_of(p, index);
    const LinearConstraint *own = &a->constraints[index];
    vec3 normal = c->data.normal;
    real pressing = a->multipliers[2 * (ptrdiff_t)index].x;
    vec6 impulse = v6(torsion ? torsion->impulse : zero3(), from_rows(c, c->impulse));
    vec6 of_change =
        v6(torsion ? neg(multiplier_of(a, index + 1)) : zero3(), neg(multiplier_of(a, index)));
    real of_speed = -pressing * own->by_speed;
    if (any_lane(less(ZERO, own->recovering)))
        of_speed -= recovery_impulse_adjoint(a, c->link[0], -dot(own->velocity.v, normal),
                                             pressing * own->recovering, true);
    vec6 of_velocity = v6(of_change.w, add_scaled(of_change.v, normal, of_speed));
    vec6 z = relative_z(a, c), change = sub6(motion_at(c, 0, a->start[c->link[0]].change),
                                             motion_at(c, 1, a->start[c->link[1]].change));
    /* These three products change as the point moves, and as the rows turn about it. */
    vec6 of_frame = mul6(add_force_cross(add_force_cross(add_force_cross(zero6(), z, impulse),
                                                         own->velocity, of_velocity),
                                         change, of_change),
                         -ONE);
    real of_twist = dot(of_frame.w, normal);
    vec3 of_normal = add_scaled(cross(of_frame.w, normal), own->twist_by_tilt, of_twist);
    ManifoldPoint of_contact = {of_frame.v, of_normal, -pressing * own->by_separation};
    vec6 of_relative = any_lane(less(ZERO, own->ccd.fraction))
                           ? ccd_adjoint(a, index, of_contact)
                           : contact_motion_adjoint(&own->motion, normal, &of_contact);
    vec6 of_pose[2] = {v6(add_scaled(of_relative.w, own->twist_by_link, of_twist), of_relative.v),
                       sub6(v6(cross(normal, of_normal), of_frame.v), of_relative)};
    for (int side = 0; side < 2 && c->link[side] != NONE; side++) {
        LinkAdjoint *link = &a->links[c->link[side]];
        vec3 point = c->data.point[side];
        real sign = side ? -ONE : ONE;
        link->of_z =
            add_scaled6(link->of_z, add_force_at(v6(impulse.w, zero3()), point, impulse.v), sign);
        link->of.velocity =
            add_scaled6(link->of.velocity,
                        add_force_at(v6(of_velocity.w, zero3()), point, of_velocity.v), sign);
        link->of.change = add_scaled6(
            link->of.change, add_force_at(v6(of_change.w, zero3()), point, of_change.v), sign);
        pose_adjoint(a, c->link[side], point, of_pose[side].v, of_pose[side].w);
    }
    if (c->kind == CONTACT_FRICTIONAL &&
        (param_cotangent(a, FIELD_geom_friction) || param_cotangent(a, FIELD_pair_friction)))
        friction_adjoint(a, index, z, add(own->velocity.v, change.v));
}
