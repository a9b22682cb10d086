/* Resets worlds to the start state that the job holds. */
#pragma once

#include "kernels/data/access.h"

/* Fills a field from `values`, or with zeros if that is NULL. Returns the rest of `values`. */
STX_INLINE const scalar *fill_field(const Pack *p, Field field, const scalar *values,
                                    LaneSet lanes) {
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

STX_INLINE void clear_field(const Pack *p, Field field, FieldType type, LaneSet lanes) {
    STX_ASSERT(type != FIELD_DOUBLE);
    if (type == FIELD_SCALAR) {
        fill_field(p, field, NULL, lanes);
        return;
    }
    FOR_LANES(lane, p->job->fields[field] ? lanes : 0) {
        TEAM_FOR(i, p->job->row_words[field]) {
            ROW_OF(p, int32_t, field, lane)[i] = 0;
        }
    }
}

/* Fills a field from the keyframe's `row`, unless the caller gave values for each world. Returns
 * the rest of that row. */
STX_INLINE const scalar *start_field(const Pack *p, Field field, const scalar *row, LaneSet lanes) {
    const ResetSource *start = &p->job->start;
    const void *given = field == FIELD_qpos   ? start->qpos
                        : field == FIELD_qvel ? start->qvel
                                              : NULL;
    copy_rows(p, field, given, given ? lanes : 0);
    return fill_field(p, field, row, given ? 0 : lanes);
}

STX_STAGE void reset_worlds(const Pack *p, LaneSet lanes) {
    const ResetSource *start = &p->job->start;
    const scalar *row = (const scalar *)start->row;
#define X(name, type, flags, ...)                                                                  \
    if ((flags) & FIELD_KEYFRAME)                                                                  \
        row = start_field(p, FIELD_##name, row, lanes);                                            \
    if ((flags) & FIELD_CLEARED)                                                                   \
        clear_field(p, FIELD_##name, type, lanes);
    BATCH_FIELDS(X)
#undef X
    TEAM_FOR(i, start->at_qpos0 && !start->qpos ? p->plan->count.qpos : 0) {
        put_word(p, FIELD_qpos, i, PARAM(p, Qpos0Params, i, position), lanes);
    }
    FOR_LANES(lane, TEAM_LEADER ? lanes : 0) {
        *WORLD_ROW(p, double, time, lane) = start->time;
        *WORLD_ROW(p, int32_t, status, lane) = *WORLD_ROW(p, int32_t, parameter_status, lane);
    }
    team_sync();
}
