/* These functions export the arrays that users read from a model, under MuJoCo's names. */
#pragma once

#include "host/model/model.h"

/* Fills model->arrays. */
stx_status model_export_arrays(stx_model *model, stx_error *error);

/* Adds the arrays of assets. They are exported apart, since they are large and no plan reads
 * them. */
stx_status model_export_assets(stx_model *model, stx_error *error);

stx_array host_array(void *data, stx_type type, int rank, int rows, int width);
