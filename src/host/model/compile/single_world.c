/* A single world is a pack of one lane, whose fields point at the model's default state. */
#include "host/model/compile/single_world.h"

#include "host/support/dense.h"

void single_world_set(Pack *p, Field field, const double *values) {
    if (values)
        ((Job *)p->job)->fields[field] = (void *)values;
}

Pack *single_world(const stx_model *model, const Plan *plan, int capacity, Arena *arena) {
    Layout layout = pack_layout(&plan->count, 1);
    Job *job = ARENA_ARRAY(arena, Job, 1);
    Pack *p = ARENA_ARRAY(arena, Pack, 1);
    char *memory =
        ARENA_ARRAY(arena, char, layout.contacts + sizeof(BodyConstraint) * (size_t)capacity);
    if (!job || !p || !memory)
        return NULL;
    job->plan = *plan;
    job->worlds.end = 1;
    job->capacity = capacity;
    for (int table = 0; table < DERIVED_TABLES; table++)
        job->per_world.first[table] = NONE;
    *p = make_pack(job, &layout, memory, 0);
    const struct {
        Field qpos, qvel, act, ctrl, mpos, mquat;
    } fields = {FIELD_qpos, FIELD_qvel, FIELD_act, FIELD_ctrl, FIELD_mocap_pos, FIELD_mocap_quat};
#define X(name, width)                                                                             \
    job->row_words[fields.name] = width;                                                           \
    single_world_set(p, fields.name, ROW(model->key_##name, -1, width));
    STATE_PARTS(X)
#undef X
    dense_copy(p->qpos, model->qpos0, plan->count.qpos);
    return p;
}
