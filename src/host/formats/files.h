/* Finds and reads the files of a model. Files that the caller gave in memory come before the
 * disk. */
#pragma once

#include "host/model/model.h"

/* A file has at most this many bytes, as do all the XML files of a model together. */
enum { MAX_FILE_BYTES = 1 << 28 };

typedef struct Files {
    const stx_file *given;
    int64_t count;
    stx_model *model;        /* the model that records each path that is read, or NULL */
    const char *folder;      /* where relative paths start, or NULL for the working directory */
    const stx_model *loaded; /* the model that reads on demand, or NULL */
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

/* Returns the file in memory whose name is the longest that matches the path, or NULL. */
const stx_file *find_given(const Files *files, const char *path);

FileIdentity file_identity(const Files *files, const char *path);

static inline bool file_exists(const Files *files, const char *path) {
    return file_identity(files, path).exists;
}

/* Reads a whole file into `arena`, and appends a null byte that `size` does not count. `referrer`
 * is the place where another file names this one, if one does. */
stx_status file_read(const Files *files, const char *path, Source referrer, Arena *arena,
                     Bytes *file, stx_error *error);

/* Fills `start` with a file's first `size` - 1 bytes and a null byte. It is empty if the file
 * cannot be read. */
void file_peek(const Files *files, const char *path, char *start, size_t size);

/* Returns whether a path on the disk leads to an ordinary file that file_read() would accept. */
bool is_readable_file(const char *path);

/* Returns the path of `name`, which is in the folder of `file` unless it is absolute. Backslashes
 * in `name` count as slashes. */
char *path_beside(Arena *arena, const char *file, const char *name);

/* Tests whether a path ends with a dot and this extension, in either case. */
bool has_extension(const char *path, const char *extension);
