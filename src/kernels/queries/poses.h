/* Writes those poses and velocities of bodies, sites and geoms that the batch has arrays for. */
#pragma once

#include "kernels/dynamics/frames.h"

typedef struct FrameFields {
    Field position, orientation, velocity;
} FrameFields;

/* A body's orientation is a quaternion, and any other a matrix by rows. */
STX_NOINLINE void put_frame(const Pack *p, FrameFields fields, int index,
                            const FrameState *frame_state, LaneSet lanes) {
    vec3 position = frame_position(frame_state);
    vec6 velocity = v6(frame_state->velocity.w, frame_velocity(frame_state));
    put_entry(p, fields.position, index, &position, WORDS(vec3), lanes);
    put_entry(p, fields.velocity, index, &velocity, WORDS(vec6), lanes);
    if (fields.orientation != FIELD_xquat) {
        mat3 rows = transpose(frame_state->pose.rotation);
        put_entry(p, fields.orientation, index, &rows, WORDS(mat3), lanes);
    } else if (HAS_FIELD(p, xquat)) {
        quat rotation = matrix_quat(frame_state->pose.rotation);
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
        FrameState frame_state = body_frame(p, body);
        put_frame(p, bodies, body, &frame_state, lanes);
    }
    TEAM_FOR(marker, HAS_FIELD(p, node_pos) ? n->markers : 0) {
        Object center = {OBJECT_INERTIAL, p->plan->markers[marker]};
        FrameState frame_state = object_frame(p, center);
        vec3 position = frame_position(&frame_state);
        put_entry(p, FIELD_node_pos, marker, &position, WORDS(vec3), lanes);
    }
    TEAM_FOR(site, count_if_wanted(p, sites, n->sites)) {
        FrameState frame_state = site_frame(p, site);
        put_frame(p, sites, site, &frame_state, lanes);
    }
    TEAM_FOR(geom, count_if_wanted(p, geoms, n->geoms)) {
        FrameState frame_state = geom_frame(p, geom);
        put_frame(p, geoms, geom, &frame_state, lanes);
    }
}
