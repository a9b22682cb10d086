/* Which worlds are fit to step. One that is not is flagged, and the others go on. */
#pragma once

#include <stiction/world_status.h>

#include "kernels/access.h"
#include "kernels/tuning.h"

/* Flags the healthy lanes where any member of the team found a fault, and returns the others. */
FN mask keep_sound(const Pack *p, mask healthy, mask sound, stx_world_status reason) {
    mask faulty = healthy & less(ZERO, team_max(p->votes, sel(sound, ZERO, ONE)));
    bool flags = TEAM_LEADER && p->job->task != TASK_SENSE;
    FOR_LANES(lane, flags ? lanes_of(faulty) : 0) {
        *WORLD_ROW(p, int32_t, status, lane) = reason;
    }
    return except(healthy, faulty);
}

FN mask all_within(const real *values, int count, scalar bound) {
    mask sound = all_lanes();
    TEAM_FOR(i, count) {
        sound &= within(values[i], bound);
    }
    return sound;
}

FN mask field_within(const Pack *p, Field field, scalar bound) {
    mask sound = all_lanes();
    TEAM_FOR(i, p->job->fields[field] ? p->job->row_words[field] : 0) {
        sound &= within(field_word(p, field, i), bound);
    }
    return sound;
}

FN mask has_length(quat q) {
    return less(splat(K(1e-12)), quat_squared_norm(q));
}

FN mask quaternions_have_length(const Pack *p) {
    mask sound = all_lanes();
    TEAM_FOR(mocap, p->plan->count.mocaps) {
        sound &= has_length(field_quat(p, FIELD_mocap_quat, 4 * mocap));
    }
    TEAM_FOR(j, p->plan->count.joints) {
        const Joint *joint = &p->plan->joints[j];
        if (joint->type == JOINT_FREE || joint->type == JOINT_BALL) {
            quat q = load_quat(p->qpos + joint->qpos + (joint->type == JOINT_FREE ? 3 : 0));
            sound &= has_length(q);
        }
    }
    return sound;
}

FN mask state_is_sound(const Pack *p) {
    return all_within(p->qpos, p->plan->count.qpos, K(ABSURD_POSITION)) &
           all_within(p->qvel, p->plan->count.dofs, K(ABSURD_VELOCITY)) &
           field_within(p, FIELD_act, K(ABSURD_CONTROL)) &
           field_within(p, FIELD_mocap_pos, K(ABSURD_POSITION)) &
           field_within(p, FIELD_mocap_quat, K(ABSURD_POSITION)) & quaternions_have_length(p);
}

FN mask controls_are_sound(const Pack *p) {
    return all_within(p->ctrl, p->plan->count.actuators, K(ABSURD_CONTROL)) &
           field_within(p, FIELD_qfrc_applied, K(ABSURD_CONTROL)) &
           field_within(p, FIELD_xfrc_applied, K(ABSURD_CONTROL));
}

/* The lanes fit to step: those not flagged before, whose state and controls make sense. */
STAGE mask admit_worlds(const Pack *p) {
    LaneSet unflagged = 0;
    FOR_LANES(lane, chosen_lanes(p)) {
        unflagged |= (LaneSet)(*WORLD_ROW(p, int32_t, status, lane) == STX_WORLD_HEALTHY) << lane;
    }
    mask healthy = keep_sound(p, lanes_mask(unflagged), state_is_sound(p), STX_WORLD_BAD_STATE);
    return keep_sound(p, healthy, controls_are_sound(p), STX_WORLD_BAD_CONTROL);
}
