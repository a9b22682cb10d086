/* Writes the poses and velocities of bodies, sites and geoms to those arrays that the batch has. */
#pragma once

#include "kernels/dynamics/frames.h"
#include "kernels/dynamics/kinematics.h"

typedef struct FrameFields {
    Field position, orientation, velocity;
} FrameFields;

/* A body's orientation is written as a quaternion, and a site's or geom's as a row-major matrix. */
STX_NOINLINE void put_frame(const Pack *p, FrameFields fields, int index, const FrameState *frame,
                            LaneSet lanes) {
    vec3 position = frame_position(frame);
    vec6 velocity = v6(frame->velocity.w, frame_velocity(frame));
    put_entry(p, fields.position, index, &position, WORDS(vec3), lanes);
    put_entry(p, fields.velocity, index, &velocity, WORDS(vec6), lanes);
    if (fields.orientation != FIELD_xquat) {
        mat3 rows = transpose(frame->pose.rotation);
        put_entry(p, fields.orientation, index, &rows, WORDS(mat3), lanes);
    } else if (HAS_FIELD(p, xquat)) {
        quat rotation = matrix_quat(frame->pose.rotation);
        put_entry(p, FIELD_xquat, index, &rotation, WORDS(quat), lanes);
    }
}

STX_INLINE int count_if_wanted(const Pack *p, FrameFields fields, int count) {
    void *const *arrays = p->job->fields;
    return arrays[fields.position] || arrays[fields.orientation] || arrays[fields.velocity] ? count
                                                                                            : 0;
}

STX_INLINE void write_poses(const Pack *p, LaneSet lanes) {
    const FrameFields bodies = {FIELD_xpos, FIELD_xquat, FIELD_xvel};
    const FrameFields sites = {FIELD_site_xpos, FIELD_site_xmat, FIELD_site_xvel};
    const FrameFields geoms = {FIELD_geom_xpos, FIELD_geom_xmat, FIELD_geom_xvel};
    const Counts *n = &p->plan->count;
    TEAM_FOR(body, count_if_wanted(p, bodies, n->bodies)) {
        FrameState frame = body_frame(p, body);
        put_frame(p, bodies, body, &frame, lanes);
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
}

STX_INLINE bool has_poses(const Pack *p) {
    bool found = false;
#define X(name, type, flags, ...) found |= ((flags) & FIELD_POSE) && HAS_FIELD(p, name);
    BATCH_FIELDS(X)
#undef X
    return found;
}

/* Writes the poses from which a step started, once the solver has reused the frames' memory. */
STX_NOINLINE void write_step_poses(const Pack *p, mask healthy) {
    team_sync();
    if (!p->job->senses)
        noinline_kinematics(p);
    write_poses(p, lanes_of(healthy));
    team_sync();
}
