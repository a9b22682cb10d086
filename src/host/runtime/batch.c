/* Creates a batch, and runs jobs on it. */
#include "host/runtime/batch.h"
#include "kernels/model/constants.h"

#include <stdlib.h>
#include <string.h>

#include "host/model/compile/plan_build.h"
#include "host/runtime/fields.h"
#include "host/runtime/options.h"
#include "host/runtime/scene.h"
#include "host/runtime/solver_options.h"
#include "host/support/sized.h"
#include "kernels/model/large_world.h"

enum { MIN_CAPACITY = 64 }; /* contacts */

/* A moving geom has one to three axes, and about twice as many contacts when it rests. */
enum { CONTACTS_PER_AXIS = 2 };

static int bounded_capacity(int64_t limit, int64_t wanted) {
    return (int)(wanted < limit ? wanted : limit);
}

static int initial_capacity(const Counts *counts, const stx_batch_options *options) {
    int64_t usual =
        MIN_CAPACITY + (int64_t)CONTACTS_PER_AXIS * counts->geom_pose + counts->body_equalities;
    if (options->contact_capacity >= 0)
        return bounded_capacity(counts->max_contacts, options->contact_capacity);
    return bounded_capacity(counts->max_contacts, options->asynchronous ? 2 * usual : usual);
}

static stx_status init_parameters(stx_batch *batch, const Plan *plan, stx_error *error) {
    for (int parameter = 0; parameter < PARAMETER_COUNT; parameter++) {
        HostRows row = {(void *)plan->defaults[parameter], STX_FLOAT64,
                        (size_t)batch->job.row_words[parameter], 1};
        if (batch->job.fields[parameter])
            TRY(field_write(batch, (Field)parameter, row, error));
    }
    return stx_batch_update_parameters(batch, NULL, error);
}

static stx_status init_rangefinders(stx_batch *batch, const Plan *plan, stx_error *error) {
    int rays = 0;
    for (int sensor = 0; sensor < plan->count.sensors; sensor++)
        rays += plan->sensors[sensor].type == SENSOR_rangefinder;
    return rays ? prepare_rays(batch, UINT32_MAX, rays, &batch->job, error) : STX_OK;
}

static stx_status init_job(stx_batch *batch, const Plan *plan, SolverOptions solver_options,
                           stx_error *error) {
    stx_batch_options *options = &batch->options;
    bool on_reference = options->backend && strcmp(options->backend, "reference") == 0;
    if (on_reference)
        TRY(check_reference(options->solver, error));
    TRY(check_solver_fits(plan, &solver_options, on_reference, error));
    TRY(open_backend(plan, options, &batch->choice, &batch->backend, error));
    batch->single = is_single(options);
    ImageRequest request = {batch->single, plan->count.is_large && !on_reference,
                            batch->varied != 0};
    TRY(plan_upload(batch->backend, plan, request, &batch->plan, error));
    int capacity = initial_capacity(&plan->count, options);
    options->contact_capacity = capacity;
    if (options->listed_contacts < 0)
        options->listed_contacts = capacity;
    batch->job = (Job){.plan = batch->plan.plan,
                       .per_world = per_world_tables(&plan->count, batch->varied),
                       .worlds = {0, (int)options->worlds},
                       .senses = plan->count.sensors > 0,
                       .capacity = capacity,
                       .listed_contacts = (int)options->listed_contacts,
                       .options = solver_options,
                       .exact_residual = options->exact_residual != 0,
                       .on_reference = on_reference,
                       .max_frames = NONE,
                       .asynchronous = options->asynchronous != 0};
    TRY(fields_allocate(batch, error));
    TRY(init_rangefinders(batch, plan, error));
    TRY(init_parameters(batch, plan, error));
    TRY(batch_prepare_resets(batch, error));
    stx_start start = stx_start_defaults();
    start.keyframe = options->keyframe == STX_OPEN_KEYFRAME ? STX_NO_KEYFRAME : options->keyframe;
    TRY(stx_batch_reset_to(batch, NULL, &start, error));
    return stx_batch_synchronize(batch, error);
}

