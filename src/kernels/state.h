/* Moves a pack's state between the batch's arrays, which are the truth, and its working memory. */
#pragma once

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
