#include "host/formats/mjcf/part.h"

#include <stdio.h>

#include "host/formats/mjcf/document.h"
#include "host/formats/mjcf/sections.h"

static void claim(XmlNode *node, Part *part) {
    node->owner = part;
    FOR_CHILDREN(child, node) {
        claim(child, part);
    }
}

Part *read_part(Reader *r, XmlNode *root, const Part *outer) {
    static void (*const PASSES[])(Reader *, XmlNode *) = {
        check_schema, read_compilers, read_defaults, list_assets, expand_copies};
    Part *part = ARENA_ARRAY(r->scratch, Part, 1);
    if (!reader_has(r, part))
        return NULL;
    *part = (Part){.root = root, .outer = outer};
    reader_take(r, expand_includes(root, &r->spent, r->scratch, r->error));
    if (reader_ok(r))
        claim(root, part);
    for (int pass = 0; pass < LENGTH(PASSES) && reader_ok(r); pass++)
        PASSES[pass](r, root);
    return reader_ok(r) ? part : NULL;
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
