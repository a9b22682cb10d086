#include "host/model/model.h"

#include <stdlib.h>
#include <string.h>

#include "host/model/model_arrays.h"
#include "host/model/plan_build.h"
#include "host/support/dense.h"

static const char *const KIND_NAMES[OBJECT_KINDS] = {"body", "joint", "geom", "actuator",
                                                     "keyframe"};

static const size_t OBJECT_BYTES[OBJECT_KINDS] = {sizeof(ModelBody), sizeof(ModelJoint),
                                                  sizeof(ModelGeom), sizeof(ModelActuator),
                                                  sizeof(ModelKey)};

static Label *object_at(const stx_model *model, stx_object kind, int index) {
    void *const tables[OBJECT_KINDS] = {model->bodies, model->joints, model->geoms,
                                        model->actuators, model->keys};
    return (Label *)((char *)tables[kind] + OBJECT_BYTES[kind] * (size_t)index);
}

const Label *model_label(const stx_model *model, stx_object kind, int index) {
    return object_at(model, kind, index);
}

stx_model *model_create(const ModelCounts *capacity, const char *file) {
    stx_model *model = calloc(1, sizeof *model);
    if (!model)
        return NULL;
    atomic_init(&model->owners, 1);
    Arena *arena = &model->arena;
    model->source.file = arena_string(arena, file);
    model->bodies = ARENA_ARRAY(arena, ModelBody, capacity->objects[STX_BODY]);
    model->joints = ARENA_ARRAY(arena, ModelJoint, capacity->objects[STX_JOINT]);
    model->geoms = ARENA_ARRAY(arena, ModelGeom, capacity->objects[STX_GEOM]);
    model->actuators = ARENA_ARRAY(arena, ModelActuator, capacity->objects[STX_ACTUATOR]);
    model->keys = ARENA_ARRAY(arena, ModelKey, capacity->objects[STX_KEYFRAME]);
    model->pairs = ARENA_ARRAY(arena, ModelPair, capacity->pairs);
    model->excludes = ARENA_ARRAY(arena, ModelExclude, capacity->excludes);
    for (int kind = 0; kind < OBJECT_KINDS; kind++)
        model->names[kind] = name_table(arena, capacity->objects[kind]);
    model->timestep = 0.002;
    model->gravity = v3(0, 0, -9.81);
    model->iterations = -1;
    model->tolerance = -1;
    if (!arena->exhausted)
        return model;
    stx_model_free(model);
    return NULL;
}

/* Neighbouring objects mostly come from one file, whose name they then share. */
static const char *keep_file_name(stx_model *model, stx_object kind, const char *file) {
    int count = model->count.objects[kind];
    const char *last = count ? object_at(model, kind, count - 1)->source.file : model->source.file;
    return strcmp(last, file) == 0 ? last : arena_string(&model->arena, file);
}

stx_status model_add(stx_model *model, stx_object kind, const void *object, stx_error *error) {
    Label label = *(const Label *)object;
    int index = model->count.objects[kind], twin = name_find(&model->names[kind], label.name);
    if (twin >= 0) {
        Source first = object_at(model, kind, twin)->source;
        return fail_at(error, STX_ERROR_MODEL, label.source,
                       "the %s name '%s' is already used at %s:%d", KIND_NAMES[kind], label.name,
                       first.file, first.line);
    }
    label.name = arena_string(&model->arena, label.name);
    label.source.file = keep_file_name(model, kind, label.source.file);
    if (!label.name || !label.source.file)
        return fail_memory(error);
    *(Label *)memcpy(object_at(model, kind, index), object, OBJECT_BYTES[kind]) = label;
    if (*label.name)
        name_insert(&model->names[kind], label.name, index);
    model->count.objects[kind]++;
    return STX_OK;
}

static void set_default_position(const stx_model *model, const ModelJoint *joint) {
    const ModelBody *body = &model->bodies[joint->body];
    double *position = model->qpos0 + joint->qpos;
    if (joint->type == JOINT_FREE) {
        store3(position, body->position);
        store_quat(position + 3, body->rotation);
    } else {
        position[0] = joint->type == JOINT_BALL ? 1 : joint->reference;
    }
}

