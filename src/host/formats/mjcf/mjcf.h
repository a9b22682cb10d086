/* MuJoCo's model format. */
#pragma once

#include "host/model/model.h"

/* Reads `text`, or the file at `path` if that is NULL. On failure, *model may still need freeing.
 */
stx_status mjcf_read(const char *path, const char *text, const stx_load_options *options,
                     Arena *scratch, stx_model **model, stx_error *error);
