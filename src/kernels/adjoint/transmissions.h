/* Differentiates the transmissions. The cotangents of the lengths and moment arms that move are
 * gathered in `moment`, which is laid out as the pack's, and then carried to the links. */
#pragma once

#include "kernels/adjoint/cotangents.h"
#include "kernels/adjoint/rotations.h"
#include "kernels/adjoint/wrapping.h"
#include "kernels/dynamics/transmissions.h"

/* Adds the cotangent of the rotation vector of a ball or free joint. */
STX_INLINE void rotation_vector_adjoint(const Adjoint *a, int first_dof, quat rotation,
                                        vec3 of_vector) {
    add_to3(a->qpos + first_dof, quat_log_adjoint(quat_log(rotation), of_vector));
}

STX_INLINE void dof_position_adjoint(const Adjoint *a, int dof, real of_position) {
    const Pack *p = a->p;
    const Joint *joint = &p->plan->joints[p->plan->dofs[dof].joint];
    if (joint->type == JOINT_BALL)
        rotation_vector_adjoint(a, joint->dof, load_quat(p->qpos + joint->qpos),
                                mul(unit3(dof - joint->dof), of_position));
    else if (joint->type != JOINT_FREE)
        a->qpos[dof] += of_position;
}

/* Returns the cotangent of a moment arm, or NULL if the arm is constant. */
STX_INLINE real *moment_cotangent(const Adjoint *a, int entry) {
    const Plan *plan = a->p->plan;
    const Transmission *transmission =
        &plan->transmissions[plan->moment_entries[entry].transmission];
    return transmission->moments == NONE
               ? NULL
               : a->moment + transmission->moments + 1 + entry - transmission->moment_entries.first;
}

STX_INLINE void moment_arm_adjoint(const Adjoint *a, int entry, real of_arm) {
    real *sum = moment_cotangent(a, entry);
    if (sum)
        *sum += of_arm;
}

STX_NOINLINE void transmission_coordinate_adjoint(const Adjoint *a, int index, Coordinate of) {
    const Pack *p = a->p;
    const Transmission *transmission = &p->plan->transmissions[index];
    if (transmission->moments != NONE)
        a->moment[transmission->moments] += of.length;
    FOR_RANGE(entry, transmission->moment_entries) {
        int dof = p->plan->moment_entries[entry].dof;
        real moment = moment_arm(p, entry);
        a->qvel[dof] = mad(moment, of.speed, a->qvel[dof]);
        if (transmission->moments == NONE)
            dof_position_adjoint(a, dof, moment * of.length);
        else
            moment_arm_adjoint(a, entry, of.speed * p->qvel[dof]);
    }
}

/* Returns the cotangent of the wrench, which is a motion of the link. */
STX_NOINLINE vec6 add_moments_adjoint(const Adjoint *a, const Transmission *transmission, int link,
                                      vec6 wrench) {
    const Pack *p = a->p;
    vec6 motion = zero6();
    FOR_RANGE(entry, transmission->moment_entries) {
        int dof = p->plan->moment_entries[entry].dof;
        if (!dof_moves_link(p->plan, dof, link))
            continue;
        real of_arm = *moment_cotangent(a, entry);
        motion = add_scaled6(motion, p->axis[dof], of_arm);
        a->axis[dof] = add_scaled6(a->axis[dof], wrench, of_arm);
    }
    return motion;
}

/* Differentiates a straight piece as if its ends were fixed to their links, and gives their
 * cotangents in `of_ends`. */
STX_NOINLINE void measure_segment_adjoint(const Adjoint *a, const Transmission *transmission,
                                          const PathPoint *from, const PathPoint *to, real gear,
                                          vec3 *of_ends) {
    vec3 segment = path_offset(to, from), pull = mul(normalized(segment), gear);
    vec6 first =
        add_moments_adjoint(a, transmission, from->link, force_at(from->position, neg(pull)));
    vec6 second = add_moments_adjoint(a, transmission, to->link, force_at(to->position, pull));
    vec3 of_pull = sub(velocity_at(second, to->position), velocity_at(first, from->position));
    vec3 of_segment = add_scaled(mul(normalized_adjoint(segment, of_pull), gear), pull,
                                 a->moment[transmission->moments]);
    of_ends[0] = neg(add_cross(of_segment, pull, first.w));
    of_ends[1] = add_cross(of_segment, pull, second.w);
    pose_adjoint(a, from->link, from->position, of_ends[0], zero3());
    pose_adjoint(a, to->link, to->position, of_ends[1], zero3());
}

