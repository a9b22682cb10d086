/* Failures to read and write, and writing that never costs an earlier file. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "host/support/error.h"

/* `cause` is an errno, or 0 if a library gave none. `wanted_at` is where another file asked for
 * this one, if one did. */
stx_status fail_reading(const char *path, int cause, Source wanted_at, stx_error *error);
stx_status fail_writing(const char *path, int cause, stx_error *error);

/* Fails if the file, which starts with this text, only stands in for one that Git LFS keeps. */
stx_status refuse_lfs_pointer(const char *path, const char *start, stx_error *error);

/* Whether both are one path, or lead to one ordinary file. Either may be NULL. */
bool is_same_file(const char *first, const char *second);

/* A file that is written beside its place, as NAME.partial, and moved there when it is whole. If an
 * interrupted run has left that name, it is NAME.partial2, and so on. */
typedef struct Draft {
    const char *name;                       /* as the user gave it */
    char path[PATH_MAX], partial[PATH_MAX]; /* with links followed; the second is "" unless open */
} Draft;

/* Creates the partial file, empty. */
stx_status draft_open(Draft *draft, const char *name, stx_error *error);

/* Fails unless the disk can take so many more bytes. HDF5 does not recover from a write that fails,
 * so it is asked only for those that will succeed. */
stx_status draft_check_room(const Draft *draft, size_t bytes, stx_error *error);

/* Once the partial file is closed. */
stx_status draft_commit(Draft *draft, stx_error *error);

/* Removes the partial file, if there is one. */
void draft_discard(Draft *draft);
