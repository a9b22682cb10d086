/* Whole files, and text however an editor saved it. */
#pragma once

#include "host/support/arena.h"
#include "host/support/error.h"

enum { MOST_FILE_BYTES = 1 << 28 };

typedef struct Bytes {
    const char *data;
    size_t size;
} Bytes;

/* `wanted_at` is where another file asked for this one, if one did. */
stx_status file_read(const char *path, Source wanted_at, Arena *arena, Bytes *file,
                     stx_error *error);

/* Gives UTF-8 without a byte order mark, from UTF-8, UTF-16 or Latin-1. Messages call it `name`. */
stx_status text_decode(const char *bytes, size_t size, const char *name, Arena *arena, char **text,
                       stx_error *error);
