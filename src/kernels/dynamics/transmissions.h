/* Finds the lengths that actuators, tendons and equalities act along, and their moment arms on the
 * dofs. */
#pragma once

#include "kernels/dynamics/frames.h"
#include "kernels/dynamics/wrapping.h"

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

/* Adds each dof's generalised force, from a wrench on a link, to the moment arms. */
STX_INLINE void add_moments(const Pack *p, const Transmission *transmission, int link,
                            vec6 wrench) {
    real *moments = p->moment + transmission->moments + 1 - transmission->moment_entries.first;
    FOR_RANGE(entry, transmission->moment_entries) {
        int dof = p->plan->moment_entries[entry].dof;
        if (dof_moves_link(p->plan, dof, link))
            moments[entry] += dot6(p->axis[dof], wrench);
    }
}

STX_INLINE void add_site_moments(const Pack *p, const Transmission *transmission, int site,
                                 const FrameState *frame, vec3 force, vec3 torque) {
    add_moments(p, transmission, site_link(p, site),
                add_force_at(v6(torque, zero3()), frame->pose.position, force));
}

/* A point of a path is on a link, and is measured from the `origin` of that link's tree. */
typedef struct PathPoint {
    vec3 origin, position;
    int link;
} PathPoint;

STX_INLINE PathPoint site_point(const Pack *p, int site) {
    FrameState frame = site_frame(p, site);
    PathPoint point = {frame.origin, frame.pose.position, site_link(p, site)};
    return point;
}

STX_INLINE vec3 path_offset(const PathPoint *to, const PathPoint *from) {
    return add(sub(to->origin, from->origin), sub(to->position, from->position));
}

/* Adds the moment arms of a straight piece of a path, and returns its geared length. */
STX_NOINLINE real measure_segment(const Pack *p, const Transmission *transmission,
                                  const PathPoint *from, const PathPoint *to, real gear) {
    vec3 segment = path_offset(to, from), pull = mul(normalized(segment), gear);
    if (from->link != to->link) {
        add_moments(p, transmission, to->link, force_at(to->position, pull));
        add_moments(p, transmission, from->link, force_at(from->position, neg(pull)));
    }
    return dot(segment, pull);
}

/* Wraps the piece before a waypoint around its obstacle. `ends` receives the points at which the
 * path arrives there and departs. */
STX_NOINLINE Wrap wrap_piece(const Pack *p, const Waypoint *waypoint, const PathPoint *from,
                             const PathPoint *to, PathPoint *ends) {
    int geom = waypoint->obstacle;
    FrameState frame = geom_frame(p, geom);
    mat3 axes = frame.pose.rotation;
    PathPoint center = {frame.origin, frame.pose.position, p->plan->geoms[geom].link};
    PathPoint side = waypoint->side_site == NONE ? center : site_point(p, waypoint->side_site);
    Obstacle obstacle = {unrotate(axes, path_offset(&side, &center)),
                         PARAM(p, SizeParams, geom, size.x),
                         p->plan->geoms[geom].type == GEOM_CYLINDER, waypoint->side_site != NONE};
    Wrap wrap = wrap_obstacle(&obstacle, unrotate(axes, path_offset(from, &center)),
                              unrotate(axes, path_offset(to, &center)));
    ends[0] = ends[1] = center;
    ends[0].position = add_product(center.position, axes, wrap.arrival);
    ends[1].position = add_product(center.position, axes, wrap.departure);
    return wrap;
}

/* Works as measure_segment(), in the lanes where the piece wraps its waypoint's obstacle. `gear`
 * becomes zero in those lanes. */
STX_NOINLINE real measure_wrap(const Pack *p, const Transmission *transmission,
                               const Waypoint *waypoint, const PathPoint *from, const PathPoint *to,
                               real *gear) {
    PathPoint ends[2];
    Wrap wrap = wrap_piece(p, waypoint, from, to, ends);
    if (!any_lane(wrap.touches))
        return ZERO;
    real own = sel(wrap.touches, *gear, ZERO);
    *gear -= own;
    real length = mad(own, wrap.length, measure_segment(p, transmission, from, &ends[0], own));
    return length + measure_segment(p, transmission, &ends[1], to, own);
}

STX_INLINE real measure_path(const Pack *p, const Transmission *transmission) {
    real length = ZERO;
    PathPoint from = {zero3(), zero3(), NONE};
    FOR_RANGE(index, transmission->waypoints) {
        const Waypoint *waypoint = &p->plan->waypoints[index];
        PathPoint to = site_point(p, waypoint->site);
        real gear = PARAM(p, WaypointParams, index, gear);
        if (waypoint->obstacle != NONE)
            length += measure_wrap(p, transmission, waypoint, &from, &to, &gear);
        if (!waypoint->starts_branch)
            length += measure_segment(p, transmission, &from, &to, gear);
        from = to;
    }
    return length;
}

/* An actuator on a spatial tendon has the tendon's length and moment arms, times its gear. */
STX_INLINE void gear_tendon(const Pack *p, int index) {
    const Transmission *own = &p->plan->transmissions[index];
    const real *moments = p->moment + p->plan->transmissions[own->tendon].moments;
    real gear = PARAM(p, TransmissionParams, index, force_gear.x);
    ROLLED
    for (int k = 0; k <= own->moment_entries.end - own->moment_entries.first; k++)
        p->moment[own->moments + k] = gear * moments[k];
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
        if (transmission->moments == NONE || transmission->tendon != NONE)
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
    TEAM_FOR(index, p->plan->count.actuators) {
        if (p->plan->transmissions[index].tendon != NONE)
            gear_tendon(p, index);
    }
    team_sync();
}

STX_INLINE void measure_transmissions(const Pack *p) {
    if (p->plan->count.moments)
        measure_moving_transmissions(in_memory(p));
}
