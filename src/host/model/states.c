/* Lays out a model's state, and sets the default state and the keyframes. */
#include "host/model/model.h"
#include "host/support/dense.h"

/* All keyframes together hold at most this many numbers. */
enum { MAX_KEY_NUMBERS = 1 << 26 };

Pose model_pose_at_qpos0(const stx_model *model, int body) {
    Pose pose = identity_pose();
    for (; body > 0; body = model->bodies[body].parent)
        pose = pose_compose(make_pose(model->bodies[body].position, model->bodies[body].rotation),
                            pose);
    return pose;
}

bool model_body_moves(const stx_model *model, int body) {
    while (body > 0 && !has_joints(&model->bodies[body]))
        body = model->bodies[body].parent;
    return body > 0;
}

static void set_default_position(const stx_model *model, const ModelJoint *joint) {
    const ModelBody *body = &model->bodies[joint->body];
    double *position = model->qpos0 + joint->qpos;
    if (joint->type == JOINT_FREE) {
        Pose pose = model_pose_at_qpos0(model, joint->body);
        store3(position, pose.position);
        store_quat(position + 3, body->parent ? matrix_quat(pose.rotation) : body->rotation);
    } else {
        position[0] = joint->type == JOINT_BALL ? 1 : joint->reference;
    }
}

static void assign_addresses(stx_model *model) {
    for (int j = 0; j < model->count.objects[STX_JOINT]; j++) {
        ModelJoint *joint = &model->joints[j];
        joint->qpos = model->nq;
        joint->dof = model->nv;
        model->nq += joint_positions(joint->type);
        model->nv += joint_dofs(joint->type);
    }
    for (int a = 0; a < model->count.objects[STX_ACTUATOR]; a++) {
        ModelActuator *actuator = &model->actuators[a];
        actuator->control = model->nu;
        actuator->act = count_activations(&actuator->law) ? model->na : NONE;
        model->nu += count_controls(&actuator->law);
        model->na += count_activations(&actuator->law);
    }
}

/* Allocates a row for the default and one for each keyframe. Returns the second row, or NULL. */
static double *allocate_rows(stx_model *model, int width) {
    double *rows = arena_allocate(&model->arena, (size_t)model->count.objects[STX_KEYFRAME] + 1,
                                  sizeof(double) * (size_t)width);
    return rows ? rows + width : NULL;
}

stx_status model_allocate_states(stx_model *model, stx_error *error) {
    assign_addresses(model);
    double numbers = 0;
#define X(name, width) numbers += (double)(width) * model->count.objects[STX_KEYFRAME];
    STATE_PARTS(X)
#undef X
    if (numbers > MAX_KEY_NUMBERS)
        return fail_at(error, STX_ERROR_MODEL, model->keys->label.source,
                       "the keyframes pass the limit of %d numbers; each holds the whole model's "
                       "state, and each attached copy brings its own",
                       MAX_KEY_NUMBERS);
#define X(name, width) model->key_##name = allocate_rows(model, width);
    STATE_PARTS(X)
#undef X
    if (model->arena.exhausted)
        return fail_memory(error);
    model->qpos0 = ROW(model->key_qpos, -1, model->nq);
    for (int j = 0; j < model->count.objects[STX_JOINT]; j++)
        set_default_position(model, &model->joints[j]);
    for (int b = 0; b < model->count.objects[STX_BODY]; b++) {
        const ModelBody *body = &model->bodies[b];
        if (body->mocap != NONE) {
            store3(ROW(model->key_mpos, body->mocap - model->nmocap, 3), body->position);
            store_quat(ROW(model->key_mquat, body->mocap - model->nmocap, 4), body->rotation);
        }
    }
    for (int key = 0; key < model->count.objects[STX_KEYFRAME]; key++) {
#define X(name, width)                                                                             \
    dense_copy(ROW(model->key_##name, key, width), ROW(model->key_##name, -1, width),              \
               (ptrdiff_t)(width));
        STATE_PARTS(X)
#undef X
    }
    return STX_OK;
}

/* As in MuJoCo, a quaternion of zeros is the identity. */
static void normalize_rotation(double *words) {
    quat given = load_quat(words);
    store_quat(words, quat_squared_norm(given) < 1e-30 ? identity_quat() : quat_normalized(given));
}

void model_normalize_keyframe(stx_model *model, int key) {
    for (const ModelJoint *j = model->joints; j < model->joints + model->count.objects[STX_JOINT];
         j++)
        if (joint_positions(j->type) > 1)
            normalize_rotation(ROW(model->key_qpos, key, model->nq) + j->qpos +
                               joint_positions(j->type) - 4);
    for (int mocap = 0; mocap < model->nmocap; mocap++)
        normalize_rotation(ROW(model->key_mquat, (ptrdiff_t)key * model->nmocap + mocap, 4));
}
