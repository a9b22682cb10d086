/* The arrays that users read from a model, under MuJoCo's names. */
#pragma once

#include "host/model/model.h"

/* Fills model->arrays. */
stx_status model_export_arrays(stx_model *model, stx_error *error);
