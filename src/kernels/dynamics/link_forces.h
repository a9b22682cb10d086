/* Finds each link's inertia, and the impulses of gravity, of its own motion, of a fluid and of
 * applied wrenches. */
#pragma once

#include "kernels/dynamics/fluid.h"

/* Returns the Newton-Euler wrench, about the tree's origin, that a mass centred at the frame needs
 * to move as it does. */
STX_INLINE vec6 inertial_wrench(const FrameState *frame, real mass, sym3 own_inertia) {
    vec3 omega = frame->velocity.w;
    vec3 torque = add_cross(sym3_times(own_inertia, frame->acceleration.w), omega,
                            sym3_times(own_inertia, omega));
    return add_force_at(v6(torque, zero3()), frame->pose.position,
                        mul(frame_acceleration(frame), mass));
}

enum { GYROSCOPIC_ITERATIONS = 16 };

/* Returns the change from the explicit gyroscopic torque, which pumps energy into a tumbling body,
 * to the torque at the step's midpoint. The body must be alone on a free joint. Its angular
 * velocity m at the midpoint solves
 *
 *     I (m - w) = (h / 2) L x m,    L = I m
 *
 * Each iteration holds the last L fixed. The equation is then linear in m, and conserves energy at
 * any speed. The angular momentum is conserved once it has converged. */
STX_INLINE vec3 midpoint_gyroscopic_change(const Pack *p, sym3 own_inertia, vec3 omega) {
    real trace = sym3_trace(own_inertia);
    mat3 unit_inertia = sym3_full(sym3_scale(own_inertia, ONE / trace));
    vec3 momentum = rotate(unit_inertia, omega), mid_omega = omega, mid_momentum = momentum;
    mask live = all_lanes();
    ROLLED
    for (int iteration = 0; iteration < GYROSCOPIC_ITERATIONS; iteration++) {
        vec3 last = mid_omega;
        mid_momentum = sel3(live, rotate(unit_inertia, mid_omega), mid_momentum);
        vec3 t = mul(mid_momentum, splat(p->timestep / 2));
        mid_omega = solve3(m3(add(unit_inertia.x, v3(ZERO, -t.z, t.y)),
                              add(unit_inertia.y, v3(t.z, ZERO, -t.x)),
                              add(unit_inertia.z, v3(-t.y, t.x, ZERO))),
                           momentum);
        live &= less(K(4 * EPSILON) * max_abs3(omega), max_abs3(sub(mid_omega, last)));
        if (!any_lane(live))
            break;
    }
    vec3 change = mul(sub(cross(mid_omega, mid_momentum), cross(omega, momentum)), trace);
    /* The result is not finite for a point mass with armature, which has no inertia of its own. */
    return sel3(within(dot(change, change), UNBOUNDED), change, zero3());
}

STX_STAGE void implicit_gyroscopic(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        const Chain *root_chain = &p->plan->chains[p->plan->links[link].tree];
        if (!root_chain->is_single_body || root_chain->has_equality)
            continue;
        sym3 own_inertia =
            sym3_rotate(p->frame[link].pose.rotation, PARAM_SYM3(p, MassParams, link, inertia));
        vec3 change = midpoint_gyroscopic_change(p, own_inertia, p->link_velocity[link].w);
        p->bias[link].w = add_scaled(p->bias[link].w, change, splat(-p->timestep));
    }
}

/* Returns the wrench that a link needs to move as it does, and sets its `inertia`. */
STX_INLINE vec6 link_inertial_wrench(const Pack *p, int link, RigidInertia *inertia) {
    const LinkFrame *frame = &p->frame[link];
    FrameState center = {zero3(), frame->pose, p->link_velocity[link], frame->acceleration};
    center.pose.position = add_product(frame->pose.position, frame->pose.rotation,
                                       PARAM_VEC3(p, MassParams, link, center));
    real mass = PARAM(p, MassParams, link, mass);
    sym3 own_inertia = sym3_rotate(frame->pose.rotation, PARAM_SYM3(p, MassParams, link, inertia));
    RigidInertia rotational = {ZERO, zero3(), own_inertia};
    *inertia = add_point_mass(rotational, center.pose.position, mass);
    return inertial_wrench(&center, mass, own_inertia);
}

STX_STAGE void link_forces(const Pack *p) {
    ASSERT_HOLDS_FRAMES(p, true);
    TEAM_FOR(link, p->plan->count.links) {
        RigidInertia inertia;
        p->bias[link] = mul6(link_inertial_wrench(p, link, &inertia), splat(-p->timestep));
        p->inertia[link] = inertia;
    }
}

/* Returns a body's row of xfrc_applied, which acts at its centre of mass, as a wrench about the
 * tree's origin. */
STX_INLINE vec6 applied_wrench(const Pack *p, int body, const FrameState *center) {
    return add_force_at(v6(field_vec3(p, FIELD_xfrc_applied, 6 * body + 3), zero3()),
                        center->pose.position, field_vec3(p, FIELD_xfrc_applied, 6 * body));
}

STX_INLINE vec6 compensated_weight(const Pack *p, int link) {
    const Pose *pose = &p->frame[link].pose;
    real mass = PARAM(p, MassParams, link, gravcomp_mass);
    vec3 moment = add_product(mul(pose->position, mass), pose->rotation,
                              PARAM_VEC3(p, MassParams, link, gravcomp_moment));
    vec3 up = neg(PARAM_VEC3(p, WorldParams, 0, gravity));
    return v6(cross(moment, up), mul(up, mass));
}

/* Returns the wrenches of gravity compensation and of the fluid, with the link's inertia and what
 * the fluid adds to it. */
STX_INLINE FluidLoad passive_load(const Pack *p, int link) {
    FluidLoad load = {p->plan->has_gravcomp ? compensated_weight(p, link) : zero6(),
                      p->inertia[link]};
    int body = p->plan->count.body_fluid_geoms ? p->plan->links[link].first_body : NONE;
    for (; body != NONE; body = p->plan->bodies[body].next)
        add_fluid_load(p, body, &load);
    return load;
}

STX_INLINE bool has_external_wrenches(const Pack *p) {
    return p->plan->has_gravcomp || p->plan->count.body_fluid_geoms || HAS_FIELD(p, xfrc_applied);
}

/* The fluid adds inertia only if the wrenches are for a step, and not for an instant. */
STX_NOINLINE void add_external_wrenches(const Pack *p, bool for_step) {
    TEAM_FOR(link, p->plan->count.links) {
        FluidLoad load = passive_load(p, link);
        vec6 wrench = load.wrench;
        if (for_step)
            p->inertia[link] = load.inertia;
        int body = HAS_FIELD(p, xfrc_applied) ? p->plan->links[link].first_body : NONE;
        for (; body != NONE; body = p->plan->bodies[body].next) {
            FrameState center = inertial_frame(p, body);
            wrench = add6(wrench, applied_wrench(p, body, &center));
        }
        p->bias[link] = add_scaled6(p->bias[link], wrench, splat(p->timestep));
    }
}
