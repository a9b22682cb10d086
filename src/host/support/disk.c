/* File errors and temporary output files are implemented here with POSIX calls. */
#include "host/support/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A check of free space allows this many bytes for a format's own metadata. */
enum { SPARE_BYTES = 1 << 17 };

static stx_status fail_access(const char *verb, const char *path, int cause, Source included_at,
                              stx_error *error) {
    char reason[128] = "the cause is unknown";
    if (cause)
        strerror_r(cause, reason, sizeof reason);
    return fail_at(error, cause == ENOMEM ? STX_ERROR_MEMORY : STX_ERROR_FILE, included_at,
                   "%s: cannot %s the file: %s", path, verb, reason);
}

stx_status fail_reading(const char *path, int cause, Source included_at, stx_error *error) {
    return fail_access("read", path, cause, included_at, error);
}

stx_status fail_writing(const char *path, int cause, stx_error *error) {
    return fail_access("write", path, cause, (Source){NULL, 0}, error);
}

stx_status refuse_lfs_pointer(const char *path, const char *start, stx_error *error) {
    static const char POINTER[] = "version https://git-lfs";
    if (strncmp(start, POINTER, strlen(POINTER)) != 0)
        return STX_OK;
    return fail_at(error, STX_ERROR_FILE, ((Source){path, 0}),
                   "this is a Git LFS pointer; fetch the file itself with 'git lfs pull'");
}

/* Fills `info` for an ordinary file and returns "". For a file that does not exist yet, fills
 * `info` for its folder and returns its name. Returns NULL otherwise. */
static const char *identify(const char *path, struct stat *info) {
    if (stat(path, info) == 0)
        return S_ISREG(info->st_mode) ? "" : NULL;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    return stat(folder, info) == 0 ? name : NULL;
}

bool is_same_file(const char *first, const char *second) {
    struct stat a, b;
    first = first ? identify(first, &a) : NULL;
    second = second ? identify(second, &b) : NULL;
    return first && second && strcmp(first, second) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* Creates the temporary file under the first free name. Returns 0 or an errno. */
static int create_partial(TempFile *temp) {
    for (int number = 1;; number++) {
        /* A precision of 0 prints nothing for a 0. */
        if (snprintf(temp->partial, PATH_MAX, "%s.partial%.0d", temp->path,
                     number > 1 ? number : 0) >= PATH_MAX)
            return ENAMETOOLONG;
        int file = open(temp->partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0)
            return close(file) == 0 ? 0 : errno;
        if (errno != EEXIST)
            return errno;
    }
}

stx_status temp_file_create(TempFile *temp, const char *name, stx_error *error) {
    struct stat earlier;
    bool exists = stat(name, &earlier) == 0;
    temp->name = name;
    *temp->partial = '\0';
    if (!*name || (exists && !S_ISREG(earlier.st_mode)))
        return fail(error, STX_ERROR_FILE, "%s: an output must be an ordinary file", name);
    if (exists && (access(name, W_OK) != 0 || !realpath(name, temp->path)))
        return fail_writing(name, errno, error);
    if (!exists)
        snprintf(temp->path, PATH_MAX, "%s", name);
    int cause = create_partial(temp);
    if (cause) {
        *temp->partial = '\0';
        return fail_writing(name, cause, error);
    }
    /* The new file takes the permissions of the old, so that a private file stays private. A
     * failure is ignored, since some file systems have no permissions. */
    if (exists)
        chmod(temp->partial, (earlier.st_mode & 0777) | S_IRUSR | S_IWUSR);
    return STX_OK;
}

stx_status temp_file_check_space(const TempFile *temp, size_t bytes, stx_error *error) {
    int file = open(temp->partial, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return fail_writing(temp->name, errno, error);
    off_t end = lseek(file, 0, SEEK_END);
    int cause = posix_fallocate(file, end, (off_t)(bytes + SPARE_BYTES));
    bool is_full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    cause = ftruncate(file, end) != 0 ? errno : is_full ? cause : 0;
    close(file);
    return cause ? fail_writing(temp->name, cause, error) : STX_OK;
}

/* Flushes a file to the disk. Otherwise a power failure just after the rename could leave neither
 * the old file nor the new. */
static bool sync_file(const char *path) {
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool is_synced = file >= 0 && (fsync(file) == 0 || errno == EINVAL);
    return file >= 0 && close(file) == 0 && is_synced;
}

stx_status temp_file_commit(TempFile *temp, stx_error *error) {
    bool replaces = access(temp->path, F_OK) == 0;
    if ((replaces && !sync_file(temp->partial)) || rename(temp->partial, temp->path) != 0)
        return fail_writing(temp->name, errno, error);
    *temp->partial = '\0';
    return STX_OK;
}

void temp_file_discard(TempFile *temp) {
    if (*temp->partial)
        unlink(temp->partial);
    *temp->partial = '\0';
}
