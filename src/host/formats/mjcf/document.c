/* Runs the passes that prepare a document, and reads the attributes that several elements share. */
#include "host/formats/mjcf/document.h"

#include <stdio.h>

#include "host/formats/mjcf/sections.h"

static void set_owner(XmlNode *node, Document *document) {
    node->owner = document;
    FOR_CHILDREN(child, node) {
        set_owner(child, document);
    }
}

Document *read_document(Reader *r, XmlNode *root, const Document *outer) {
    static void (*const PASSES[])(Reader *, XmlNode *) = {
        check_schema, read_compilers, read_defaults, list_assets, expand_copies};
    Document *document = ARENA_ARRAY(r->scratch, Document, 1);
    if (!reader_allocated(r, document))
        return NULL;
    *document = (Document){.root = root, .outer = outer};
    reader_record(r, expand_includes(root, &r->budget, r->scratch, r->error));
    if (reader_ok(r))
        set_owner(root, document);
    for (int pass = 0; pass < LENGTH(PASSES) && reader_ok(r); pass++)
        PASSES[pass](r, root);
    return reader_ok(r) ? document : NULL;
}

void read_bounds(Reader *r, const XmlNode *node, const char *prefix, Bounds *bounds) {
    char name[32];
    snprintf(name, sizeof name, "%slimited", prefix);
    bounds->limited = read_choice(r, node, name, "false true auto", bounds->limited);
    snprintf(name, sizeof name, "%srange", prefix);
    read_numbers(r, node, name, bounds->range, 2, 2);
}

void resolve_bounds(Reader *r, const XmlNode *node, const char *prefix, Bounds *bounds) {
    const double *range = bounds->range;
    if (bounds->limited == IS_AUTO) {
        bounds->limited = range[0] < range[1];
        if (!compiler_of(node)->automatic_limits && (range[0] != 0 || range[1] != 0))
            reader_fail(r, node->source,
                        "<%s> has a %srange but no %slimited, and autolimits is off", node->tag,
                        prefix, prefix);
        else if (range[0] > range[1])
            model_note(r->model, STX_NOTE_WARNING, node->source,
                       "%srange of <%s> runs backwards, so it sets no limit", prefix, node->tag);
    } else if (bounds->limited && range[0] >= range[1]) {
        reader_fail(r, node->source, "%srange of a limited <%s> must run from low to high", prefix,
                    node->tag);
    }
}

void read_linear(Reader *r, const XmlNode *node, const char *name, double *value) {
    vec3 terms = v3(*value, 0, 0);
    read_vec3_prefix(r, node, name, &terms);
    if (terms.y != 0 || terms.z != 0)
        reader_unsupported(r, node->source, "the nonlinear part of the %s of <%s>", name,
                           node->tag);
    *value = terms.x;
}
