/* Puts worlds back at the job's start. */
#pragma once

#include "kernels/data/access.h"

/* Zero if `values` is NULL. Returns what follows the row in `values`. */
STX_INLINE const scalar *fill_field(const Pack *p, Field field, const scalar *values, LaneSet lanes) {
    int width = p->job->fields[field] ? p->job->row_words[field] : 0;
    TEAM_FOR(i, width) {
        put_word(p, field, i, splat(values ? values[i] : 0), lanes);
    }
    return values ? values + width : NULL;
}

STX_INLINE void copy_rows(const Pack *p, Field field, const void *rows, LaneSet lanes) {
    int width = p->job->row_words[field];
    FOR_LANES(lane, lanes) {
        const scalar *row = (const scalar *)rows + (ptrdiff_t)(p->first_world + lane) * width;
        TEAM_FOR(i, width) {
            ROW_OF(p, scalar, field, lane)[i] = row[i];
        }
    }
}

STX_STAGE void reset_worlds(const Pack *p, LaneSet lanes) {
    const Start *start = &p->job->start;
    const scalar *row = (const scalar *)start->row;
    ROLLED
    for (int field = FIELD_qpos; field <= FIELD_mocap_quat; field++) {
        const void *own = field == FIELD_qpos   ? start->qpos
                          : field == FIELD_qvel ? start->qvel
                                                : NULL;
        row = fill_field(p, (Field)field, row, own ? 0 : lanes);
        copy_rows(p, (Field)field, own, own ? lanes : 0);
    }
    TEAM_FOR(i, start->at_qpos0 && !start->qpos ? p->plan->count.qpos : 0) {
        put_word(p, FIELD_qpos, i, PARAM(p, Qpos0Params, i, position), lanes);
    }
    const Field cleared[] = {FIELD_qfrc_applied, FIELD_xfrc_applied, FIELD_qpos_compensation,
                             FIELD_dv,           FIELD_row_impulse,  FIELD_ctrl_change,
                             FIELD_residual,     FIELD_sensordata};
    UNROLLED
    for (size_t i = 0; i < sizeof cleared / sizeof *cleared; i++)
        fill_field(p, cleared[i], NULL, lanes);
    FOR_LANES(lane, TEAM_LEADER ? lanes : 0) {
        *WORLD_ROW(p, double, time, lane) = start->time;
        *WORLD_ROW(p, int32_t, status, lane) = *WORLD_ROW(p, int32_t, parameter_status, lane);
        *WORLD_ROW(p, int32_t, iterations, lane) = 0;
        *WORLD_ROW(p, int32_t, missed_steps, lane) = 0;
        *WORLD_ROW(p, int32_t, ncon, lane) = 0;
        *WORLD_ROW(p, int32_t, cached_contacts, lane) = 0;
    }
    team_sync();
}
