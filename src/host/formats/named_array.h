/* Reads the elements of a caller's array, whatever their type. */
#pragma once

#include <stiction/model.h>

/* Returns an element of any array, which may be infinite or NaN. */
static inline double element_of(const stx_named_array *array, size_t index) {
    switch ((stx_type)array->type) {
    case STX_FLOAT32:
        return ((const float *)array->data)[index];
    case STX_FLOAT64:
        return ((const double *)array->data)[index];
    case STX_INT32:
        return ((const int32_t *)array->data)[index];
    case STX_UINT8:
        break;
    }
    return ((const uint8_t *)array->data)[index];
}

static inline size_t element_bytes(const stx_named_array *array) {
    return array->type == STX_UINT8     ? 1
           : array->type == STX_FLOAT64 ? sizeof(double)
                                        : sizeof(float);
}
