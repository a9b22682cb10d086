/* Reads <fixed> and <spatial> tendons. */
#include "host/formats/mjcf/defaults.h"
#include "host/formats/mjcf/sections.h"

void apply_tendon(Reader *r, const XmlNode *node, ModelTendon *spec) {
    read_bounds(r, node, "", &spec->limit);
    read_number(r, node, "margin", &spec->margin);
    read_softness(r, node, "limit", &spec->softness);

    read_linear(r, node, "stiffness", &spec->stiffness);
    read_linear(r, node, "damping", &spec->damping);
    read_nonnegative(r, node, "frictionloss", &spec->friction);
    if (read_numbers(r, node, "springlength", spec->spring_length_range, 1, 2) == 1)
        spec->spring_length_range[1] = spec->spring_length_range[0];
    if (spec->damping < 0 || spec->spring_length_range[0] > spec->spring_length_range[1])
        reader_fail(r, node->source,
                    "<%s> has negative damping, or a springlength that runs backwards", node->tag);
}

static void read_joints(Reader *r, const XmlNode *node) {
    FOR_CHILDREN(child, node) {
        ModelWrap wrap = {.target = read_scalar_joint(r, child, "joint")};
        read_required(r, child, "coef");
        read_number(r, child, "coef", &wrap.gear);
        r->model->wraps[r->model->count.wraps++] = wrap;
    }
}

/* A pulley starts a new branch, whose length is divided by the pulley's divisor. */
static void read_path(Reader *r, const XmlNode *node) {
    double divisor = 1;
    int sites = 0;
    FOR_CHILDREN(child, node) {
        if (xml_is(child, "site")) {
            ModelWrap wrap = {read_reference(r, child, "site", STX_SITE), 1 / divisor,
                              sites++ == 0};
            r->model->wraps[r->model->count.wraps++] = wrap;
            continue;
        }
        read_required(r, child, "divisor");
        if (read_number(r, child, "divisor", &divisor) && divisor <= 0)
            reader_fail(r, child->source, "divisor of <pulley> must be positive");
        if (sites == 1)
            break;
        sites = 0;
    }
    if (sites < 2)
        reader_fail(r, node->source, "each branch of a spatial tendon needs at least two sites");
}

void read_tendons(Reader *r, XmlNode *root) {
    FOR_TAGGED(section, root, "tendon") {
        FOR_CHILDREN(node, section) {
            ModelTendon tendon = read_class(r, node, "class", NULL)->tendon;
            apply_tendon(r, node, &tendon);
            resolve_bounds(r, node, "", &tendon.limit);
            tendon.label = read_label(node);
            tendon.spatial = xml_is(node, "spatial");
            tendon.wraps.first = r->model->count.wraps;
            (tendon.spatial ? read_path : read_joints)(r, node);
            tendon.wraps.end = r->model->count.wraps;
            reader_record(r, model_add(r->model, STX_TENDON, &tendon, r->error));
        }
    }
}
