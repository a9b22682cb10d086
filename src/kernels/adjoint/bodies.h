/* Differentiates what acts on each body, which is applied wrenches, gravity compensation and a
 * fluid, and carries the cotangents of the links' inertias to the bodies' parameters. */
#pragma once

#include "kernels/adjoint/cotangents.h"
#include "kernels/dynamics/link_forces.h"

/* A BodyCotangents is that of a body's inertial frame, in the world's axes, and of its inertia. */
typedef struct BodyCotangents {
    vec3 center, turn;
    real mass;
    vec3 moments;
} BodyCotangents;

/* Adds the cotangents of a wrench that acts at the centre of mass for the whole step, and returns
 * that of the wrench. */
STX_INLINE vec6 central_wrench_adjoint(const Adjoint *a, int link, vec3 center, vec6 wrench,
                                       BodyCotangents *of) {
    LinkAdjoint *own = &a->links[link];
    real h = splat(a->p->timestep);
    own->of_z = add_scaled6(own->of_z, add_force_at(v6(wrench.w, zero3()), center, wrench.v), h);
    of->center = add_scaled(of->center, cross(wrench.v, own->z.w), h);
    return mul6(v6(own->z.w, velocity_at(own->z, center)), h);
}

/* Adds the cotangents of the mass and the moments, through the half-sides of their box. `of_force`
 * and `velocity` are in the box's axes. */
STX_INLINE void box_sides_adjoint(const BoxDrag *drag, real mass, vec6 of_force, vec6 velocity,
                                  BodyCotangents *of) {
    vec3 r = drag->r, next = shifted_axes(r), last = shifted_axes(next);
    vec3 linear = times(of_force.v, velocity.v), angular = times(of_force.w, velocity.w);
    vec3 of_areas = times(linear, drag->linear), of_moments = times(angular, drag->angular);
    vec3 sums = add(fourth_powers(next), fourth_powers(last));
    vec3 of_sums = v3(of_moments.x / sums.x, of_moments.y / sums.y, of_moments.z / sums.z);
    real of_mean = (drag->viscous.x * (linear.x + linear.y + linear.z) +
                    3 * drag->viscous.y * (angular.x + angular.y + angular.z)) /
                   (r.x + r.y + r.z);
    /* These are minus the derivatives by the logarithms of the half-sides. */
    vec3 of_logs = add_scaled(
        add(of_moments, add(shifted_axes(of_areas), shifted_axes(shifted_axes(of_areas)))), r,
        of_mean);
    of_logs = add_scaled(
        of_logs,
        times(fourth_powers(r), add(shifted_axes(of_sums), shifted_axes(shifted_axes(of_sums)))),
        splat(4));
    vec3 of_squares =
        mul(v3(of_logs.x / square(r.x), of_logs.y / square(r.y), of_logs.z / square(r.z)),
            K(-0.75) / mass);
    real total = of_squares.x + of_squares.y + of_squares.z;
    of->mass += K(0.5) * (of_logs.x + of_logs.y + of_logs.z) / mass;
    of->moments = add(of->moments, add_scaled(v3(total, total, total), of_squares, splat(-2)));
}

/* The inertia that keeps a strong drag stable is held fixed. */
STX_NOINLINE void box_fluid_adjoint(const Adjoint *a, int body, const FrameState *frame,
                                    BodyCotangents *sum) {
    const Pack *p = a->p;
    int link = p->plan->bodies[body].link;
    real mass = field_word(p, FIELD_body_mass, body);
    vec3 moments = field_vec3(p, FIELD_body_inertia, 3 * body), center = frame->pose.position;
    mask has_mass = less(splat(K(1e-15)), mass);
    mat3 axes = frame->pose.rotation;
    vec6 velocity = velocity_in_fluid(p, frame);
    velocity = v6(sel3(has_mass, velocity.w, zero3()), sel3(has_mass, velocity.v, zero3()));
    BoxDrag drag = box_drag(p->plan, mass, moments, velocity);
    vec6 force = box_fluid_force(p->plan, mass, moments, velocity).wrench;
    BodyCotangents of = *sum;
    vec6 of_wrench = central_wrench_adjoint(a, link, center,
                                            v6(rotate(axes, force.w), rotate(axes, force.v)), &of);
    vec6 of_force = v6(sel3(has_mass, unrotate(axes, of_wrench.w), zero3()),
                       sel3(has_mass, unrotate(axes, of_wrench.v), zero3()));
    vec6 of_velocity =
        v6(add_scaled(mul(times(drag.angular, of_force.w), splat(-2)), of_force.w, -drag.viscous.y),
           add_scaled(mul(times(drag.linear, of_force.v), splat(-2)), of_force.v, -drag.viscous.x));
    vec3 of_turn = add_cross(add_cross(add_cross(cross(force.w, of_force.w), force.v, of_force.v),
                                       of_velocity.w, velocity.w),
                             of_velocity.v, velocity.v);
    vec3 of_linear = rotate(axes, of_velocity.v);
    of.turn = add_product(of.turn, axes, of_turn);
    of.center = add_cross(of.center, of_linear, frame->velocity.w);
    add_to6(&a->links[link].of.velocity,
            add_force_at(v6(rotate(axes, of_velocity.w), zero3()), center, of_linear));
    if (a->has_params)
        box_sides_adjoint(&drag, mass, of_force, velocity, &of);
    store_words_if(sum, has_mass, &of, WORDS(BodyCotangents));
}

