/* Hulls and height fields, laid out as MuJoCo's model has its meshes and fields, and the
 * surfaces of soft bodies. */
#pragma once

#include "host/model/model.h"

enum { ASSET_ARRAY_COUNT = 15 };

/* NULL past the last. */
const char *asset_array_name(int index);

stx_status export_asset_arrays(stx_model *model, stx_array *arrays, stx_error *error);
