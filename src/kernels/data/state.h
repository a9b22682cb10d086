/* Moves a pack's state between the batch's arrays, which are authoritative, and the pack's working
 * memory. */
#pragma once

#include "kernels/data/access.h"

/* Returns the number of tiles in a row. A tile is LANES words from each of LANES worlds, and is
 * transposed as it moves. */
STX_INLINE int count_tiles(const Pack *p, Field field) {
    return (p->job->row_words[field] + LANES - 1) / LANES;
}

STX_INLINE int tile_width(const Pack *p, Field field, int first) {
    if (LANES == 1)
        return 1;
    int left = p->job->row_words[field] - first;
    return left < LANES ? left : LANES;
}

/* Reads `width` words of each world, whose rows are `pitch` words apart. */
STX_INLINE void load_tile(const Pack *p, const scalar *words, ptrdiff_t pitch, int width,
                          real *values) {
    real tile[LANES];
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        tile[lane] = p->present >> lane & 1 ? load_first(words + lane * pitch, width) : ZERO;
    transpose_lanes(tile);
    UNROLLED
    for (int k = 0; k < LANES; k++)
        if (k < width)
            values[k] = tile[k];
}

/* Writes them, and turns -0 into +0 as put_word() does. */
STX_INLINE void store_tile(scalar *words, ptrdiff_t pitch, int width, const real *values,
                           LaneSet lanes) {
    real tile[LANES];
    UNROLLED
    for (int k = 0; k < LANES; k++)
        tile[k] = k < width ? values[k] + 0 : ZERO;
    transpose_lanes(tile);
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        if (lanes >> lane & 1)
            store_first(words + lane * pitch, width, tile[lane]);
}

STX_STAGE void gather_tile(const Pack *p, Field field, int first, real *values) {
    load_tile(p, ROW_OF(p, scalar, field, 0) + first, p->job->row_words[field],
              tile_width(p, field, first), values);
}

STX_STAGE void scatter_tile(const Pack *p, Field field, int first, const real *values,
                            LaneSet lanes) {
    store_tile(ROW_OF(p, scalar, field, 0) + first, p->job->row_words[field],
               tile_width(p, field, first), values, lanes);
}

STX_INLINE void gather_field(const Pack *p, Field field, real *values) {
    TEAM_FOR(tile, count_tiles(p, field)) {
        int first = tile * LANES;
        gather_tile(p, field, first, values + first);
    }
}

STX_INLINE void scatter_field(const Pack *p, Field field, const real *values, LaneSet lanes) {
    TEAM_FOR(tile, count_tiles(p, field)) {
        int first = tile * LANES;
        scatter_tile(p, field, first, values + first, lanes);
    }
}

/* Loads the compensation terms of qpos. A term belongs to the position that it was stored with, so
 * it is dropped where the user has written another. */
STX_INLINE void gather_compensation(const Pack *p) {
    TEAM_FOR(tile, count_tiles(p, FIELD_qpos)) {
        int first = tile * LANES;
        real stored[LANES], *compensation = p->qpos_compensation + first;
        gather_tile(p, FIELD_compensated_qpos, first, stored);
        gather_tile(p, FIELD_qpos_compensation, first, compensation);
        for (int k = 0; k < tile_width(p, FIELD_qpos, first); k++)
            compensation[k] =
                sel(less(ZERO, rabs(stored[k] - p->qpos[first + k])), ZERO, compensation[k]);
    }
}

STX_STAGE void gather_state(const Pack *p) {
    gather_field(p, FIELD_qpos, p->qpos);
    gather_field(p, FIELD_qvel, p->qvel);
    gather_field(p, FIELD_ctrl, p->ctrl);
    gather_compensation(p);
    team_sync();
}

/* Assembly alone needs only dv. */
STX_STAGE void gather_warm_start(const Pack *p, bool solves) {
    gather_field(p, FIELD_dv, p->dv);
    if (solves)
        gather_field(p, FIELD_row_impulse, p->row_impulse);
    team_sync();
}

STX_STAGE void scatter_state(const Pack *p, LaneSet lanes) {
    scatter_field(p, FIELD_qpos, p->qpos, lanes);
    scatter_field(p, FIELD_qvel, p->qvel, lanes);
    scatter_field(p, FIELD_dv, p->dv, lanes);
    scatter_field(p, FIELD_row_impulse, p->row_impulse, lanes);

    scatter_field(p, FIELD_qpos_compensation, p->qpos_compensation, lanes);
    scatter_field(p, FIELD_compensated_qpos, p->qpos, lanes);
}
