/* Reads <pair> and <exclude>. */
#include "host/formats/mjcf/bodies.h"
#include "host/formats/mjcf/sections.h"

void apply_pair(Reader *r, const XmlNode *node, ModelPair *spec) {
    read_condim(r, node, &spec->condim);
    read_friction(r, node, spec->friction, 5);
    read_number(r, node, "margin", &spec->margin);
    read_number(r, node, "gap", &spec->gap);
    read_nonnegative(r, node, "adhesion", &spec->adhesion);
    read_softness(r, node, "", &spec->softness);
}

static void read_pair(Reader *r, const XmlNode *node) {
    ModelPair pair = read_class(r, node, "class", NULL)->pair;
    const double *friction = pair.friction;
    apply_pair(r, node, &pair);
    pair.label = read_label(node);
    pair.geom[0] = read_reference(r, node, "geom1", STX_GEOM);
    pair.geom[1] = read_reference(r, node, "geom2", STX_GEOM);
    if (pair.condim == 6 && friction[3] != friction[4])
        reader_unsupported(r, node->source,
                           "rolling friction of <pair> that differs between two directions");
    if (reader_ok(r) && has_shape(&r->model->geoms[pair.geom[0]]) &&
        has_shape(&r->model->geoms[pair.geom[1]]))
        reader_record(r, model_add(r->model, STX_PAIR, &pair, r->error));
}

static void read_exclude(Reader *r, const XmlNode *node) {
    ModelExclude *exclude = &r->model->excludes[r->model->count.excludes++];
    exclude->body[0] = read_reference(r, node, "body1", STX_BODY);
    exclude->body[1] = read_reference(r, node, "body2", STX_BODY);
}

void read_contacts(Reader *r, XmlNode *root) {
    FOR_TAGGED(section, root, "contact") {
        FOR_CHILDREN(node, section) {
            (xml_is(node, "pair") ? read_pair : read_exclude)(r, node);
        }
    }
}
