/* Differentiates the terms of connects and welds; see constraints/equalities.h. */
#pragma once

#include "kernels/adjoint/implicit.h"
#include "kernels/adjoint/rotations.h"
#include "kernels/adjoint/stabilization.h"
#include "kernels/constraints/equalities.h"
#include "kernels/constraints/geometric_stiffness.h"

/* These are the cotangents of the first side's motion relative to the second's. */
typedef struct RelativeCotangents {
    vec3 z, change, velocity, acceleration;
} RelativeCotangents;

/* Carries them to the links, whose motion is `links`. */
STX_NOINLINE void relative_motion_adjoint(const Adjoint *a, const BodyConstraint *c,
                                          const LinkKinematics *links,
                                          const RelativeCotangents *of) {
    bool angular = is_angular(c->kind);
    if (c->link[1] == NONE && !angular) /* Gravity cancels between the two sides' accelerations. */
        add_to6(&a->links[NONE].of.acceleration, v6(zero3(), neg(of->acceleration)));
    for (int side = 0; side < 2 && c->link[side] != NONE; side++) {
        LinkAdjoint *link = &a->links[c->link[side]];
        const LinkKinematics *motion = &links[c->link[side]];
        vec3 point = c->data.point[side], of_z = on_side(of->z, side),
             of_change = on_side(of->change, side);
        vec3 of_velocity = on_side(of->velocity, side),
             of_acceleration = on_side(of->acceleration, side);
        if (!angular) { /* A point's acceleration includes w x v. */
            of_velocity = add_cross(of_velocity, of_acceleration, motion->velocity.w);
            link->of.velocity.w = add_cross(link->of.velocity.w,
                                            velocity_at(motion->velocity, point), of_acceleration);
            vec3 of_point = add_cross(cross(of_z, link->z.w), of_change, motion->change.w);
            of_point = add_cross(add_cross(of_point, of_velocity, motion->velocity.w),
                                 of_acceleration, motion->acceleration.w);
            pose_adjoint(a, c->link[side], point, of_point, zero3());
        }
        add_to6(&link->of_z, row_wrench(angular, point, of_z));
        add_to6(&link->of.change, row_wrench(angular, point, of_change));
        add_to6(&link->of.velocity, row_wrench(angular, point, of_velocity));
        add_to6(&link->of.acceleration, row_wrench(angular, point, of_acceleration));
    }
}

/* Returns the share of its acceleration, times h, that is in an equality's e. */
STX_INLINE real curvature_share(const Pack *p, int equality) {
    return splat(p->timestep *
                 K(is_soft(PARAM_WORDS(p, BodyEqualityParams, equality, softness)) ? 1 : 0.5));
}

/* Returns the cotangents of a soft equality's rotation and offset, and adds to that of its
 * velocity. */
STX_INLINE vec6 soft_equality_adjoint(const Pack *p, const BodyConstraint *c,
                                      const FrameState *frames, const BodyEqualityState *state,
                                      vec3 of_u, vec3 *of_velocity) {
    Words softness = PARAM_WORDS(p, BodyEqualityParams, c->group, softness);
    SoftEqualityError e = soft_equality_error(p, c->group, &frames[0], &frames[1]);
    SoftLaw law = soft_law(p, softness, e.depth), slopes = soft_law_slopes(p, softness, e.depth);
    real scale = sel(less(splat(K(1e-9)), e.angle), e.chord / (e.angle * e.slope), ONE);
    real of_deflection = c->data.compliance * dot(of_u, c->impulse);
    real of_by_error = c->kind == EQ_POINT ? dot(of_u, e.offset) : scale * dot(of_u, e.rotation);
    real of_depth = mad(slopes.compliance, of_deflection,
                        soft_bias(&slopes, of_by_error, dot(of_u, state->velocity))) *
                    reciprocal_of_positive(e.depth);
    *of_velocity = add_scaled(*of_velocity, of_u, law.by_velocity);
    real cosine = square_root(rmax(ONE - square(K(0.5) * e.chord), ZERO));
    real of_angle =
        of_depth * square(PARAM(p, BodyEqualityParams, c->group, lever)) * e.chord * cosine;
    vec6 of_error = v6(zero3(), mul(e.offset, of_depth));
    vec3 axis = normalized(e.rotation);
    if (c->kind == EQ_POINT) {
        of_error.v = add_scaled(of_error.v, of_u, law.by_error);
    } else {
        /* This is minus the derivative of the chord's slope, over that slope. */
        real fall = sel(less(splat(K(MIN_CHORD_SLOPE)), cosine), K(0.25) * e.chord / e.slope, ZERO);
        of_error.w = mul(of_u, law.by_error * scale);
        of_angle +=
            law.by_error * dot(of_u, axis) * (mad(e.chord, fall, cosine) / e.slope - scale) +
            2 * fall * of_deflection;
    }
    of_error.w = add_scaled(of_error.w, axis, of_angle);
    return of_error;
}

/* Differentiates the divisor of a rigid equality's compliance, which is L or its last impulse. */
STX_NOINLINE void equality_compliance_adjoint(const Adjoint *a, const BodyConstraint *c,
                                              real of_logarithm, vec3 *of_velocity) {
    scalar lever = K(is_angular(c->kind) ? TYPICAL_LEVER : 1);
    vec3 last = a->record.warm_start[c->group];
    real load = norm(last),
         speed = lever * rmax(norm(c->data.offset) + c->data.position_bias, ZERO);
    real limit = lever * recorded_recovery_impulse(a, c->link[0], speed, false);
    mask is_load = less(limit, load) & less(load, K(MAX_EQUALITY_OVERLOAD) * limit);
    a->impulses[c->group] =
        add_scaled(a->impulses[c->group], last, sel(is_load, of_logarithm / square(load), ZERO));
    real of_speed =
        recovery_impulse_adjoint(a, c->link[0], speed, sel(is_load, ZERO, of_logarithm), false);
    *of_velocity = add_scaled(*of_velocity, normalized(c->data.offset), lever * of_speed);
}

