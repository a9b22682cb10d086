/* <key> */
#include "host/formats/mjcf/sections.h"
#include "host/support/dense.h"

/* As in MuJoCo, a short list leaves the rest at their defaults. */
static void read_row(Reader *r, const XmlNode *node, const char *name, double *row, int width) {
    int count = read_numbers(r, node, name, row, 1, width);
    if (count && count < width)
        reader_note(r, STX_NOTE_WARNING, node->source,
                    "%s of <key> has %d of its %d numbers; the rest keep their defaults", name,
                    count, width);
}

static void normalize_rotations(Reader *r, const XmlNode *node, double *qpos) {
    for (int j = 0; j < r->model->count.objects[STX_JOINT]; j++) {
        const ModelJoint *joint = &r->model->joints[j];
        if (joint_positions(joint->type) < 4)
            continue;
        double *words = qpos + joint->qpos + joint_positions(joint->type) - 4;
        if (quat_squared_norm(load_quat(words)) < 1e-12)
            reader_fail(r, node->source,
                        "qpos of <key> has a quaternion of zero length at index %d",
                        (int)(words - qpos));
        else
            store_quat(words, quat_normalized(load_quat(words)));
    }
}

void read_keyframes(Reader *r, const XmlNode *root) {
    stx_model *model = r->model;
    FOR_TAGGED(section, root, "keyframe") {
        FOR_CHILDREN(node, section) {
            ModelKey key = {read_label(node), 0};
            read_number(r, node, "time", &key.time);
            reader_take(r, model_add(model, STX_KEYFRAME, &key, r->error));
        }
    }
    if (reader_ok(r))
        reader_take(r, model_allocate_states(model, r->error));
    if (!reader_ok(r))
        return;
    int index = 0, nu = model->count.objects[STX_ACTUATOR];
    FOR_TAGGED(section, root, "keyframe") {
        FOR_CHILDREN(node, section) {
            read_row(r, node, "qpos", ROW(model->key_qpos, index, model->nq), model->nq);
            read_row(r, node, "qvel", ROW(model->key_qvel, index, model->nv), model->nv);
            read_row(r, node, "ctrl", ROW(model->key_ctrl, index, nu), nu);
            normalize_rotations(r, node, ROW(model->key_qpos, index++, model->nq));
        }
    }
}
