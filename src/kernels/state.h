/* Moves a pack's state between the batch's arrays, which are the truth, and its working memory. */
#pragma once

#include <stiction/world_status.h>

#include "kernels/access.h"
#include "kernels/tuning.h"

FN void gather_field(const Pack *p, Field field, real *values) {
    int width = p->job->row_words[field];
    const scalar *rows = (const scalar *)p->job->fields[field] + (ptrdiff_t)p->first_world * width;
    TEAM_FOR(i, width) {
        values[i] = ZERO;
    }
    FOR_LANES(lane, p->present) {
        TEAM_FOR(i, width) {
            LANE(values[i], lane) = rows[(ptrdiff_t)lane * width + i];
        }
    }
}

/* As put_word(), in the order that suits whole rows. */
FN void scatter_field(const Pack *p, Field field, const real *values, LaneSet lanes) {
    int width = p->job->row_words[field];
    scalar *rows = (scalar *)p->job->fields[field] + (ptrdiff_t)p->first_world * width;
    FOR_LANES(lane, lanes) {
        TEAM_FOR(i, width) {
            rows[(ptrdiff_t)lane * width + i] = LANE(values[i], lane) + 0;
        }
    }
}

/* A low word belongs to the position that it was stored with, not to one that the user wrote. */
FN void gather_low_words(const Pack *p) {
    TEAM_FOR(i, p->plan->count.qpos) {
        mask moved = less(ZERO, rabs(field_word(p, FIELD_position_seen, i) - p->qpos[i]));
        p->position_low[i] = sel(moved, ZERO, field_word(p, FIELD_position_low, i));
    }
}

STAGE void gather_state(const Pack *p) {
    gather_field(p, FIELD_qpos, p->qpos);
    gather_field(p, FIELD_qvel, p->qvel);
    gather_field(p, FIELD_ctrl, p->ctrl);
    gather_low_words(p);
    team_sync();
}

FN void note_controls(const Pack *p) {
    real mark = ONE, old = field_word(p, FIELD_unrest, UNREST_MARK);
    ROLLED
    for (int actuator = 0; actuator < p->plan->count.actuators; actuator++)
        mark = mad(p->ctrl[actuator], splat((scalar)(actuator + 2) * K(0.618)), mark);
    mask changed = less(ZERO, rabs(old)) & less(ZERO, rabs(mark - old));
    p->unrest[UNREST_MARK] = mark;
    p->unrest[UNREST_LEFT] =
        sel(changed, splat(K(AUTO_UNREST_TIME)), field_word(p, FIELD_unrest, UNREST_LEFT));
}

STAGE void gather_warm_start(const Pack *p) {
    gather_field(p, FIELD_dv, p->dv);
    gather_field(p, FIELD_row_impulse, p->row_impulse);
    if (TEAM_LEADER)
        note_controls(p);
    team_sync();
}

STAGE void scatter_state(const Pack *p, LaneSet lanes) {
    scatter_field(p, FIELD_qpos, p->qpos, lanes);
    scatter_field(p, FIELD_qvel, p->qvel, lanes);
    scatter_field(p, FIELD_dv, p->dv, lanes);
    scatter_field(p, FIELD_row_impulse, p->row_impulse, lanes);
    scatter_field(p, FIELD_unrest, p->unrest, lanes);
    scatter_field(p, FIELD_position_low, p->position_low, lanes);
    scatter_field(p, FIELD_position_seen, p->qpos, lanes);
}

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

/* How a solver fared in each lane. */
typedef struct Outcome {
    real iterations, residual;
    mask converged;
} Outcome;

STAGE void record_outcome(const Pack *p, const Outcome *outcome, mask healthy) {
    LaneSet converged = lanes_of(outcome->converged);
    real *unrest = &p->unrest[UNREST_LEFT];
    if (TEAM_LEADER)
        *unrest = sel(healthy, rmax(*unrest - p->timestep, ZERO), *unrest);
    FOR_LANES(lane, TEAM_LEADER ? lanes_of(healthy) : 0) {
        scalar residual = LANE(outcome->residual, lane);
        int32_t iterations = (int32_t)LANE(outcome->iterations, lane);
        int32_t *misses = WORLD_ROW(p, int32_t, missed_steps, lane);
        int32_t missed = !(converged >> lane & 1);
        *misses += *misses < INT32_MAX ? missed : 0;
        double *totals = WORLD_ROW(p, double, totals, lane);
        *WORLD_ROW(p, double, time, lane) += p->plan->timestep;
        *WORLD_ROW(p, scalar, residual, lane) = residual;
        *WORLD_ROW(p, int32_t, iterations, lane) = iterations;
        totals[TOTAL_STEPS] += 1;
        totals[TOTAL_UNCONVERGED] += missed;
        totals[TOTAL_ITERATIONS] += iterations;
        totals[TOTAL_RESIDUAL] += residual;
        totals[TOTAL_WORST_RESIDUAL] = fmax(totals[TOTAL_WORST_RESIDUAL], (double)residual);
    }
}