static stx_status init_batch(stx_batch *batch, stx_error *error) {
    const stx_model *model = batch->model;
    TRY(check_options(model, &batch->options, error));
    TRY(parse_vary(batch->options.vary, &batch->varied, batch->vary, sizeof batch->vary, error));
    batch->options.vary = batch->vary;
    SolverOptions solver_options;
    TRY(choose_batch_solver(model, &batch->options, &solver_options, error));
    Arena arena = {0};
    Plan plan = model->plan;
    PlanRequest request = {
        .timestep = batch->options.timestep,
        .compliance = is(batch->options.compliance, "rigid")    ? COMPLIANCE_RIGID
                      : is(batch->options.compliance, "mujoco") ? COMPLIANCE_MUJOCO
                                                                : COMPLIANCE_AUTO,
        .varied = batch->varied,
        .is_large = solver_options.solver == SOLVER_COND && !plan.count.is_large};
    stx_status status = STX_OK;
    if (request.timestep != model->timestep || request.varied || request.is_large ||
        request.compliance != COMPLIANCE_AUTO)
        status = plan_build(model, request, &arena, &plan, error);
    if (status == STX_OK)
        status = init_job(batch, &plan, solver_options, error);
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
    stx_status status = init_batch(created, error);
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
        Block *const blocks[] = {&batch->plan.block, &batch->per_world_tables, &batch->chosen,
                                 &batch->starts,     &batch->staging,          &batch->replay,
                                 &batch->by_impulses};
        for (int i = 0; i < LENGTH(blocks); i++)
            block_release(backend, blocks[i]);
        for (int field = 0; field < FIELD_COUNT; field++)
            block_release(backend, &batch->fields[field]);
        for (int i = 0; i < LENGTH(batch->retired); i++)
            block_release(backend, &batch->retired[i]);
        free_scenes(batch);
        backend->ops->close(backend);
    }
    stx_model_free(batch->model);
    free(batch);
}

stx_status stx_batch_chosen_options(const stx_batch *batch, stx_batch_options *options,
                                    stx_error *error) {
    return batch && options ? export_struct(options, &batch->options, error) : fail_null(error);
}

const char *stx_batch_device_name(const stx_batch *batch) {
    return batch ? batch->backend->description.name : NULL;
}

const char *stx_batch_backend_reason(const stx_batch *batch, int *gpu_is_unusable) {
    if (gpu_is_unusable)
        *gpu_is_unusable = batch && batch->choice.gpu_is_unusable;
    return batch && *batch->choice.reason.message ? batch->choice.reason.message : NULL;
}

const stx_model *stx_batch_model(const stx_batch *batch) {
    return batch ? batch->model : NULL;
}

/* Bodies that do not overlap have few neighbours each. A large world grows by itself to this many
 * contacts for each geom, or to the second number if that is more. */
enum { MAX_CONTACTS_PER_GEOM = 64, MAX_UNASKED_CONTACTS = 1 << 20 };

/* Refuses a world whose bodies lie in one place, before it takes quadratic time and memory. */
static stx_status check_crowding(const stx_batch *batch, int64_t needed, stx_error *error) {
    const Counts *counts = &batch->job.plan.count;
    if (!counts->is_large || needed <= MAX_UNASKED_CONTACTS ||
        needed <= MAX_CONTACTS_PER_GEOM * (int64_t)counts->proxies ||
        needed <= 2 * batch->options.contact_capacity)
        return STX_OK;
    return fail(error, STX_ERROR_MEMORY,
                "the %d geoms of a world need room for over %lld contacts, so many of them must "
                "overlap; move them apart, or ask for that contact_capacity",
                counts->proxies, (long long)needed);
}

/* Grows the capacity with some to spare. A large world gets less, because its number of contacts
 * varies little and they take most of its memory. */
stx_status batch_grow(stx_batch *batch, int64_t needed, stx_error *error) {
    const Counts *counts = &batch->job.plan.count;
    int64_t limit = counts->max_contacts;
    if (needed >
        limit) /* The lanes of a pack that repeat their collision detection take new slots. */
        limit = bounded_capacity(MAX_CONTACTS, COLLISION_PASSES * limit);
    if (needed > limit)
        return fail(error, STX_ERROR_MEMORY, "a world passes the limit of %d contacts",
                    MAX_CONTACTS);
    TRY(check_crowding(batch, needed, error));
    int64_t spare = counts->is_large ? needed / 8 : needed / 2;
    stx_status status = fields_grow(batch, bounded_capacity(limit, needed + spare), error);
    if (status == STX_ERROR_MEMORY)
        error_append(error,
                     "; a step needed room for %d contacts, so its world stays as it was before",
                     (int)needed);
    return status;
}

