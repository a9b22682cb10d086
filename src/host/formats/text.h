/* Text, however an editor saved it. */
#pragma once

#include "host/support/arena.h"
#include "host/support/error.h"

/* Gives UTF-8 without a byte order mark, from UTF-8, UTF-16 or Latin-1. Messages call it `name`. */
stx_status text_decode(const char *bytes, size_t size, const char *name, Arena *arena, char **text,
                       stx_error *error);
