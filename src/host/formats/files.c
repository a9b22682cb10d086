/* Reads files from memory or from the disk, and resolves the paths that one file gives for
 * another. */
#include "host/formats/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/support/disk.h"

const stx_file *find_given(const Files *files, const char *path) {
    const stx_file *best = NULL;
    size_t length = strlen(path);
    for (int64_t i = 0; i < files->count; i++) {
        const stx_file *file = &files->given[i];
        size_t name_length = strlen(file->name);
        if (name_length <= length && strcmp(path + length - name_length, file->name) == 0 &&
            (name_length == length || path[length - name_length - 1] == '/') &&
            (!best || name_length > strlen(best->name)))
            best = file;
    }
    return best;
}

FileIdentity file_identity(const Files *files, const char *path) {
    const stx_file *given = find_given(files, path);
    struct stat info;
    if (given)
        return (FileIdentity){true, UINT64_MAX, (uint64_t)(given - files->given)};
    return stat(path, &info) == 0 ? (FileIdentity){true, info.st_dev, info.st_ino}
                                  : (FileIdentity){0};
}

/* Reads to the end, or to just past the size limit, since a pipe may never end. Returns an
 * errno. */
static int read_bytes(FILE *file, char **bytes, size_t *size) {
    for (size_t capacity = 1 << 16; *size <= MAX_FILE_BYTES; capacity *= 2) {
        char *larger = realloc(*bytes, capacity + 1);
        if (!larger)
            return ENOMEM;
        *bytes = larger;
        *size += fread(larger + *size, 1, capacity + 1 - *size, file);
        if (*size <= capacity)
            return ferror(file) ? errno : 0;
    }
    return 0;
}

static stx_status copy_to_arena(const char *path, const char *bytes, size_t size, Arena *arena,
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

static stx_status read_from_disk(const char *path, Source referrer, Arena *arena, Bytes *file,
                                 stx_error *error) {
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = fopen(path, "rb");
    int cause = stream ? read_bytes(stream, &bytes, &size) : errno;
    if (stream)
        fclose(stream);
    stx_status status = bytes && !cause ? copy_to_arena(path, bytes, size, arena, file, error)
                                        : fail_reading(path, cause, referrer, error);
    free(bytes);
    return status;
}

stx_status file_read(const Files *files, const char *path, Source referrer, Arena *arena,
                     Bytes *file, stx_error *error) {
    const stx_file *given = find_given(files, path);
    const char *on_disk =
        files->folder && *path != '/' ? arena_format(arena, "%s/%s", files->folder, path) : path;
    if (!on_disk)
        return fail_memory(error);
    TRY(given
            ? copy_to_arena(path, given->size ? given->bytes : "", given->size, arena, file, error)
            : read_from_disk(on_disk, referrer, arena, file, error));
    if (files->loaded)
        model_mark_file_read(files->loaded, path);
    return files->model ? model_add_file(files->model, path, true, error) : STX_OK;
}

bool is_readable_file(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size <= MAX_FILE_BYTES &&
           access(path, R_OK) == 0;
}

void file_peek(const Files *files, const char *path, char *start, size_t size) {
    const stx_file *given = find_given(files, path);
    int descriptor = !given && is_readable_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    memset(start, 0, size);
    if (given && given->size)
        memcpy(start, given->bytes, given->size < size ? given->size : size - 1);
    if (descriptor < 0)
        return;
    if (read(descriptor, start, size - 1) < 0)
        *start = '\0';
    close(descriptor);
}

char *path_beside(Arena *arena, const char *file, const char *name) {
    const char *slash = strrchr(file, '/');
    int folder = slash && *name != '/' ? (int)(slash + 1 - file) : 0;
    char *path = arena_format(arena, "%.*s%s", folder, file, name);
    for (char *c = path ? strchr(path + folder, '\\') : NULL; c; c = strchr(c, '\\'))
        *c = '/';
    return path;
}

bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}
