/* These helpers copy the public structs that start with their size. A caller built against an
 * earlier version has a shorter struct, whose missing members keep their defaults. */
#pragma once

#include <string.h>

#include "host/support/error.h"

static inline stx_status check_struct_size(const void *given, size_t ours, stx_error *error) {
    size_t size = *(const size_t *)given;
    if (size <= sizeof(size_t) || size % sizeof(size_t))
        return fail(error, STX_ERROR_ARGUMENT, "a struct did not start from its defaults function");
    if (size > ours)
        return fail(error, STX_ERROR_ARGUMENT,
                    "a struct is from a later version than this library, or did not start from "
                    "its defaults function");
    return STX_OK;
}

static inline void copy_members(void *to, const void *from, size_t size) {
    memcpy((size_t *)to + 1, (const size_t *)from + 1, size - sizeof(size_t));
}

/* Copies the caller's struct `given`, which may be NULL, over the defaults in `ours`. */
static inline stx_status import_struct(void *ours, const void *given, stx_error *error) {
    if (!given)
        return STX_OK;
    TRY(check_struct_size(given, *(size_t *)ours, error));
    copy_members(ours, given, *(const size_t *)given);
    return STX_OK;
}

/* Copies as much of `ours` as the caller's struct `given` holds. */
static inline stx_status export_struct(void *given, const void *ours, stx_error *error) {
    TRY(check_struct_size(given, *(const size_t *)ours, error));
    copy_members(given, ours, *(size_t *)given);
    return STX_OK;
}
