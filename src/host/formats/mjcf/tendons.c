/* Reads <fixed> and <spatial> tendons. */
#include "host/formats/mjcf/defaults.h"
#include "host/formats/mjcf/sections.h"
#include "host/model/checks.h"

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
        ModelWrap wrap = plain_wrap(read_scalar_joint(r, child, "joint"), 0);
        read_required(r, child, "coef");
        read_number(r, child, "coef", &wrap.gear);
        r->model->wraps[r->model->count.wraps++] = wrap;
    }
}

/* Reads a <geom> into the wrap of the site that follows it. */
static void read_obstacle(Reader *r, const XmlNode *node, bool follows_site, ModelWrap *next) {
    if (xml_attribute(node, "turns") || next->obstacle != NONE) {
        reader_unsupported(
            r, node->source,
            next->obstacle == NONE
                ? "a spool, which turns of <geom> asks for,"
                : "a chain of <geom> elements in <spatial> with no site between them");
        return;
    }
    next->obstacle = read_reference(r, node, "geom", STX_GEOM);
    if (xml_attribute(node, "sidesite"))
        next->side_site = read_reference(r, node, "sidesite", STX_SITE);
    if (!follows_site || !node->next || xml_is(node->next, "pulley"))
        reader_fail(r, node->source, "a <geom> of a tendon must lie between two sites");
    if (reader_ok(r) && obstacle_fault(&r->model->geoms[next->obstacle]))
        reader_fail(r, node->source, "%s", obstacle_fault(&r->model->geoms[next->obstacle]));
}

/* A pulley starts a new branch, whose length is divided by the pulley's divisor. */
static void read_path(Reader *r, const XmlNode *node) {
    double divisor = 1;
    int sites = 0;
    ModelWrap wrap = plain_wrap(NONE, 0);
    FOR_CHILDREN(child, node) {
        if (xml_is(child, "geom")) {
            read_obstacle(r, child, sites > 0, &wrap);
            continue;
        }
        if (xml_is(child, "site")) {
            wrap.target = read_reference(r, child, "site", STX_SITE);
            wrap.gear = 1 / divisor;
            wrap.starts_branch = sites++ == 0;
            r->model->wraps[r->model->count.wraps++] = wrap;
            wrap = plain_wrap(NONE, 0);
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
