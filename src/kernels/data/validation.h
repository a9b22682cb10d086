/* Decides which worlds are valid to step. An invalid world is flagged, and the others go on. */
#pragma once

#include <stiction/world_status.h>

#include "kernels/data/access.h"
#include "kernels/model/constants.h"

/* Flags the healthy lanes that any thread of the team found invalid, and returns the others. */
STX_INLINE mask flag_invalid(const Pack *p, mask healthy, mask valid, stx_world_status reason) {
    mask faulty = healthy & less(ZERO, team_max(p->reduce_buffer, sel(valid, ZERO, ONE)));
    bool flags = TEAM_LEADER && p->job->task != TASK_SENSE;
    FOR_LANES(lane, flags ? lanes_of(faulty) : 0) {
        *WORLD_ROW(p, int32_t, status, lane) = reason;
    }
    return and_not(healthy, faulty);
}

STX_INLINE mask all_within(const real *values, int count, scalar bound) {
    mask valid = all_lanes();
    TEAM_FOR(i, count) {
        valid &= within(values[i], bound);
    }
    return valid;
}

STX_INLINE mask field_within(const Pack *p, Field field, scalar bound) {
    mask valid = all_lanes();
    TEAM_FOR(i, p->job->fields[field] ? p->job->row_words[field] : 0) {
        valid &= within(field_word(p, field, i), bound);
    }
    return valid;
}

/* A shorter quaternion counts as zero, and cannot be normalised. */
#define MIN_QUAT_LENGTH_SQUARED 1e-12 /* of a unit quaternion */

STX_INLINE mask has_length(quat q) {
    return less(splat(K(MIN_QUAT_LENGTH_SQUARED)), quat_squared_norm(q));
}

STX_INLINE mask quaternions_have_length(const Pack *p) {
    mask valid = all_lanes();
    TEAM_FOR(mocap, p->plan->count.mocaps) {
        valid &= has_length(field_quat(p, FIELD_mocap_quat, 4 * mocap));
    }
    TEAM_FOR(j, p->plan->count.joints) {
        const Joint *joint = &p->plan->joints[j];
        if (joint->type == JOINT_FREE || joint->type == JOINT_BALL) {
            quat q = load_quat(p->qpos + joint->qpos + (joint->type == JOINT_FREE ? 3 : 0));
            valid &= has_length(q);
        }
    }
    return valid;
}

STX_INLINE mask state_is_valid(const Pack *p) {
    return all_within(p->qpos, p->plan->count.qpos, K(MAX_POSITION)) &
           all_within(p->qvel, p->plan->count.dofs, K(MAX_VELOCITY)) &
           field_within(p, FIELD_act, K(MAX_CONTROL)) &
           field_within(p, FIELD_mocap_pos, K(MAX_POSITION)) &
           field_within(p, FIELD_mocap_quat, K(MAX_POSITION)) & quaternions_have_length(p);
}

STX_INLINE mask controls_are_valid(const Pack *p) {
    return all_within(p->ctrl, p->plan->count.controls, K(MAX_CONTROL)) &
           field_within(p, FIELD_qfrc_applied, K(MAX_CONTROL)) &
           field_within(p, FIELD_xfrc_applied, K(MAX_CONTROL));
}

/* Returns the lanes to step: those that are not flagged, and whose state and controls are valid. */
STX_STAGE mask validate_worlds(const Pack *p) {
    LaneSet unflagged = 0;
    FOR_LANES(lane, chosen_lanes(p)) {
        unflagged |= (LaneSet)(*WORLD_ROW(p, int32_t, status, lane) == STX_WORLD_HEALTHY) << lane;
    }
    mask healthy = flag_invalid(p, lanes_mask(unflagged), state_is_valid(p), STX_WORLD_BAD_STATE);
    return flag_invalid(p, healthy, controls_are_valid(p), STX_WORLD_BAD_CONTROL);
}
