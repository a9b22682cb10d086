/* Makes the height fields of a model. */
#pragma once

#include "host/model/model.h"

/* A height field has at most this many samples. */
enum { MAX_HEIGHTS = 1 << 26 };

/* Checks a height field's size, and allocates its heights as zeros. */
stx_status heights_allocate(ModelHeightField *field, int64_t rows, int64_t columns, Source source,
                            Arena *kept, stx_error *error);

/* Rescales the heights in place to run from 0 to 1. */
void normalize_heights(ModelHeightField *field);

/* Appends a field whose heights are from 0 to 1, and returns its index. */
int model_add_height_field(stx_model *model, ModelHeightField field);

/* These count and write a field's heights, active edges and pyramid, in the layout of HeightField
 * in kernels/model/collision.h. `words` must be zero. */
int64_t count_baked_heights(const ModelHeightField *field);
void bake_height_field(const ModelHeightField *field, double *words);