stx_status model_allocate_states(stx_model *model, stx_error *error) {
    for (int j = 0; j < model->count.objects[STX_JOINT]; j++) {
        ModelJoint *joint = &model->joints[j];
        joint->qpos = model->nq;
        joint->dof = model->nv;
        model->nq += joint_positions(joint->type);
        model->nv += joint_dofs(joint->type);
    }
    int64_t keys = model->count.objects[STX_KEYFRAME];
    model->qpos0 = ARENA_ARRAY(&model->arena, double, model->nq);
    model->key_qpos = ARENA_ARRAY(&model->arena, double, keys * model->nq);
    model->key_qvel = ARENA_ARRAY(&model->arena, double, keys * model->nv);
    model->key_ctrl = ARENA_ARRAY(&model->arena, double, keys * model->count.objects[STX_ACTUATOR]);
    if (model->arena.exhausted)
        return fail_memory(error);
    for (int j = 0; j < model->count.objects[STX_JOINT]; j++)
        set_default_position(model, &model->joints[j]);
    for (int key = 0; key < keys; key++)
        dense_copy(ROW(model->key_qpos, key, model->nq), model->qpos0, model->nq);
    return STX_OK;
}

stx_status model_finish(stx_model *model, stx_error *error) {
    TRY(plan_build(model, model->timestep, &model->arena, &model->plan, error));
    model_export_arrays(model);
    return model->arena.exhausted ? fail_memory(error) : STX_OK;
}

void model_note(stx_model *model, stx_note kind, const char *text) {
    int *count = &model->note_count[kind];
    if (*count == MOST_NOTES) {
        model->notes[kind][MOST_NOTES - 1] = "and more of the same kind";
        return;
    }
    model->notes[kind][(*count)++] = arena_string(&model->arena, text);
}

/* The count of owners is the one thing in a model that changes. */
stx_model *model_retain(const stx_model *model) {
    stx_model *shared = (stx_model *)model;
    atomic_fetch_add(&shared->owners, 1);
    return shared;
}

void stx_model_free(stx_model *model) {
    if (!model || atomic_fetch_sub(&model->owners, 1) > 1)
        return;
    arena_free(&model->arena);
    free(model);
}

int stx_model_size(const stx_model *model, const char *name) {
    if (!model || !name)
        return -1;
    int kind = word_index("nbody njnt ngeom nu nkey", name);
    if (kind >= 0)
        return model->count.objects[kind];
    return strcmp(name, "nq") == 0 ? model->nq : strcmp(name, "nv") == 0 ? model->nv : -1;
}

const char *stx_model_name(const stx_model *model, stx_object kind, int index) {
    if (!model || (unsigned)kind >= OBJECT_KINDS || index < 0 ||
        index >= model->count.objects[kind])
        return NULL;
    return object_at(model, kind, index)->name;
}

int model_find(const stx_model *model, stx_object kind, const char *name) {
    return name_find(&model->names[kind], name);
}

stx_status model_fail_unknown(const stx_model *model, stx_object kind, const char *name,
                              Source source, stx_status status, stx_error *error) {
    set_failure(error, status, source, "unknown %s '%s'", KIND_NAMES[kind], name);
    int listed = 0;
    for (int i = 0; i < model->count.objects[kind]; i++)
        if (*object_at(model, kind, i)->name)
            error_list_known(error, object_at(model, kind, i)->name, &listed);
    if (!listed)
        error_append(error, "; the model names none");
    return status;
}

stx_status stx_model_find(const stx_model *model, stx_object kind, const char *name, int *index,
                          stx_error *error) {
    if (!model || !name || !index)
        return fail_null(error);
    if ((unsigned)kind >= OBJECT_KINDS)
        return fail(error, STX_ERROR_ARGUMENT, "%d is no stx_object", (int)kind);
    *index = model_find(model, kind, name);
    return *index != NONE
               ? STX_OK
               : model_fail_unknown(model, kind, name, model->source, STX_ERROR_MISMATCH, error);
}

const char *stx_model_note(const stx_model *model, stx_note kind, int index) {
    if (!model || (unsigned)kind >= NOTE_KINDS || index < 0 || index >= model->note_count[kind])
        return NULL;
    return model->notes[kind][index];
}
