/* Puts worlds back at the job's start. */
#pragma once

#include "kernels/pack.h"

FN LaneSet chosen_lanes(const Pack *p) {
    LaneSet chosen = 0;
    FOR_LANES(lane, p->present) {
        chosen |= (LaneSet)(!p->job->chosen || p->job->chosen[p->first_world + lane]) << lane;
    }
    return chosen;
}

/* Zero if `values` is NULL. Returns what follows the row in `values`. */
FN const scalar *fill_field(const Pack *p, Field field, const scalar *values, LaneSet lanes) {
    int width = p->job->row_words[field];
    FOR_LANES(lane, lanes) {
        scalar *row = (scalar *)p->job->fields[field] + (ptrdiff_t)(p->first_world + lane) * width;
        TEAM_FOR(i, width) {
            row[i] = values ? values[i] : 0;
        }
    }
    return values ? values + width : NULL;
}

STAGE void reset_worlds(const Pack *p, LaneSet lanes) {
    const scalar *start = fill_field(p, FIELD_qpos, (const scalar *)p->job->start, lanes);
    fill_field(p, FIELD_ctrl, fill_field(p, FIELD_qvel, start, lanes), lanes);
    fill_field(p, FIELD_position_low, NULL, lanes);
    fill_field(p, FIELD_dv, NULL, lanes);
    fill_field(p, FIELD_row_impulse, NULL, lanes);
    fill_field(p, FIELD_residual, NULL, lanes);
    FOR_LANES(lane, TEAM_LEADER ? lanes : 0) {
        *WORLD_ROW(p, double, time, lane) = p->job->start_time;
        *WORLD_ROW(p, int32_t, status, lane) = 0;
        *WORLD_ROW(p, int32_t, iterations, lane) = 0;
        *WORLD_ROW(p, int32_t, ncon, lane) = 0;
    }
    team_sync();
}
