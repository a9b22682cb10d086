/* Paths that one file gives for another. */
#pragma once

#include "host/support/arena.h"

/* `name`, in the folder of `file` unless it is absolute. Backslashes count as slashes. */
char *path_beside(Arena *arena, const char *file, const char *name);

/* Whether the name ends with a dot and this extension, in either case. */
bool has_extension(const char *path, const char *extension);
