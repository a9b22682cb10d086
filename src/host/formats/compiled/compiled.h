/* This reader takes the arrays of a model that MuJoCo has compiled. */
#pragma once

#include "host/formats/reader.h"

void compiled_read(Reader *r, const stx_named_array *arrays, size_t count);
