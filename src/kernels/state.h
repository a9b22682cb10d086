/* Moves a pack's state between the batch's arrays, which are the truth, and its working memory. */
#pragma once

#include "kernels/access.h"
#include "kernels/tuning.h"

/* A row goes in squares: as many of its words as there are lanes, from each world. */
FN int count_squares(const Pack *p, Field field) {
    return (p->job->row_words[field] + LANES - 1) / LANES;
}

FN int square_width(const Pack *p, Field field, int first) {
    if (LANES == 1)
        return 1;
    int left = p->job->row_words[field] - first;
    return left < LANES ? left : LANES;
}

STAGE void gather_square(const Pack *p, Field field, int first, real *values) {
    const scalar *words = ROW_OF(p, scalar, field, 0) + first;
    ptrdiff_t pitch = p->job->row_words[field];
    int width = square_width(p, field, first);
    real square[LANES];
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        square[lane] = p->present >> lane & 1 ? load_first(words + lane * pitch, width) : ZERO;
    transpose_lanes(square);
    UNROLLED
    for (int k = 0; k < LANES; k++)
        if (k < width)
            values[k] = square[k];
}

/* As put_word(), it turns -0 into 0. */
STAGE void scatter_square(const Pack *p, Field field, int first, const real *values,
                          LaneSet lanes) {
    scalar *words = ROW_OF(p, scalar, field, 0) + first;
    ptrdiff_t pitch = p->job->row_words[field];
    int width = square_width(p, field, first);
    real square[LANES];
    UNROLLED
    for (int k = 0; k < LANES; k++)
        square[k] = k < width ? values[k] + 0 : ZERO;
    transpose_lanes(square);
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        if (lanes >> lane & 1)
            store_first(words + lane * pitch, width, square[lane]);
}

FN void gather_field(const Pack *p, Field field, real *values) {
    TEAM_FOR(square, count_squares(p, field)) {
        int first = square * LANES;
        gather_square(p, field, first, values + first);
    }
}

FN void scatter_field(const Pack *p, Field field, const real *values, LaneSet lanes) {
    TEAM_FOR(square, count_squares(p, field)) {
        int first = square * LANES;
        scatter_square(p, field, first, values + first, lanes);
    }
}

/* A low word belongs to the position that it was stored with, not to one that the user wrote. */
FN void gather_low_words(const Pack *p) {
    TEAM_FOR(square, count_squares(p, FIELD_qpos)) {
        int first = square * LANES;
        real seen[LANES], *low = p->position_low + first;
        gather_square(p, FIELD_position_seen, first, seen);
        gather_square(p, FIELD_position_low, first, low);
        for (int k = 0; k < square_width(p, FIELD_qpos, first); k++)
            low[k] = sel(less(ZERO, rabs(seen[k] - p->qpos[first + k])), ZERO, low[k]);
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
