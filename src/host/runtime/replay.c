#include "host/runtime/replay.h"

#include "host/runtime/fields.h"
#include "kernels/data/adjoint_arrays.h"
#include "kernels/data/record.h"
#include "kernels/model/constants.h"

enum { ARRAY_ALIGNMENT = 64 }; /* bytes */

static bool is_assembled(Field field) {
    return field_flags(field) & FIELD_ASSEMBLED;
}

/* Returns whether an array is an input of a step, which includes the warm start. */
static bool is_read(Field field) {
    return is_assembled(field) || (field_flags(field) & FIELD_PER_CONTACT) ||
           field == FIELD_row_impulse || field == FIELD_cached_contacts;
}

/* Returns whether a step without sensors or poses needs a copy of an array. */
static bool is_copied(Field field) {
    return is_read(field) || !((field_flags(field) & (FIELD_PARAMETER | FIELD_ON_REQUEST)) ||
                               field == FIELD_sensordata || field == FIELD_applied_params);
}

StateCopy own_state(const stx_batch *batch) {
    StateCopy state = {0};
    for (int field = 0; field < FIELD_COUNT; field++) {
        if (!is_read((Field)field) || !batch->job.fields[field])
            continue;
        state.rows[field] = batch->job.fields[field];
        state.row_bytes[field] = batch_field(batch, (Field)field).bytes;
    }
    return state;
}

stx_status copy_world_rows(const stx_batch *batch, void *to, size_t to_pitch, const void *from,
                           size_t from_pitch, size_t bytes, stx_error *error) {
    RowCopy rows = {to, from, to_pitch, from_pitch, bytes, (size_t)batch_worlds(batch)};
    if (to_pitch == bytes && from_pitch == bytes && bytes * rows.rows <= INT32_MAX)
        rows = (RowCopy){to, from, bytes * rows.rows, bytes * rows.rows, bytes * rows.rows, 1};
    return batch->backend->ops->queue_rows(batch->backend, rows, error);
}

stx_status allocate_for_derivatives(const stx_batch *batch, Block *block, size_t bytes,
                                    size_t in_use, stx_error *error) {
    const stx_device *device = &batch->backend->description;
    size_t total = size_sum(size_sum(batch_bytes(batch), in_use), bytes);
    if (total > (size_t)device->memory)
        return fail(
            error, STX_ERROR_MEMORY,
            "the derivatives of %d worlds over these steps need %.3g GB, and %s has %.3g GB",
            batch_worlds(batch), (double)total / 1e9, device->name, (double)device->memory / 1e9);
    return block_allocate(batch->backend, block, bytes, error);
}

static size_t array_bytes(const stx_batch *batch, Field field) {
    return batch->job.fields[field] && is_copied(field)
               ? round_up(batch_field(batch, field).bytes * (size_t)batch_worlds(batch),
                          ARRAY_ALIGNMENT)
               : 0;
}

static size_t arrays_bytes(const stx_batch *batch, bool assembled) {
    size_t bytes = 0;
    for (int field = 0; field < FIELD_COUNT; field++)
        bytes += is_assembled((Field)field) == assembled ? array_bytes(batch, (Field)field) : 0;
    return bytes;
}

size_t replay_step_bytes(const stx_batch *batch) {
    size_t worlds = round_up((size_t)batch_worlds(batch), MAX_WORLD_GROUP);
    return size_sum(arrays_bytes(batch, true),
                    size_product(record_words(&batch->job) * scalar_bytes(batch->single), worlds));
}

stx_status reserve_adjoint(stx_batch *batch, int threads, stx_error *error) {
    if (threads <= batch->job.adjoint_threads)
        return STX_OK;
    Job larger = batch->job;
    larger.adjoint_threads = threads;
    TRY(batch->backend->ops->reserve(batch->backend, &larger, error));
    batch->job.adjoint_threads = threads;
    return STX_OK;
}

