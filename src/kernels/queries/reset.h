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

/* Puts each mocap body at its world's own body_pos and body_quat. */
STX_INLINE void place_mocap_bodies(const Pack *p, LaneSet lanes) {
    team_sync();
    TEAM_FOR(link, p->plan->count.links) {
        const Link *own = &p->plan->links[link];
        if (own->mocap == NONE)
            continue;
        vec3 position = field_vec3(p, FIELD_body_pos, 3 * own->first_body);
        quat rotation = field_quat(p, FIELD_body_quat, 4 * own->first_body);
        put_entry(p, FIELD_mocap_pos, own->mocap, &position, WORDS(vec3), lanes);
        put_entry(p, FIELD_mocap_quat, own->mocap, &rotation, WORDS(quat), lanes);
    }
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
    TEAM_FOR(equality, p->plan->count.starts_active) {
        FOR_LANES(lane, lanes) {
            WORLD_ROW(p, int32_t, eq_active, lane)[equality] = p->plan->starts_active[equality];
        }
    }
    if (start->at_qpos0 && is_per_world(p, TABLE_BodyPose))
        place_mocap_bodies(p, lanes);
    FOR_LANES(lane, TEAM_LEADER ? lanes : 0) {
        *WORLD_ROW(p, double, time, lane) = start->time;
        *WORLD_ROW(p, int32_t, status, lane) = *WORLD_ROW(p, int32_t, parameter_status, lane);
    }
    team_sync();
}
