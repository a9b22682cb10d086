/* Creating a batch, and running jobs on it. */
#include "host/runtime/batch.h"

#include <stdlib.h>

#include "host/model/plan_build.h"
#include "host/runtime/fields.h"
#include "host/runtime/numbers.h"
#include "host/runtime/options.h"
#include "host/support/dense.h"
#include "host/support/sized.h"

enum { LEAST_CAPACITY = 64, CONTACTS_PER_GEOM = 4 };

static int bounded_capacity(const Counts *counts, int64_t wanted) {
    return (int)(wanted < counts->most_contacts ? wanted : counts->most_contacts);
}

static stx_status start_job(stx_batch *batch, const Plan *plan, stx_error *error) {
    stx_batch_options *options = &batch->options;
    TRY(open_backend(batch->model, plan, options, &batch->backend, error));
    batch->single = is_single(options);
    TRY(plan_upload(batch->backend, plan, batch->single, &batch->plan, error));
    batch->job = (Job){.plan = batch->plan.plan,
                       .worlds = {0, (int)options->worlds},
                       .solver = solver_of(options),
                       .iterations = (int)options->iterations,
                       .tolerance = options->tolerance,
                       .exact_residual = options->exact_residual != 0};
    int64_t capacity = LEAST_CAPACITY + (int64_t)CONTACTS_PER_GEOM * plan->count.geoms;
    TRY(fields_allocate(batch, bounded_capacity(&plan->count, capacity), error));
    return stx_batch_reset(batch, NULL, STX_NO_KEYFRAME, error);
}

static stx_status start_batch(stx_batch *batch, stx_error *error) {
    const stx_model *model = batch->model;
    TRY(check_options(model, &batch->options, error));
    Arena arena = {0};
    Plan plan = model->plan;
    stx_status status = STX_OK;
    if (batch->options.timestep != model->timestep)
        status = plan_build(model, batch->options.timestep, &arena, &plan, error);
    if (status == STX_OK)
        status = start_job(batch, &plan, error);
    arena_free(&arena);
    return status;
}

stx_status stx_batch_create(const stx_model *model, const stx_batch_options *options,
                            stx_batch **batch, stx_error *error) {
    if (!model || !batch)
        return fail_null(error);
    stx_batch_options wanted = stx_batch_defaults();
    *batch = NULL;
    TRY(import_struct(&wanted, options, error));
    stx_batch *created = calloc(1, sizeof *created);
    if (!created)
        return fail_memory(error);
    created->model = model_retain(model);
    created->options = wanted;
    stx_status status = start_batch(created, error);
    if (status == STX_OK)
        *batch = created;
    else
        stx_batch_free(created);
    return status;
}

void stx_batch_free(stx_batch *batch) {
    if (!batch)
        return;
    Backend *backend = batch->backend;
    if (backend) {
        void *const blocks[] = {batch->plan.memory, batch->fixed.memory, batch->per_contact.memory,
                                batch->chosen.memory, batch->start.memory};
        for (int i = 0; i < LENGTH(blocks); i++)
            backend->ops->release(backend, blocks[i]);
        backend->ops->close(backend);
    }
    stx_model_free(batch->model);
    free(batch->staged_start);
    free(batch);
}

stx_status stx_batch_chosen_options(const stx_batch *batch, stx_batch_options *options,
                                    stx_error *error) {
    return batch && options ? export_struct(options, &batch->options, error) : fail_null(error);
}

const char *stx_batch_device_name(const stx_batch *batch) {
    return batch ? batch->backend->description.name : NULL;
}

stx_status stx_batch_step(stx_batch *batch, int steps, stx_error *error) {
    if (!batch)
        return fail_null(error);
    if (steps < 0)
        return fail(error, STX_ERROR_ARGUMENT, "steps cannot be negative");
    for (Task task = TASK_STEP; steps > 0; task = TASK_RESUME) {
        Job job = batch->job;
        Demand demand;
        job.task = task;
        job.steps = steps;
        TRY(batch->backend->ops->run(batch->backend, &job, &demand, error));
        if (!demand.capacity)
            break;
        TRY(fields_grow(batch, bounded_capacity(&job.plan.count, (int64_t)demand.capacity * 3 / 2),
                        error));
    }
    return STX_OK;
}

static stx_status run_on_chosen(stx_batch *batch, Job *job, const uint8_t *chosen,
                                stx_error *error) {
    Backend *backend = batch->backend;
    Demand demand;
    if (chosen) {
        TRY(backend->ops->copy(backend, batch->chosen.memory, chosen, batch->chosen.bytes, error));
        job->chosen = (const uint8_t *)batch->chosen.memory;
    }
    return backend->ops->run(backend, job, &demand, error);
}

/* Appends a row, or zeros if it is NULL. */
static char *stage_row(const stx_batch *batch, char *staged, const double *row, int count) {
    size_t bytes = scalar_bytes(batch->single) * (size_t)count;
    if (row)
        convert_numbers(staged, scalar_type(batch->single), row, STX_FLOAT64, (size_t)count);
    else
        memset(staged, 0, bytes);
    return staged + bytes;
}

stx_status stx_batch_reset(stx_batch *batch, const uint8_t *chosen, int keyframe,
                           stx_error *error) {
    if (!batch)
        return fail_null(error);
    const stx_model *m = batch->model;
    int nu = m->count.objects[STX_ACTUATOR], keys = m->count.objects[STX_KEYFRAME];
    if (keyframe < STX_NO_KEYFRAME || keyframe >= keys)
        return fail(error, STX_ERROR_MISMATCH, "there is no keyframe %d: the model has %d",
                    keyframe, keys);
    bool keyed = keyframe != STX_NO_KEYFRAME;
    char *next = batch->staged_start;
    next = stage_row(batch, next, keyed ? ROW(m->key_qpos, keyframe, m->nq) : m->qpos0, m->nq);
    next = stage_row(batch, next, keyed ? ROW(m->key_qvel, keyframe, m->nv) : NULL, m->nv);
    stage_row(batch, next, keyed ? ROW(m->key_ctrl, keyframe, nu) : NULL, nu);
    TRY(batch->backend->ops->copy(batch->backend, batch->start.memory, batch->staged_start,
                                  batch->start.bytes, error));
    Job job = batch->job;
    job.task = TASK_RESET;
    job.start = batch->start.memory;
    job.start_time = keyed ? m->keys[keyframe].time : 0;
    return run_on_chosen(batch, &job, chosen, error);
}

stx_status stx_batch_forward(stx_batch *batch, const uint8_t *chosen, stx_error *error) {
    if (!batch)
        return fail_null(error);
    Job job = batch->job;
    job.task = TASK_POSES;
    return run_on_chosen(batch, &job, chosen, error);
}
