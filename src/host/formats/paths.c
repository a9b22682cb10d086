#include "host/formats/paths.h"

#include <string.h>
#include <strings.h>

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