STX_INLINE void body_parameters_adjoint(const Adjoint *a, int body, const FrameState *frame,
                                        const BodyCotangents *of) {
    const Pack *p = a->p;
    add_to_param(a, FIELD_body_mass, body, of->mass);
    add_to_param3(a, FIELD_body_inertia, 3 * body, of->moments);
    if (param_cotangent(a, FIELD_body_ipos))
        add_to_param3(a, FIELD_body_ipos, 3 * body,
                      unrotate(body_frame(p, body).pose.rotation, of->center));
    if (!param_cotangent(a, FIELD_body_iquat))
        return;
    quat q = field_quat(p, FIELD_body_iquat, 4 * body);
    quat of_q = quat_product(q, make_quat(ZERO, mul(unrotate(frame->pose.rotation, of->turn),
                                                    2 / quat_squared_norm(q))));
    add_to_param(a, FIELD_body_iquat, 4 * body, of_q.w);
    add_to_param3(a, FIELD_body_iquat, 4 * body + 1, of_q.v);
}

STX_NOINLINE void external_wrenches_adjoint(const Adjoint *a, int body) {
    const Pack *p = a->p;
    int link = p->plan->bodies[body].link;
    FrameState frame = inertial_frame(p, body);
    vec3 center = frame.pose.position;
    BodyCotangents of = {zero3(), zero3(), ZERO, zero3()};
    if (HAS_FIELD(p, xfrc_applied))
        central_wrench_adjoint(a, link, center,
                               v6(field_vec3(p, FIELD_xfrc_applied, 6 * body + 3),
                                  field_vec3(p, FIELD_xfrc_applied, 6 * body)),
                               &of);
    if (p->plan->has_gravcomp) {
        real share = PARAM(p, BodyParams, body, gravcomp),
             mass = field_word(p, FIELD_body_mass, body);
        vec3 up = mul(PARAM_VEC3(p, WorldParams, 0, gravity), -share);
        vec3 of_force = central_wrench_adjoint(a, link, center, v6(zero3(), mul(up, mass)), &of).v;
        of.mass = dot(of_force, up);
        if (p->plan->has_gravity)
            add_to_param3(a, FIELD_gravity, 0, mul(of_force, -share * mass));
    }
    if (p->plan->count.body_fluid_geoms)
        box_fluid_adjoint(a, body, &frame, &of);
    pose_adjoint(a, link, center, of.center, of.turn);
    if (a->has_params)
        body_parameters_adjoint(a, body, &frame, &of);
}

/* A link's inertia is the sum of its bodies'. */
STX_NOINLINE void body_inertia_adjoint(const Adjoint *a, int body) {
    const Pack *p = a->p;
    const RigidInertia *of_link = &a->links[p->plan->bodies[body].link].of_inertia;
    FrameState frame = inertial_frame(p, body);
    vec3 center = frame.pose.position;
    vec3 lever =
        sub(mul(center, sym3_trace(of_link->rotational)), sym3_times(of_link->rotational, center));
    sym3 local = sym3_rotate(transpose(frame.pose.rotation), of_link->rotational);
    vec3 moments = field_vec3(p, FIELD_body_inertia, 3 * body);
    vec3 of_turn = v3(local.yz * (moments.y - moments.z), local.xz * (moments.z - moments.x),
                      local.xy * (moments.x - moments.y));
    BodyCotangents of = {
        mul(add_scaled(of_link->moment, lever, splat(2)), field_word(p, FIELD_body_mass, body)),
        rotate(frame.pose.rotation, mul(of_turn, splat(2))),
        add_dot(of_link->mass, add(of_link->moment, lever), center),
        v3(local.xx, local.yy, local.zz)};
    body_parameters_adjoint(a, body, &frame, &of);
}
