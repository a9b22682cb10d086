/* Expands <include> elements. */
#include "host/formats/mjcf/sections.h"

typedef struct Includer {
    const char *main_file;
    XmlBudget *budget;
    Arena *arena;
    stx_error *error;
} Includer;

/* The files that are being included form a list, innermost first, which reveals cycles. */
typedef struct OpenFile {
    FileIdentity identity;
    const struct OpenFile *outer;
} OpenFile;

/* Seeks an included file beside the main file, as MuJoCo does, and then beside the file that names
 * it. */
static const char *locate(const Includer *in, const XmlNode *include, const char *name) {
    const char *first = path_beside(in->arena, in->main_file, name);
    const char *second = path_beside(in->arena, include->source.file, name);
    if (!first || !second)
        return NULL;
    return file_exists(in->budget->file_set, first) || !file_exists(in->budget->file_set, second)
               ? first
               : second;
}

static stx_status expand(Includer *in, XmlNode *parent, const OpenFile *open);

static stx_status read_included(Includer *in, const XmlNode *include, const OpenFile *outer,
                                XmlNode **root) {
    const char *name = xml_attribute(include, "file");
    if (!name || include->first_child || include->attributes[2])
        return fail_at(in->error, STX_ERROR_MODEL, include->source,
                       "<include> takes a 'file' attribute and nothing else");
    const char *path = locate(in, include, name);
    if (!path)
        return fail_memory(in->error);
    TRY(xml_load(path, NULL, include->source, in->budget, in->arena, root, in->error));
    OpenFile file = {file_identity(in->budget->file_set, path), outer};
    for (; outer; outer = outer->outer)
        if (outer->identity.device == file.identity.device &&
            outer->identity.number == file.identity.number)
            return fail_at(in->error, STX_ERROR_MODEL, include->source, "%s includes itself", path);
    return expand(in, *root, &file);
}

static stx_status expand(Includer *in, XmlNode *parent, const OpenFile *open) {
    in->budget->depth++;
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
    in->budget->depth--;
    return STX_OK;
}

stx_status expand_includes(XmlNode *root, XmlBudget *budget, Arena *arena, stx_error *error) {
    Includer in = {root->source.file, budget, arena, error};
    OpenFile file = {file_identity(budget->file_set, in.main_file), NULL};
    return expand(&in, root, file.identity.exists ? &file : NULL);
}
