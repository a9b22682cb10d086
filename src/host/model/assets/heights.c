/* Allocates and normalises height fields. */
#include "host/model/assets/heights.h"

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

static void normalize_heights(ModelHeightField *field) {
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < field->rows * field->columns; i++) {
        low = fmin(low, field->heights[i]);
        high = fmax(high, field->heights[i]);
    }
    for (int i = 0; i < field->rows * field->columns; i++)
        field->heights[i] = high > low ? (field->heights[i] - low) / (high - low) : 0;
}

int model_add_height_field(stx_model *model, ModelHeightField field) {
    normalize_heights(&field);
    model->height_fields[model->count.height_fields] = field;
    return model->count.height_fields++;
}
