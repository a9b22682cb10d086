/* Converts arrays between single and double precision. */
#include "host/backends/numbers.h"
#include "kernels/base/compiler.h"

#include <string.h>

void convert_numbers(void *to, stx_type to_type, const void *from, stx_type from_type,
                     size_t count) {
    STX_ASSERT((to_type == STX_INT32) == (from_type == STX_INT32));
    if (!count) /* Either pointer may be NULL for an empty array. */
        return;
    if (to_type == from_type) {
        memmove(to, from, count * type_bytes(to_type));
    } else if (to_type == STX_FLOAT32) {
        for (size_t i = 0; i < count; i++)
            ((float *)to)[i] = (float)((const double *)from)[i];
    } else {
        for (size_t i = 0; i < count; i++)
            ((double *)to)[i] = ((const float *)from)[i];
    }
}
