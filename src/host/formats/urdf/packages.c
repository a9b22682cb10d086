/* Finds the files that package:// and file:// addresses name. */
#include <stdlib.h>
#include <string.h>

#include "host/formats/urdf/urdf.h"

/* A package is sought in at most this many folders above that of the robot's file. */
enum { MAX_PARENTS = 8 };

typedef struct Search {
    const Files *files;
    Arena *arena;
    const char *found;
    stx_error tried;
} Search;

static void try_path(Search *s, const char *folder, int length, const char *middle,
                     const char *rest) {
    char *path = s->found ? NULL : arena_format(s->arena, "%.*s%s%s", length, folder, middle, rest);
    path = path ? path_beside(s->arena, "", path) : NULL;
    if (path && file_exists(s->files, path))
        s->found = path;
    else if (path)
        error_append(&s->tried, "%s%s", *s->tried.message ? ", " : "", path);
}

/* A folder may hold the package, or be the package itself under whatever name it was cloned. */
static void try_folder(Search *s, const char *folder, int length, const char *below,
                       const char *address) {
    try_path(s, folder, length, below, address);
    if (strchr(address, '/') && strcmp(below, "/") == 0)
        try_path(s, folder, length, "", strchr(address, '/'));
}

static void try_folders(Search *s, const char *list, const char *below, const char *address) {
    char *rest = NULL, *copy = list ? arena_string(s->arena, list) : NULL;
    for (char *folder = copy ? strtok_r(copy, ":", &rest) : NULL; folder;
         folder = strtok_r(NULL, ":", &rest))
        try_folder(s, folder, (int)strlen(folder), below, address);
}

static void try_parents(Search *s, const char *file, const char *address) {
    char *folder = realpath(file, NULL);
    if (!folder && *file == '/') /* The file was given in memory. */
        folder = strdup(file);
    if (!folder)
        try_folder(s, ".", 1, "/", address);
    for (int up = 0; folder && up <= MAX_PARENTS && strrchr(folder, '/') > folder; up++) {
        *strrchr(folder, '/') = '\0';
        try_folder(s, folder, (int)strlen(folder), "/", address);
    }
    free(folder);
}

static int hex_digit(char c) {
    const char *digits = "0123456789abcdef", *found = c ? strchr(digits, c | 0x20) : NULL;
    return found ? (int)(found - digits) : -1;
}

static void decode_escapes(char *address) {
    char *out = address;
    for (const char *c = address; *c; c++) {
        bool escaped = *c == '%' && hex_digit(c[1]) > 0 && hex_digit(c[2]) >= 0;
        *out++ = (char)(escaped ? 16 * hex_digit(c[1]) + hex_digit(c[2]) : *c);
        c += escaped ? 2 : 0;
    }
    *out = '\0';
}

static void try_packages(Search *s, const Robot *robot, const char *file, const char *address) {
    try_folders(s, robot->options->package_path, "/", address);
    try_parents(s, file, address);
    try_folders(s, getenv("ROS_PACKAGE_PATH"), "/", address);
    try_folders(s, getenv("AMENT_PREFIX_PATH"), "/share/", address);
}

/* Returns the part of a path from the folder above "meshes" on, or else all of it. The folders
 * before that may exist only on the author's machine. */
static const char *package_part(const char *path) {
    const char *start = strstr(path, "/meshes/");
    while (start && start > path && start[-1] != '/')
        start--;
    return start ? start : path + (*path == '/');
}

static void search(Search *s, const Robot *robot, const char *file, const char *address) {
    bool packaged = strncmp(address, "package://", 10) == 0 || strncmp(address, "model://", 8) == 0;
    const char *rest =
        packaged || strncmp(address, "file://", 7) == 0 ? strstr(address, "://") + 3 : address;
    const char *path = packaged ? NULL : path_beside(s->arena, file, rest);
    if (path)
        try_path(s, "", 0, "", path);
    try_packages(s, robot, file, packaged ? rest : package_part(rest));
}

const char *locate_mesh(const Robot *robot, const XmlNode *mesh, bool needed) {
    Reader *r = robot->reader;
    const char *address =
        needed ? read_required(r, mesh, "filename") : xml_attribute(mesh, "filename");
    char *decoded = arena_string(r->scratch, address ? address : "");
    if (!address || !reader_allocated(r, decoded))
        return NULL;
    Search s = {.files = &r->files, .arena = r->scratch};
    search(&s, robot, mesh->source.file, address);
    decode_escapes(decoded);
    if (strcmp(decoded, address) != 0)
        search(&s, robot, mesh->source.file, decoded);
    if (!s.found && needed)
        reader_record(
            r, fail_at(r->error, STX_ERROR_FILE, mesh->source,
                       "%s is not found; --package-path names folders to seek it in. Tried: %s",
                       address, s.tried.message));
    else if (!s.found)
        model_note(r->model, STX_NOTE_WARNING, mesh->source, "the visual mesh %s is missing",
                   address);
    return s.found;
}