stx_status batch_choose(stx_batch *batch, const uint8_t *chosen, Job *job, stx_error *error) {
    if (!chosen)
        return STX_OK;
    size_t bytes = batch->chosen.bytes;
    job->chosen = (const uint8_t *)batch->chosen.memory;
    return batch->backend->ops->queue_rows(
        batch->backend, (RowCopy){batch->chosen.memory, chosen, bytes, bytes, bytes, 1}, error);
}

stx_status batch_run(stx_batch *batch, Task task, const Job *settings, const uint8_t *chosen,
                     stx_error *error) {
    Backend *backend = batch->backend;
    /* A job that was copied before the batch grew would point to freed arrays. */
    STX_ASSERT(settings->capacity == batch->job.capacity);
    Job job = *settings;
    JobStatus job_status;
    TRY(batch_choose(batch, chosen, &job, error));
    for (job.task = task;; job.task = task == TASK_STEP ? TASK_RESUME : task) {
        TRY(backend->ops->run(backend, &job, &job_status, error));
        if (!job_status.capacity)
            return STX_OK;
        TRY(batch_grow(batch, job_status.capacity, error));
        job.capacity = batch->job.capacity;
        for (int field = 0; field < FIELD_COUNT; field++) {
            if (!(field_flags((Field)field) & FIELD_PER_CONTACT))
                continue;
            job.fields[field] = batch->job.fields[field];
            job.row_words[field] = batch->job.row_words[field];
        }
    }
}

/* Leaves out the sensors and poses, which describe only a call's last step. */
static void omit_readings(Job *job) {
    job->senses = false;
    for (int field = 0; field < FIELD_COUNT; field++)
        if (field_flags((Field)field) & FIELD_POSE)
            job->fields[field] = NULL;
}

stx_status stx_batch_step(stx_batch *batch, int steps, stx_error *error) {
    if (!batch)
        return fail_null(error);
    if (steps < 0)
        return fail(error, STX_ERROR_ARGUMENT, "steps cannot be negative");
    while (steps > 0) {
        int most = batch->backend->max_steps;
        Job job = batch->job;
        job.steps = most && most < steps ? most : steps;
        steps -= job.steps;
        if (steps)
            omit_readings(&job);
        TRY(batch_run(batch, TASK_STEP, &job, NULL, error));
    }
    return STX_OK;
}

stx_status batch_sense(stx_batch *batch, const uint8_t *chosen, stx_error *error) {
    Job job = batch->job;
    job.steps = 1;
    job.exact_residual = false;
    return job.senses ? batch_run(batch, TASK_SENSE, &job, chosen, error) : STX_OK;
}

stx_status stx_batch_synchronize(stx_batch *batch, stx_error *error) {
    return batch ? batch->backend->ops->wait(batch->backend, error) : fail_null(error);
}

stx_status stx_batch_wait_for_stream(stx_batch *batch, void *stream, stx_error *error) {
    if (!batch)
        return fail_null(error);
    Backend *backend = batch->backend;
    if (!backend->ops->order_after)
        return fail(error, STX_ERROR_MISMATCH, "only a batch on cuda can wait for a stream");
    return backend->ops->order_after(backend, stream, error);
}

stx_status stx_batch_forward(stx_batch *batch, const uint8_t *chosen, stx_error *error) {
    if (!batch)
        return fail_null(error);
    TRY(batch_run(batch, TASK_POSES, &batch->job, chosen, error));
    return batch_sense(batch, chosen, error);
}

stx_status stx_batch_update_parameters(stx_batch *batch, const uint8_t *chosen, stx_error *error) {
    if (!batch)
        return fail_null(error);
    return batch->varied ? batch_run(batch, TASK_DERIVE, &batch->job, chosen, error) : STX_OK;
}
