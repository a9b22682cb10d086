/* Finds and reads the files of a model. Files that the caller gave in memory come before the
 * disk. */
#pragma once

#include "host/model/model.h"

/* A file has at most this many bytes, as do all the XML files of a model together. */
enum { MAX_FILE_BYTES = 1 << 28 };

typedef struct Files {
    const stx_file *given;
    int64_t count;
    stx_model *model; /* the model that records each path that is read */
} Files;

typedef struct Bytes {
    const char *data;
    size_t size;
} Bytes;

/* All paths that lead to one file have the same identity. */
typedef struct FileIdentity {
    bool exists;
    uint64_t device, number;
} FileIdentity;

FileIdentity file_identity(const Files *files, const char *path);

static inline bool file_exists(const Files *files, const char *path) {
    return file_identity(files, path).exists;
}

/* Reads a whole file into `arena`, and appends a null byte that `size` does not count. `referrer`
 * is the place where another file names this one, if one does. */
stx_status file_read(const Files *files, const char *path, Source referrer, Arena *arena,
                     Bytes *file, stx_error *error);

/* Returns the path of `name`, which is in the folder of `file` unless it is absolute. Backslashes
 * in `name` count as slashes. */
char *path_beside(Arena *arena, const char *file, const char *name);

/* Tests whether a path ends with a dot and this extension, in either case. */
bool has_extension(const char *path, const char *extension);
