/* Finds the lengths that actuators, tendons and equalities act along, and their moment arms on the
 * dofs. */
#pragma once

#include "kernels/dynamics/frames.h"

/* Returns a dof's position as a transmission measures it. */
STX_INLINE real dof_position(const Pack *p, int dof) {
    const Joint *joint = &p->plan->joints[p->plan->dofs[dof].joint];
    if (joint->type == JOINT_FREE)
        return ZERO;
    if (joint->type == JOINT_BALL)
        return component(quat_log(load_quat(p->qpos + joint->qpos)), dof - joint->dof);
    return p->qpos[joint->qpos];
}

STX_INLINE real moment_arm(const Pack *p, int entry) {
    const Transmission *transmission =
        &p->plan->transmissions[p->plan->moment_entries[entry].transmission];
    return transmission->moments == NONE
               ? PARAM(p, MomentParams, entry, gear)
               : p->moment[transmission->moments + 1 + entry - transmission->moment_entries.first];
}

typedef struct Coordinate {
    real length, speed;
} Coordinate;

STX_INLINE Coordinate transmission_coordinate(const Pack *p, int index) {
    const Transmission *transmission = &p->plan->transmissions[index];
    Coordinate c = {transmission->moments == NONE ? ZERO : p->moment[transmission->moments], ZERO};
    FOR_RANGE(entry, transmission->moment_entries) {
        int dof = p->plan->moment_entries[entry].dof;
        real moment = moment_arm(p, entry);
        if (transmission->moments == NONE)
            c.length = mad(moment, dof_position(p, dof), c.length);
        c.speed = mad(moment, p->qvel[dof], c.speed);
    }
    return c;
}

STX_INLINE bool dof_moves_link(const Plan *plan, int dof, int link) {
    while (link > plan->dofs[dof].link)
        link = plan->links[link].parent;
    return link == plan->dofs[dof].link;
}

/* Adds each dof's generalised force, from a force and a torque at a site, to the moment arms. */
STX_INLINE void add_site_moments(const Pack *p, const Transmission *transmission, int site,
                                 const FrameState *frame, vec3 force, vec3 torque) {
    vec6 wrench = add_force_at(v6(torque, zero3()), frame->pose.position, force);
    real *moments = p->moment + transmission->moments + 1 - transmission->moment_entries.first;
    FOR_RANGE(entry, transmission->moment_entries) {
        int dof = p->plan->moment_entries[entry].dof;
        if (dof_moves_link(p->plan, dof, site_link(p, site)))
            moments[entry] += dot6(p->axis[dof], wrench);
    }
}

STX_INLINE real measure_path(const Pack *p, const Transmission *transmission) {
    real length = ZERO;
    FOR_RANGE(waypoint, transmission->waypoints) {
        if (p->plan->waypoints[waypoint].starts_branch)
            continue;
        int from = p->plan->waypoints[waypoint - 1].site, to = p->plan->waypoints[waypoint].site;
        FrameState start = site_frame(p, from), end = site_frame(p, to);
        vec3 segment = frame_offset(&end, &start);
        vec3 pull = mul(normalized(segment), PARAM(p, WaypointParams, waypoint, gear));
        length = add_dot(length, segment, pull);
        add_site_moments(p, transmission, to, &end, pull, zero3());
        add_site_moments(p, transmission, from, &start, neg(pull), zero3());
    }
    return length;
}

/* Fills the moment arms of a site transmission, and returns its length. The gears are in the frame
 * of the last site. As in MuJoCo, the reaction acts at that site, and a single site has no
 * length. */
STX_INLINE real measure_site(const Pack *p, int index) {
    const Transmission *transmission = &p->plan->transmissions[index];
    int site = p->plan->waypoints[transmission->waypoints.first].site;
    int base = p->plan->waypoints[transmission->waypoints.end - 1].site;
    FrameState frame = site_frame(p, site), reference = site_frame(p, base);
    vec3 force =
        rotate(reference.pose.rotation, PARAM_VEC3(p, TransmissionParams, index, force_gear));
    vec3 torque =
        rotate(reference.pose.rotation, PARAM_VEC3(p, TransmissionParams, index, torque_gear));
    add_site_moments(p, transmission, site, &frame, force, torque);
    if (transmission->waypoints.end - transmission->waypoints.first == 1)
        return ZERO;
    add_site_moments(p, transmission, base, &reference, neg(force), neg(torque));
    return add_dot(dot(force, frame_offset(&frame, &reference)), torque,
                   frame_rotation_between(&frame, &reference));
}

STX_NOINLINE void measure_moving_transmissions(const Pack *p) {
    TEAM_FOR(index, p->plan->count.transmissions) {
        const Transmission *transmission = &p->plan->transmissions[index];
        if (transmission->moments == NONE)
            continue;
        FOR_RANGE(entry, transmission->moment_entries) {
            p->moment[transmission->moments + 1 + entry - transmission->moment_entries.first] =
                ZERO;
        }
        p->moment[transmission->moments] = transmission->kind == TRANSMISSION_PATH
                                               ? measure_path(p, transmission)
                                               : measure_site(p, index);
    }
    team_sync();
}

STX_INLINE void measure_transmissions(const Pack *p) {
    if (p->plan->count.moments)
        measure_moving_transmissions(in_memory(p));
}
