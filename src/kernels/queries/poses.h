/* Writes those poses and velocities of bodies, sites and geoms that the batch has arrays for. */
#pragma once

#include "kernels/dynamics/frames.h"

/* Three fields in a row: position, orientation, velocity. */
STX_NOINLINE void put_frame(const Pack *p, Field first, int index, const FrameState *frame_state, LaneSet lanes) {
    vec3 position = frame_position(frame_state);
    vec6 velocity = v6(frame_state->velocity.w, frame_velocity(frame_state));
    put_entry(p, first, index, &position, WORDS(vec3), lanes);
    put_entry(p, (Field)(first + 2), index, &velocity, WORDS(vec6), lanes);
    if (first != FIELD_xpos) {
        mat3 rows = transpose(frame_state->pose.rotation);
        put_entry(p, (Field)(first + 1), index, &rows, WORDS(mat3), lanes);
    } else if (HAS_FIELD(p, xquat)) {
        quat rotation = matrix_quat(frame_state->pose.rotation);
        put_entry(p, FIELD_xquat, index, &rotation, WORDS(quat), lanes);
    }
}

STX_INLINE int count_if_wanted(const Pack *p, Field first, int count) {
    void *const *fields = p->job->fields + first;
    return fields[0] || fields[1] || fields[2] ? count : 0;
}

STX_INLINE void write_poses(const Pack *p, LaneSet lanes) {
    const Counts *n = &p->plan->count;
    TEAM_FOR(body, count_if_wanted(p, FIELD_xpos, n->bodies)) {
        FrameState frame_state = body_frame(p, body);
        put_frame(p, FIELD_xpos, body, &frame_state, lanes);
    }
    TEAM_FOR(marker, HAS_FIELD(p, node_pos) ? n->markers : 0) {
        Object center = {OBJECT_INERTIAL, p->plan->markers[marker]};
        FrameState frame_state = object_frame(p, center);
        vec3 position = frame_position(&frame_state);
        put_entry(p, FIELD_node_pos, marker, &position, WORDS(vec3), lanes);
    }
    TEAM_FOR(site, count_if_wanted(p, FIELD_site_xpos, n->sites)) {
        FrameState frame_state = site_frame(p, site);
        put_frame(p, FIELD_site_xpos, site, &frame_state, lanes);
    }
    TEAM_FOR(geom, count_if_wanted(p, FIELD_geom_xpos, n->geoms)) {
        FrameState frame_state = geom_frame(p, geom);
        put_frame(p, FIELD_geom_xpos, geom, &frame_state, lanes);
    }
}