static stx_status reserve_block(stx_batch *batch, Block *block, size_t bytes, stx_error *error) {
    if (bytes <= block->bytes)
        return STX_OK;
    block_release(batch->backend, block);
    return allocate_for_derivatives(batch, block, bytes, 0, error);
}

stx_status start_replay(stx_batch *batch, int64_t steps, const StateCopy *start, double smoothing,
                        Replay *replay, stx_error *error) {
    if (!(smoothing >= 0 && smoothing < MAX_VELOCITY))
        return fail(error, STX_ERROR_ARGUMENT, "smoothing must be a speed, and not negative");
    size_t state_bytes = arrays_bytes(batch, true),
           all_bytes = state_bytes + arrays_bytes(batch, false),
           step_bytes = replay_step_bytes(batch);
    TRY(reserve_block(batch, &batch->replay,
                      size_sum(all_bytes, size_product(step_bytes, (size_t)steps)), error));
    char *memory = batch->replay.memory, *next[2] = {memory + state_bytes, memory};
    *replay =
        (Replay){batch, batch->job, memory, memory + all_bytes, state_bytes, step_bytes, steps};
    Job *job = &replay->job;
    job->steps = 1;
    job->senses = job->exact_residual = false;
    job->adjoint.smoothing = smoothing;
    for (int field = PARAMETER_COUNT; field < FIELD_COUNT; field++) {
        char **own = &next[is_assembled((Field)field)];
        bool exists = is_read((Field)field) ? start->rows[field] != NULL : is_copied((Field)field);
        job->fields[field] = exists ? *own : NULL;
        *own += array_bytes(batch, (Field)field);
        if (start->rows[field])
            TRY(copy_world_rows(batch, job->fields[field], batch_field(batch, (Field)field).bytes,
                                start->rows[field], start->row_bytes[field],
                                start->row_bytes[field], error));
    }
    return STX_OK;
}

/* The error that auto allows a step leaves some contacts in doubt between sticking, sliding and
 * opening. A step is therefore solved again for its record, to at most this relative tolerance. */
#define RECORDED_RELATIVE_TOLERANCE 1e-3

stx_status replay_step(const Replay *replay, int64_t step, bool *must_restart, stx_error *error) {
    Backend *backend = replay->batch->backend;
    char *before = replay->steps + replay->step_bytes * (size_t)step;
    TRY(backend->ops->copy(backend, before, replay->state, replay->state_bytes, error));
    Job job = replay->job;
    JobStatus status;
    job.task = TASK_RECORD;
    job.record = before + replay->state_bytes;
    job.options.relative_tolerance =
        fmin(job.options.relative_tolerance, RECORDED_RELATIVE_TOLERANCE);
    TRY(backend->ops->run(backend, &job, &status, error));
    job.task = TASK_REPLAY;
    job.options = replay->job.options;
    if (!status.capacity && step + 1 < replay->count)
        TRY(backend->ops->run(backend, &job, &status, error));
    *must_restart = status.capacity > 0;
    return *must_restart ? batch_grow(replay->batch, status.capacity, error) : STX_OK;
}

stx_status reverse_step(const Replay *replay, int64_t step, stx_error *error) {
    stx_batch *batch = replay->batch;
    Backend *backend = batch->backend;
    char *before = replay->steps + replay->step_bytes * (size_t)step;
    Job job = replay->job;
    JobStatus status;
    size_t cotangents = job.adjoint.is_jacobian ? (size_t)state_entries(&job.plan.count) : 1;
    size_t words =
        3 * (size_t)job.plan.count.body_equalities * cotangents * (size_t)batch_worlds(batch);
    TRY(reserve_block(batch, &batch->by_impulses, words * scalar_bytes(batch->single), error));
    job.adjoint.by_impulses = batch->by_impulses.memory;
    job.task = TASK_ADJOINT;
    job.record = before + replay->state_bytes;
    for (int field = PARAMETER_COUNT; field < FIELD_COUNT; field++)
        if (job.fields[field] && is_assembled((Field)field))
            job.fields[field] = before + ((char *)job.fields[field] - replay->state);
    return backend->ops->run(backend, &job, &status, error);
}
