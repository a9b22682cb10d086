/* Text files, however an editor saved them. */
#pragma once

#include "host/support/arena.h"
#include "host/support/error.h"

enum { MOST_TEXT_BYTES = 1 << 28 };

/* Reads a file as UTF-8 without a byte order mark, from UTF-8, UTF-16 or Latin-1. `wanted_at` is
 * where another file asked for this one, if one did. */
stx_status text_read(const char *path, Source wanted_at, Arena *arena, char **text,
                     stx_error *error);

/* The same for bytes in memory, which messages call `name`. */
stx_status text_decode(const char *bytes, size_t size, const char *name, Arena *arena, char **text,
                       stx_error *error);
