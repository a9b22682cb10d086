#include "host/formats/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/support/disk.h"

/* The longest name that matches. */
static const stx_file *find_given(const Files *files, const char *path) {
    const stx_file *best = NULL;
    size_t length = strlen(path);
    for (int64_t i = 0; i < files->count; i++) {
        const stx_file *file = &files->given[i];
        size_t own = strlen(file->name);
        if (own <= length && strcmp(path + length - own, file->name) == 0 &&
            (own == length || path[length - own - 1] == '/') && (!best || own > strlen(best->name)))
            best = file;
    }
    return best;
}

FileIdentity file_identity(const Files *files, const char *path) {
    const stx_file *given = find_given(files, path);
    struct stat facts;
    if (given)
        return (FileIdentity){true, UINT64_MAX, (uint64_t)(given - files->given)};
    return stat(path, &facts) == 0 ? (FileIdentity){true, facts.st_dev, facts.st_ino}
                                   : (FileIdentity){0};
}

/* Stops soon after the limit, since a pipe need not end. Returns an errno. */
static int read_bytes(FILE *file, char **bytes, size_t *size) {
    for (size_t room = 1 << 16; *size <= MAX_FILE_BYTES; room *= 2) {
        char *larger = realloc(*bytes, room + 1);
        if (!larger)
            return ENOMEM;
        *bytes = larger;
        *size += fread(larger + *size, 1, room + 1 - *size, file);
        if (*size <= room)
            return ferror(file) ? errno : 0;
    }
    return 0;
}

static stx_status keep_bytes(const char *path, const char *bytes, size_t size, Arena *arena,
                             Bytes *kept, stx_error *error) {
    Source file = {path, 0};
    if (size > MAX_FILE_BYTES)
        return fail_at(error, STX_ERROR_FILE, file, "the file passes the limit of %d MiB",
                       MAX_FILE_BYTES >> 20);
    char *copy = ARENA_ARRAY(arena, char, size + 1);
    if (!copy)
        return fail_memory(error);
    *kept = (Bytes){memcpy(copy, bytes, size), size};
    return refuse_lfs_pointer(path, copy, error);
}

static stx_status read_from_disk(const char *path, Source wanted_at, Arena *arena, Bytes *file,
                                 stx_error *error) {
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = fopen(path, "rb");
    int cause = stream ? read_bytes(stream, &bytes, &size) : errno;
    if (stream)
        fclose(stream);
    stx_status status = bytes && !cause ? keep_bytes(path, bytes, size, arena, file, error)
                                        : fail_reading(path, cause, wanted_at, error);
    free(bytes);
    return status;
}

stx_status file_read(const Files *files, const char *path, Source wanted_at, Arena *arena,
                     Bytes *file, stx_error *error) {
    const stx_file *given = find_given(files, path);
    TRY(given ? keep_bytes(path, given->size ? given->bytes : "", given->size, arena, file, error)
              : read_from_disk(path, wanted_at, arena, file, error));
    return model_add_file(files->model, path, error);
}
