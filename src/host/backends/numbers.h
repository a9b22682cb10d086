/* Sizes and converts the number types that arrays have. */
#pragma once

#include <stdbool.h>
#include <stiction/base.h>

static inline stx_type scalar_type(bool single) {
    return single ? STX_FLOAT32 : STX_FLOAT64;
}

static inline size_t type_bytes(stx_type type) {
    return type == STX_FLOAT64 ? sizeof(double) : sizeof(float);
}

/* Converts `count` numbers. The two types must be the same, or both be floating-point. */
void convert_numbers(void *to, stx_type to_type, const void *from, stx_type from_type,
                     size_t count);