/* Returns the gear that remains for the straight path, in the lanes that do not wrap. */
STX_NOINLINE real measure_wrap_adjoint(const Adjoint *a, const Transmission *transmission,
                                       const Waypoint *waypoint, const PathPoint *from,
                                       const PathPoint *to, real gear) {
    const Pack *p = a->p;
    PathPoint ends[2];
    Wrap wrap = wrap_piece(p, waypoint, from, to, ends);
    if (!any_lane(wrap.touches))
        return gear;
    real own = sel(wrap.touches, gear, ZERO);
    vec3 of_first[2], of_second[2];
    measure_segment_adjoint(a, transmission, from, &ends[0], own, of_first);
    measure_segment_adjoint(a, transmission, &ends[1], to, own, of_second);
    FrameState frame = geom_frame(p, waypoint->obstacle);
    PathPoint center = {frame.origin, frame.pose.position, ends[0].link};
    mat3 axes = frame.pose.rotation;
    WrappedPath path = {
        {unrotate(axes, path_offset(from, &center)), unrotate(axes, path_offset(to, &center))},
        wrap,
        PARAM(p, SizeParams, waypoint->obstacle, size.x),
        p->plan->geoms[waypoint->obstacle].type == GEOM_CYLINDER};
    vec3 of_points[2] = {unrotate(axes, of_first[1]), unrotate(axes, of_second[0])};
    wrap_obstacle_adjoint(&path, of_points);
    for (int k = 0; k < 2; k++) {
        const PathPoint *end = k ? to : from;
        vec3 of_end = sel3(wrap.touches, rotate(axes, of_points[k]), zero3());
        pose_adjoint(a, end->link, end->position, of_end, zero3());
        pose_adjoint(a, center.link, add(center.position, path_offset(end, &center)), neg(of_end),
                     zero3());
    }
    return gear - own;
}

STX_INLINE void measure_path_adjoint(const Adjoint *a, const Transmission *transmission) {
    const Pack *p = a->p;
    PathPoint from = {zero3(), zero3(), NONE};
    FOR_RANGE(index, transmission->waypoints) {
        const Waypoint *waypoint = &p->plan->waypoints[index];
        PathPoint to = site_point(p, waypoint->site);
        real gear = PARAM(p, WaypointParams, index, gear);
        vec3 of_ends[2];
        if (waypoint->obstacle != NONE)
            gear = measure_wrap_adjoint(a, transmission, waypoint, &from, &to, gear);
        if (!waypoint->starts_branch && from.link != to.link)
            measure_segment_adjoint(a, transmission, &from, &to, gear, of_ends);
        from = to;
    }
}

STX_NOINLINE void measure_site_adjoint(const Adjoint *a, int index) {
    const Pack *p = a->p;
    const Transmission *transmission = &p->plan->transmissions[index];
    int sites[2] = {p->plan->waypoints[transmission->waypoints.first].site,
                    p->plan->waypoints[transmission->waypoints.end - 1].site};
    int count = transmission->waypoints.end - transmission->waypoints.first;
    FrameState frames[2] = {site_frame(p, sites[0]), site_frame(p, sites[1])};
    vec3 force =
        rotate(frames[1].pose.rotation, PARAM_VEC3(p, TransmissionParams, index, force_gear));
    vec3 torque =
        rotate(frames[1].pose.rotation, PARAM_VEC3(p, TransmissionParams, index, torque_gear));
    real of_length = count > 1 ? a->moment[transmission->moments] : ZERO;
    vec3 rotation = frame_rotation_between(&frames[0], &frames[1]);
    vec3 of_force = mul(frame_offset(&frames[0], &frames[1]), of_length),
         of_torque = mul(rotation, of_length);
    for (int side = 0; side < count; side++) {
        int link = site_link(p, sites[side]);
        vec3 point = frames[side].pose.position;
        real sign = side ? -ONE : ONE;
        vec6 motion =
            mul6(add_moments_adjoint(a, transmission, link,
                                     mul6(add_force_at(v6(torque, zero3()), point, force), sign)),
                 sign);
        of_force = add(of_force, velocity_at(motion, point));
        of_torque = add(of_torque, motion.w);
        pose_adjoint(a, link, point, add_cross(mul(force, sign * of_length), force, motion.w),
                     quat_log_adjoint(mul(rotation, -sign), mul(torque, sign * of_length)));
    }
    pose_adjoint(a, site_link(p, sites[1]), zero3(), zero3(),
                 add_cross(cross(force, of_force), torque, of_torque));
}

STX_NOINLINE void measure_transmissions_adjoint(const Adjoint *a) {
    const Pack *p = a->p;
    for (int index = 0; index < p->plan->count.actuators; index++) {
        const Transmission *own = &p->plan->transmissions[index];
        for (int k = 0;
             own->tendon != NONE && k <= own->moment_entries.end - own->moment_entries.first; k++)
            a->moment[p->plan->transmissions[own->tendon].moments + k] +=
                PARAM(p, TransmissionParams, index, force_gear.x) * a->moment[own->moments + k];
    }
    for (int index = 0; index < p->plan->count.transmissions; index++) {
        const Transmission *transmission = &p->plan->transmissions[index];
        if (transmission->moments == NONE || transmission->tendon != NONE)
            continue;
        if (transmission->kind == TRANSMISSION_PATH)
            measure_path_adjoint(a, transmission);
        else
            measure_site_adjoint(a, index);
    }
}
