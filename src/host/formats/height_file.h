/* Height fields as PNG images, or in MuJoCo's binary format. */
#pragma once

#include "host/formats/files.h"

enum { MAX_HEIGHTS = 1 << 26 };

/* Sets the rows, the columns and the heights as stored, from the lowest y up. Those go in `kept`.
 */
stx_status heights_read(const Files *files, const char *path, bool is_png, Source wanted_at,
                        Arena *scratch, Arena *kept, ModelHeightField *field, stx_error *error);

/* Checks the size, and allocates zero heights. */
stx_status heights_allocate(ModelHeightField *field, int64_t rows, int64_t columns, Source source,
                            Arena *kept, stx_error *error);
