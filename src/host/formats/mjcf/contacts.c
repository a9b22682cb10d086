/* <pair> and <exclude> */
#include "host/formats/mjcf/body_parts.h"
#include "host/formats/mjcf/sections.h"

void apply_pair(Reader *r, const XmlNode *node, PairDraft *draft) {
    read_condim(r, node, &draft->condim);
    read_friction(r, node, draft->friction, 5);
    read_number(r, node, "margin", &draft->margin);
}

static void read_pair(Reader *r, const XmlNode *node) {
    stx_model *model = r->model;
    PairDraft draft = read_class(r, node, "class", r->classes)->pair;
    apply_pair(r, node, &draft);
    int first = read_reference(r, node, "geom1", STX_GEOM);
    int second = read_reference(r, node, "geom2", STX_GEOM);
    if (!reader_ok(r) || !check_collision_shape(r, node->source, model->geoms[first].type) ||
        !check_collision_shape(r, node->source, model->geoms[second].type))
        return;
    const double *friction = draft.friction;
    check_condim(r, node->source, &draft.condim);
    if (draft.condim > 1 && friction[0] != friction[1])
        reader_unsupported(r, node->source, "a second sliding friction (%g) unlike the first (%g)",
                           friction[1], friction[0]);
    model->pairs[model->count.pairs++] = (ModelPair){
        {first, second}, {draft.condim, {friction[0], friction[2], friction[3]}, draft.margin}};
}

static void read_exclude(Reader *r, const XmlNode *node) {
    ModelExclude *exclude = &r->model->excludes[r->model->count.excludes++];
    exclude->body[0] = read_reference(r, node, "body1", STX_BODY);
    exclude->body[1] = read_reference(r, node, "body2", STX_BODY);
}

void read_contacts(Reader *r, const XmlNode *root) {
    FOR_TAGGED(section, root, "contact") {
        FOR_CHILDREN(node, section) {
            if (xml_is(node, "pair"))
                read_pair(r, node);
            else
                read_exclude(r, node);
        }
    }
}
