/* Reads the <key> elements of <keyframe>. */
#include "host/formats/mjcf/sections.h"
#include "host/support/dense.h"

/* As in MuJoCo, a short list leaves the rest at their defaults. The key of an attached model fills
 * the row from `first` on, and `first` is NONE if its place in this row is unknown. */
static void read_row(Reader *r, const XmlNode *node, const char *name, double *row, int width,
                     int first) {
    if (first == NONE) {
        if (xml_attribute(node, name))
            model_note(r->model, STX_NOTE_WARNING, node->source,
                       "%s of an attached model's <key> is left out", name);
        return;
    }
    int count = read_numbers(r, node, name, row + first, 1, width - first);
    if (count && count < width && !node->related[0])
        model_note(r->model, STX_NOTE_WARNING, node->source,
                   "%s of <key> has %d of its %d numbers; the rest keep their defaults", name,
                   count, width);
}

static void read_key(Reader *r, const XmlNode *node, int index) {
    stx_model *model = r->model;
    const ModelJoint *joint = node->related[0] ? &model->joints[node->related[0]->index] : NULL;
    const struct {
        int qpos, qvel, act, ctrl, mpos, mquat;
    } first = {
        joint ? joint->qpos : 0, joint ? joint->dof : 0,
        joint ? NONE : 0,        !joint ? 0 : node->related[1] ? node->related[1]->index : NONE,
        joint ? NONE : 0,        joint ? NONE : 0};
#define X(name, width)                                                                             \
    read_row(r, node, #name, ROW(model->key_##name, index, width), width, first.name);
    STATE_PARTS(X)
#undef X
    model_normalize_keyframe(model, index);
}

/* <size> may ask for at most this many keyframes. */
enum { MAX_REQUESTED_KEYS = 1 << 16 };

int requested_keyframes(Reader *r, const XmlNode *root) {
    int count = 0;
    FOR_TAGGED(node, root, "size") {
        if (read_integer(r, node, "nkey", &count) && (count < 0 || count > MAX_REQUESTED_KEYS))
            reader_fail(r, node->source, "nkey must be from 0 to the limit of %d",
                        MAX_REQUESTED_KEYS);
    }
    return reader_ok(r) ? count : 0;
}

void read_keyframes(Reader *r, XmlNode *root) {
    stx_model *model = r->model;
    FOR_TAGGED(section, root, "keyframe") {
        FOR_CHILDREN(node, section) {
            ModelKey key = {read_label(node), 0};
            read_number(r, node, "time", &key.time);
            reader_record(r, model_add(model, STX_KEYFRAME, &key, r->error));
        }
    }
    for (int wanted = requested_keyframes(r, root);
         reader_ok(r) && model->count.objects[STX_KEYFRAME] < wanted;)
        reader_record(r,
                      model_add(model, STX_KEYFRAME, &(ModelKey){{"", root->source}, 0}, r->error));
    if (reader_ok(r))
        reader_record(r, model_allocate_states(model, r->error));
    if (!reader_ok(r))
        return;
    int index = 0;
    FOR_TAGGED(section, root, "keyframe") {
        FOR_CHILDREN(node, section) {
            read_key(r, node, index++);
        }
    }
}
