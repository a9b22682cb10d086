/* Hulls and height fields, laid out as MuJoCo's model has its meshes and fields. */
#pragma once

#include "host/model/model.h"

enum { ASSET_ARRAY_COUNT = 11 };

/* NULL past the last. */
const char *asset_array_name(int index);

stx_status export_asset_arrays(stx_model *model, stx_array *arrays, stx_error *error);
