/* Puts worlds back at the job's start. */
#pragma once

#include "kernels/access.h"

/* Zero if `values` is NULL. Returns what follows the row in `values`. */
FN const scalar *fill_field(const Pack *p, Field field, const scalar *values, LaneSet lanes) {
    int width = p->job->fields[field] ? p->job->row_words[field] : 0;
    TEAM_FOR(i, width) {
        put_word(p, field, i, splat(values ? values[i] : 0), lanes);
    }
    return values ? values + width : NULL;
}

STAGE void reset_worlds(const Pack *p, LaneSet lanes) {
    const scalar *start = (const scalar *)p->job->start;
    ROLLED
    for (int field = FIELD_qpos; field <= FIELD_mocap_quat; field++)
        start = fill_field(p, (Field)field, start, lanes);
    TEAM_FOR(i, p->job->starts_at_home ? p->plan->count.qpos : 0) {
        put_word(p, FIELD_qpos, i, PARAM(p, HomeParams, i, position), lanes);
    }
    const Field cleared[] = {FIELD_qfrc_applied, FIELD_xfrc_applied, FIELD_position_low, FIELD_dv,
                             FIELD_row_impulse,  FIELD_residual,     FIELD_sensordata};
    UNROLLED
    for (size_t i = 0; i < sizeof cleared / sizeof *cleared; i++)
        fill_field(p, cleared[i], NULL, lanes);
    FOR_LANES(lane, TEAM_LEADER ? lanes : 0) {
        *WORLD_ROW(p, double, time, lane) = p->job->start_time;
        *WORLD_ROW(p, int32_t, status, lane) = *WORLD_ROW(p, int32_t, parameter_status, lane);
        *WORLD_ROW(p, int32_t, iterations, lane) = 0;
        *WORLD_ROW(p, int32_t, ncon, lane) = 0;
        *WORLD_ROW(p, int32_t, remembered, lane) = 0;
    }
    team_sync();
}
