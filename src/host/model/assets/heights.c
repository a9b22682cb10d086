/* Allocates, normalises and bakes height fields. */
#include "host/model/assets/heights.h"

#include "host/support/dense.h"

stx_status heights_allocate(ModelHeightField *field, int64_t rows, int64_t columns, Source source,
                            Arena *kept, stx_error *error) {
    if (rows < 2 || columns < 2)
        return fail_at(error, STX_ERROR_MODEL, source,
                       "a height field needs at least two rows and two columns");
    if (rows * columns > MAX_HEIGHTS)
        return fail_at(error, STX_ERROR_MODEL, source,
                       "the height field passes the limit of %d heights", MAX_HEIGHTS);
    field->rows = (int)rows;
    field->columns = (int)columns;
    field->heights = ARENA_ARRAY(kept, double, rows *columns);
    return field->heights ? STX_OK : fail_memory(error);
}

void normalize_heights(ModelHeightField *field) {
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < field->rows * field->columns; i++) {
        low = fmin(low, field->heights[i]);
        high = fmax(high, field->heights[i]);
    }
    for (int i = 0; i < field->rows * field->columns; i++)
        field->heights[i] = high > low ? (field->heights[i] - low) / (high - low) : 0;
}

int model_add_height_field(stx_model *model, ModelHeightField field) {

    model->height_fields[model->count.height_fields] = field;
    return model->count.height_fields++;
}

static int count_pyramid_levels(const ModelHeightField *field) {
    int levels = 1;
    while (count_pyramid_tiles(field->rows, levels) > 1 ||
           count_pyramid_tiles(field->columns, levels) > 1)
        levels++;
    return levels;
}

int64_t count_baked_heights(const ModelHeightField *field) {
    int64_t words = 2 * (int64_t)field->rows * field->columns;
    for (int level = 1; level <= count_pyramid_levels(field); level++)
        words += (int64_t)count_pyramid_tiles(field->rows, level) *
                 count_pyramid_tiles(field->columns, level);
    return words;
}

/* An internal edge is active if the far corner beyond it drops below the plane by this much. */
#define MIN_CREASE 1e-4 /* of a cell's width */

/* Returns a bit for each active edge of a cell. Those are the edges on the border, and those where
 * the ground is convex. Every internal edge belongs to one half 0. */
static int find_active_edges(const ModelHeightField *field, int column, int row) {
    ptrdiff_t up = field->columns;
    const double *low = field->heights + row * up + column;
    double least = MIN_CREASE * 2 * field->size[0] / (field->columns - 1) / field->size[2];
    bool first_row = !row || low[0] + low[1] - low[up + 1] - low[-up] > least;
    bool last_column =
        column == field->columns - 2 || low[1] + low[up + 1] - low[0] - low[up + 2] > least;
    bool diagonal = low[0] + low[up + 1] - low[1] - low[up] > least;
    return first_row | last_column << 1 | diagonal << 2 | !column << 3 |
           (row == field->rows - 2) << 4;
}

/* Sets each tile to the greatest of the `span` by `span` values of a finer grid that it covers. */
static void bake_level(const double *finer, int rows, int columns, int span, double *tiles,
                       int tile_rows, int tile_columns) {
    for (int tile = 0; tile < tile_rows * tile_columns; tile++) {
        int first_row = tile / tile_columns * 2, first_column = tile % tile_columns * 2;
        for (int row = first_row; row < first_row + span && row < rows; row++)
            for (int column = first_column; column < first_column + span && column < columns;
                 column++)
                tiles[tile] = fmax(tiles[tile], finer[(ptrdiff_t)row * columns + column]);
    }
}

void bake_height_field(const ModelHeightField *field, double *words) {
    int rows = field->rows, columns = field->columns;
    double *edges = words + (ptrdiff_t)rows * columns, *tiles = edges + (ptrdiff_t)rows * columns;
    dense_copy(words, field->heights, (ptrdiff_t)rows * columns);
    for (int row = 0; row + 1 < rows; row++)
        for (int column = 0; column + 1 < columns; column++)
            edges[(ptrdiff_t)row * columns + column] = find_active_edges(field, column, row);
    const double *finer = words;
    for (int level = 1; level <= count_pyramid_levels(field); level++) {
        int tile_rows = count_pyramid_tiles(field->rows, level),
            tile_columns = count_pyramid_tiles(field->columns, level);
        bake_level(finer, rows, columns, level == 1 ? 3 : 2, tiles, tile_rows, tile_columns);
        finer = tiles;
        tiles += (ptrdiff_t)tile_rows * tile_columns;
        rows = tile_rows;
        columns = tile_columns;
    }
}
