/* Writes the arrays that follow from positions and velocities alone, if the batch has them. */
#pragma once

#include "kernels/dynamics/kinematics.h"
#include "kernels/dynamics/transmissions.h"
#include "kernels/sensors/mounts.h"

typedef struct FrameFields {
    Field position, orientation, velocity;
} FrameFields;

/* Writes a rotation as a row-major matrix. */
STX_INLINE void put_pose(const Pack *p, Field position, Field orientation, int index, Pose pose,
                         LaneSet lanes) {
    mat3 rows = transpose(pose.rotation);
    put_entry(p, position, index, &pose.position, WORDS(vec3), lanes);
    put_entry(p, orientation, index, &rows, WORDS(mat3), lanes);
}

STX_NOINLINE void put_frame(const Pack *p, FrameFields fields, int index, const FrameState *frame,
                            LaneSet lanes) {
    Pose pose = {frame_position(frame), frame->pose.rotation};
    vec6 velocity = v6(frame->velocity.w, frame_velocity(frame));
    put_pose(p, fields.position, fields.orientation, index, pose, lanes);
    put_entry(p, fields.velocity, index, &velocity, WORDS(vec6), lanes);
}

STX_INLINE int count_if_wanted(const Pack *p, FrameFields fields, int count) {
    void *const *arrays = p->job->fields;
    return arrays[fields.position] || arrays[fields.orientation] || arrays[fields.velocity] ? count
                                                                                            : 0;
}

/* Writes a body's velocity and inertia about its reference_center(). The world has no inertia. */
STX_INLINE void put_centered_body(const Pack *p, int body, const FrameState *own, LaneSet lanes) {
    vec3 center = reference_center(p, body, own->origin);
    vec6 velocity = v6(own->velocity.w, velocity_at(own->velocity, center));
    put_entry(p, FIELD_cvel, body, &velocity, WORDS(vec6), lanes);
    if (!body || !HAS_FIELD(p, cinert))
        return;
    RigidInertia central = {ZERO, zero3(), central_inertia(p, body, own)};
    RigidInertia moved = add_point_mass(central, sub(own->pose.position, center),
                                        field_word(p, FIELD_body_mass, body));
    struct {
        sym3 rotational;
        vec3 moment;
        real mass;
    } numbers = {moved.rotational, moved.moment, moved.mass};
    put_entry(p, FIELD_cinert, body, &numbers, WORDS(RigidInertia), lanes);
}

/* Writes the arrays that involve centres of mass. */
STX_NOINLINE void write_centers(const Pack *p, LaneSet lanes) {
    const Counts *n = &p->plan->count;
    bool has_centered = HAS_FIELD(p, cvel) || HAS_FIELD(p, cinert),
         has_cameras = HAS_FIELD(p, cam_xpos) || HAS_FIELD(p, cam_xmat);
    if (has_centered || has_cameras || HAS_FIELD(p, subtree_com))
        sum_link_subtrees(p);
    TEAM_FOR(body, has_centered || HAS_FIELD(p, xipos) || HAS_FIELD(p, ximat) ? n->bodies : 0) {
        FrameState own = inertial_frame(p, body);
        Pose pose = {frame_position(&own), own.pose.rotation};
        put_pose(p, FIELD_xipos, FIELD_ximat, body, pose, lanes);
        if (has_centered)
            put_centered_body(p, body, &own, lanes);
    }
    TEAM_FOR(body, HAS_FIELD(p, subtree_com) ? n->bodies : 0) {
        vec3 origin = body_frame(p, body).origin,
             center = add(origin, subtree_center(p, body, origin));
        put_entry(p, FIELD_subtree_com, body, &center, WORDS(vec3), lanes);
    }
    TEAM_FOR(camera, has_cameras ? n->cameras : 0) {
        put_pose(p, FIELD_cam_xpos, FIELD_cam_xmat, camera, mount_pose(p, camera), lanes);
    }
}

STX_INLINE void write_lengths(const Pack *p, LaneSet lanes) {
    const Counts *n = &p->plan->count;
    if (!HAS_FIELD(p, actuator_length) && !HAS_FIELD(p, actuator_velocity) &&
        !HAS_FIELD(p, ten_length) && !HAS_FIELD(p, ten_velocity))
        return;
    measure_transmissions(p);
    TEAM_FOR(index, n->actuators + n->tendons) {
        Coordinate c = transmission_coordinate(p, index);
        bool is_tendon = index >= n->actuators;
        int own = is_tendon ? index - n->actuators : index;
        put_entry(p, is_tendon ? FIELD_ten_length : FIELD_actuator_length, own, &c.length, 1,
                  lanes);
        put_entry(p, is_tendon ? FIELD_ten_velocity : FIELD_actuator_velocity, own, &c.speed, 1,
                  lanes);
    }
}

STX_INLINE void write_poses(const Pack *p, LaneSet lanes) {
    const FrameFields bodies = {FIELD_xpos, FIELD_xmat, FIELD_xvel};
    const FrameFields sites = {FIELD_site_xpos, FIELD_site_xmat, FIELD_site_xvel};
    const FrameFields geoms = {FIELD_geom_xpos, FIELD_geom_xmat, FIELD_geom_xvel};
    const Counts *n = &p->plan->count;
    TEAM_FOR(body, count_if_wanted(p, bodies, n->bodies)) {
        FrameState frame = body_frame(p, body);
        put_frame(p, bodies, body, &frame, lanes);
    }
    TEAM_FOR(body, HAS_FIELD(p, xquat) ? n->bodies : 0) {
        quat rotation = matrix_quat(body_frame(p, body).pose.rotation);
        put_entry(p, FIELD_xquat, body, &rotation, WORDS(quat), lanes);
    }
    TEAM_FOR(marker, HAS_FIELD(p, node_pos) ? n->markers : 0) {
        Object center = {OBJECT_INERTIAL, p->plan->markers[marker]};
        FrameState frame = object_frame(p, center);
        vec3 position = frame_position(&frame);
        put_entry(p, FIELD_node_pos, marker, &position, WORDS(vec3), lanes);
    }
    TEAM_FOR(site, count_if_wanted(p, sites, n->sites)) {
        FrameState frame = site_frame(p, site);
        put_frame(p, sites, site, &frame, lanes);
    }
    TEAM_FOR(geom, count_if_wanted(p, geoms, n->geoms)) {
        FrameState frame = geom_frame(p, geom);
        put_frame(p, geoms, geom, &frame, lanes);
    }
    write_centers(in_memory(p), lanes);
    write_lengths(p, lanes);
}

/* Writes the poses from which a step started, once the solver has reused the frames' memory. */
STX_NOINLINE void write_step_poses(const Pack *p, mask healthy) {
    team_sync();
    if (!p->job->senses)
        noinline_kinematics(p);
    write_poses(p, lanes_of(healthy));
    team_sync();
}
