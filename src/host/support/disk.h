/* These helpers report file errors, and write files so that a failure never destroys an earlier
 * file. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "host/support/error.h"

/* Each of these reports a failure to access a file. `cause` is an errno, or 0 if a library gave
 * none. `included_at` is the place where another file referred to this one, if one did. */
stx_status fail_reading(const char *path, int cause, Source included_at, stx_error *error);
stx_status fail_writing(const char *path, int cause, stx_error *error);

/* Fails if `start`, the first bytes of the file, shows that the file is only a Git LFS pointer. */
stx_status refuse_lfs_pointer(const char *path, const char *start, stx_error *error);

/* Returns whether two paths name one ordinary file, which need not exist yet. Either may be
 * NULL. */
bool is_same_file(const char *first, const char *second);

/* An output is written beside its destination, as NAME.partial, and renamed when it is complete. If
 * an interrupted run has left that name, the output is NAME.partial2, and so on. */
typedef struct TempFile {
    const char *name;       /* the destination, as the user gave it */
    char path[PATH_MAX];    /* the destination, with symbolic links resolved */
    char partial[PATH_MAX]; /* the temporary file, or "" if there is none */
} TempFile;

/* Creates an empty temporary file for the destination `name`. */
stx_status temp_file_create(TempFile *temp, const char *name, stx_error *error);

/* Fails unless the disk can take `bytes` more. HDF5 does not recover from a failed write, so
 * callers check before they write. */
stx_status temp_file_check_space(const TempFile *temp, size_t bytes, stx_error *error);

/* Renames the temporary file, which must be closed, to its destination. */
stx_status temp_file_commit(TempFile *temp, stx_error *error);

/* Removes the temporary file, if there is one. */
void temp_file_discard(TempFile *temp);