STX_INLINE vec6 rigid_equality_adjoint(const Pack *p, const BodyConstraint *c,
                                       const BodyEqualityState *state, vec3 of_u) {
    real size = norm(state->position_bias), error = norm(state->error);
    vec3 of_bias =
        add_scaled(of_u, state->position_bias,
                   dot(of_u, c->impulse) * equality_recovery_slope(p, c->data.compliance, size));
    scalar rate = K(EQUALITY_BAUMGARTE) / p->timestep;
    mask is_limited =
        less(splat(K(c->kind == EQ_POINT ? MAX_EQUALITY_SPEED : MAX_EQUALITY_ANGULAR_SPEED)),
             rate * error);
    vec3 of_error = sel3(is_limited, mul(normalized_adjoint(state->error, of_bias), size),
                         mul(of_bias, splat(rate)));
    return c->kind == EQ_POINT ? v6(zero3(), of_error) : v6(of_error, zero3());
}

/* Differentiates the inertia of constraints/geometric_stiffness.h, in the lanes that have some. */
STX_INLINE void geometric_inertia_adjoint(const Adjoint *a, const BodyConstraint *c, int side,
                                          int dof, real of_inertia) {
    const Pack *p = a->p;
    vec3 point = c->data.point[side], axis = p->axis[dof].w,
         impulse = a->record.warm_start[c->group];
    vec3 motion = turning_velocity(p, dof, point), turn = cross(axis, motion);
    real of_product = p->timestep * sign_of(dot(impulse, turn)) * of_inertia;
    vec3 of_motion = mul(cross(impulse, axis), of_product), of_point = cross(of_motion, axis);
    vec6 of_axis =
        add_force_at(v6(mul(cross(motion, impulse), of_product), zero3()), point, of_motion);
    a->impulses[c->group] = add_scaled(a->impulses[c->group], turn, of_product);
    pose_adjoint(a, c->link[side], point, of_point, zero3());
    if (is_free_dof(p->plan, dof)) {
        int link = p->plan->dofs[dof].link;
        of_axis = add_force_at(of_axis, center_of_link(p, link), neg(of_motion));
        pose_adjoint(a, link, center_of_link(p, link), neg(of_point), zero3());
    }
    add_to6(&a->axis[dof], of_axis);
}

STX_NOINLINE void stiffen_side_adjoint(const Adjoint *a, const BodyConstraint *c, int side) {
    const Pack *p = a->p;
    vec3 bending = bending_velocity(p, c, side), of_bending = zero3();
    for (int dof = dof_of_link(p->plan, c->link[side]); dof != NONE;
         dof = p->plan->dofs[dof].parent) {
        real excess = geometric_inertia(p, c, side, dof, a->record.warm_start[c->group]);
        real speed = p->qvel[dof], along = dot(p->axis[dof].w, bending) * sign_of(speed);
        real of_speed = -a->z[dof] * excess,
             damped = sign_of(speed) * clamp(along, ZERO, rabs(speed));
        real of_along = sel(less(ZERO, along) & less(along, rabs(speed)), of_speed, ZERO);
        a->qvel[dof] += sel(at_most(rabs(speed), along), of_speed, ZERO);
        of_bending = add_scaled(of_bending, p->axis[dof].w, of_along);
        a->axis[dof].w = add_scaled(a->axis[dof].w, bending, of_along);
        geometric_inertia_adjoint(
            a, c, side, dof,
            sel(less(ZERO, excess), mad(-a->z[dof], damped, a->diagonal[dof]), ZERO));
    }
    for (int k = 0; k < 2 && c->link[1] != NONE; k++)
        add_to6(&a->links[c->link[k]].of.velocity, v6(on_side(of_bending, k != side), zero3()));
}

STX_NOINLINE void body_equality_adjoint(const Adjoint *a, int index) {
    const Pack *p = a->p;
    const BodyConstraint *c = constraint_at(p, index);
    FrameState frames[2] = {equality_frame(p, c->group, 0), equality_frame(p, c->group, 1)};
    BodyEqualityState state = body_equality_state(p, c->group);
    vec3 of_u = sel3(is_off_compliance(c->data.compliance), zero3(), neg(multiplier_of(a, index)));
    RelativeCotangents of = {c->impulse, of_u, of_u, mul(of_u, curvature_share(p, c->group))};
    bool soft = is_soft(PARAM_WORDS(p, BodyEqualityParams, c->group, softness));
    vec6 of_error = soft ? soft_equality_adjoint(p, c, frames, &state, of_u, &of.velocity)
                         : rigid_equality_adjoint(p, c, &state, of_u);
    if (!soft)
        equality_compliance_adjoint(a, c, -dot(of_u, c->impulse) * c->data.compliance,
                                    &of.velocity);
    relative_motion_adjoint(a, c, a->start, &of);
    for (int side = 0; side < 2 && c->link[side] != NONE; side++) {
        if (c->kind == EQ_POINT && a->is_stiffened)
            stiffen_side_adjoint(a, c, side);
        vec3 of_turn = zero3();
        if (soft || c->kind != EQ_POINT)
            of_turn = quat_log_adjoint(
                on_side(neg(frame_rotation_between(&frames[0], &frames[1])), side), of_error.w);
        pose_adjoint(a, c->link[side], c->data.point[side], on_side(of_error.v, side),
                     on_side(of_turn, side));
    }
}
