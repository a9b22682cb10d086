/* These functions export meshes and height fields in MuJoCo's layout, and the surfaces of soft
 * bodies. */
#pragma once

#include "host/model/model.h"

enum { ASSET_ARRAY_COUNT = 23 };

/* Returns the name of an array, or NULL past the last. */
const char *asset_array_name(int index);

stx_status export_asset_arrays(stx_model *model, stx_array *arrays, stx_error *error);
