/* Reads height fields from PNG images, and from MuJoCo's binary format. */
#pragma once

#include "host/formats/files.h"
#include "host/model/assets/heights.h"

/* Sets the rows, the columns and the unscaled heights, starting at the lowest y. The heights are
 * allocated from `kept`. */
stx_status heights_read(const Files *files, const char *path, bool is_png, Source referrer,
                        Arena *scratch, Arena *kept, ModelHeightField *field, stx_error *error);
