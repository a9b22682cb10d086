#include "host/formats/mjcf/document.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "host/formats/text.h"

enum { MOST_INCLUDES = 10000 };

typedef struct Includer {
    const char *main_file;
    XmlBudget spent;
    int includes;
    size_t bytes;
    Arena *arena;
    stx_error *error;
} Includer;

/* The files that are being included, innermost first. */
typedef struct OpenFile {
    struct stat identity;
    const struct OpenFile *outer;
} OpenFile;

static char *path_beside(Arena *arena, const char *file, const char *name) {
    const char *slash = strrchr(file, '/');
    int folder = slash && *name != '/' ? (int)(slash + 1 - file) : 0;
    size_t bytes = (size_t)folder + strlen(name) + 1;
    char *path = ARENA_ARRAY(arena, char, bytes);
    if (!path)
        return NULL;
    snprintf(path, bytes, "%.*s%s", folder, file, name);
    for (char *c = path + folder; *c; c++) /* as written on Windows */
        if (*c == '\\')
            *c = '/';
    return path;
}

/* Beside the main file, as in MuJoCo, or else beside the file that names it. */
static const char *locate(const Includer *in, const XmlNode *include, const char *name,
                          struct stat *identity) {
    const char *first = path_beside(in->arena, in->main_file, name);
    const char *second = path_beside(in->arena, include->source.file, name);
    if (!first || !second)
        return NULL;
    return stat(first, identity) == 0 || stat(second, identity) != 0 ? first : second;
}

static stx_status parse(Includer *in, char *text, const char *path, XmlNode **root) {
    in->bytes += strlen(text);
    if (in->bytes > MOST_TEXT_BYTES)
        return fail_at(in->error, STX_ERROR_MODEL, ((Source){path, 0}),
                       "the model's files pass the limit of %d MiB", MOST_TEXT_BYTES >> 20);
    return xml_parse(text, path, &in->spent, in->arena, root, in->error);
}

static stx_status expand(Includer *in, XmlNode *parent, const OpenFile *open);

static stx_status read_included(Includer *in, const XmlNode *include, const OpenFile *outer,
                                XmlNode **root) {
    const char *name = xml_attribute(include, "file");
    if (!name || include->first_child || include->attributes[2])
        return fail_at(in->error, STX_ERROR_MODEL, include->source,
                       "<include> takes a 'file' attribute and nothing else");
    if (++in->includes > MOST_INCLUDES)
        return fail_at(in->error, STX_ERROR_MODEL, include->source,
                       "the model passes the limit of %d includes", MOST_INCLUDES);
    OpenFile file = {.outer = outer};
    const char *path = locate(in, include, name, &file.identity);
    if (!path)
        return fail_memory(in->error);
    char *text = NULL;
    TRY(text_read(path, include->source, in->arena, &text, in->error));
    for (; outer; outer = outer->outer)
        if (outer->identity.st_dev == file.identity.st_dev &&
            outer->identity.st_ino == file.identity.st_ino)
            return fail_at(in->error, STX_ERROR_MODEL, include->source, "%s includes itself", path);
    TRY(parse(in, text, path, root));
    return expand(in, *root, &file);
}

static stx_status expand(Includer *in, XmlNode *parent, const OpenFile *open) {
    in->spent.depth++;
    for (XmlNode **slot = &parent->first_child; *slot;) {
        XmlNode *node = *slot, *included = NULL;
        if (!xml_is(node, "include")) {
            TRY(expand(in, node, open));
            slot = &node->next;
            continue;
        }
        TRY(read_included(in, node, open, &included));
        for (*slot = included->first_child; *slot; slot = &(*slot)->next)
            (*slot)->parent = parent;
        *slot = node->next;
    }
    in->spent.depth--;
    return STX_OK;
}

stx_status mjcf_document(const char *path, const char *text, Arena *arena, XmlNode **root,
                         stx_error *error) {
    Includer in = {.main_file = path, .arena = arena, .error = error};
    OpenFile file = {0};
    char *decoded = NULL;
    TRY(text ? text_decode(text, strlen(text), path, arena, &decoded, error)
             : text_read(path, (Source){NULL, 0}, arena, &decoded, error));
    TRY(parse(&in, decoded, path, root));
    if (!xml_is(*root, "mujoco"))
        return fail_at(error, STX_ERROR_MODEL, (*root)->source,
                       "this is not an MJCF file: its root is <%s>, not <mujoco>", (*root)->tag);
    return expand(&in, *root, !text && stat(path, &file.identity) == 0 ? &file : NULL);
}
