/* The files that a model is made from: those that the caller gave in memory, and then the disk's.
 */
#pragma once

#include "host/model/model.h"

enum { MAX_FILE_BYTES = 1 << 28 };

typedef struct Files {
    const stx_file *given;
    int64_t count;
    stx_model *model; /* which keeps the path of each that is read */
} Files;

typedef struct Bytes {
    const char *data;
    size_t size;
} Bytes;

/* The same for every path to one file. */
typedef struct FileIdentity {
    bool exists;
    uint64_t device, number;
} FileIdentity;

FileIdentity file_identity(const Files *files, const char *path);

static inline bool file_exists(const Files *files, const char *path) {
    return file_identity(files, path).exists;
}

/* `wanted_at` is where another file asked for this one, if one did. */
stx_status file_read(const Files *files, const char *path, Source wanted_at, Arena *arena,
                     Bytes *file, stx_error *error);
