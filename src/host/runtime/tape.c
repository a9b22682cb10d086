#include "host/runtime/tape.h"

#include <stdlib.h>

#include "host/runtime/differentiable.h"
#include "host/runtime/fields.h"

static size_t controls_bytes(const stx_batch *batch) {
    return batch_field(batch, FIELD_ctrl).bytes * (size_t)batch_worlds(batch);
}

/* Returns the batch's state, with its contact cache cut to the part that any world uses. */
static stx_status used_state(stx_batch *batch, StateCopy *state, stx_error *error) {
    size_t worlds = (size_t)batch_worlds(batch), most = 0;
    int32_t *counts = malloc(worlds * sizeof *counts);
    if (!counts)
        return fail_memory(error);
    stx_status status =
        field_read(batch, FIELD_cached_contacts, (HostRows){counts, STX_INT32, 1, worlds}, error);
    for (size_t world = 0; status == STX_OK && world < worlds; world++)
        most = (size_t)counts[world] > most ? (size_t)counts[world] : most;
    free(counts);
    *state = own_state(batch);
    state->row_bytes[FIELD_contact_key] = most * KEY_WORDS * sizeof(int32_t);
    state->row_bytes[FIELD_contact_cache] = most * CACHE_WORDS * scalar_bytes(batch->single);
    return status;
}

static size_t state_bytes(const stx_batch *batch, const StateCopy *state) {
    size_t bytes = 0;
    for (int field = 0; field < FIELD_COUNT; field++)
        bytes += state->row_bytes[field] * (size_t)batch_worlds(batch);
    return bytes;
}

static stx_status allocate_on_tape(stx_tape *tape, Block *block, size_t bytes, stx_error *error) {
    TRY(allocate_for_derivatives(tape->batch, block, bytes, tape->bytes, error));
    tape->bytes += bytes;
    return STX_OK;
}

static stx_status save_checkpoint(stx_tape *tape, Checkpoint *checkpoint, stx_error *error) {
    stx_batch *batch = tape->batch;
    StateCopy *state = &checkpoint->state;
    TRY(used_state(batch, state, error));
    block_release(batch->backend, &checkpoint->block); /* A step that failed may have left one. */
    TRY(allocate_on_tape(tape, &checkpoint->block, state_bytes(batch, state), error));
    char *next = checkpoint->block.memory;
    for (int field = 0; field < FIELD_COUNT; field++) {
        size_t bytes = state->row_bytes[field];
        if (!state->rows[field])
            continue;
        TRY(copy_world_rows(batch, next, bytes, state->rows[field],
                            batch_field(batch, (Field)field).bytes, bytes, error));
        state->rows[field] = next;
        next += bytes * (size_t)batch_worlds(batch);
    }
    return STX_OK;
}

static stx_status save_block(stx_tape *tape, Block *copy, const Block *block, stx_error *error) {
    Backend *backend = tape->batch->backend;
    if (!block->allocation)
        return STX_OK;
    if (!copy->allocation)
        TRY(allocate_on_tape(tape, copy, block->bytes, error));
    return backend->ops->copy(backend, copy->memory, block->memory, block->bytes, error);
}

static stx_status save_parameters(stx_tape *tape, stx_error *error) {
    for (int field = 0; field < PARAMETER_COUNT; field++)
        TRY(save_block(tape, &tape->parameters[field], &tape->batch->fields[field], error));
    return save_block(tape, &tape->per_world_tables, &tape->batch->per_world_tables, error);
}

stx_status check_tape(const stx_batch *batch, const stx_tape *tape, int64_t steps,
                      stx_error *error) {
    if (tape->batch != batch)
        return fail(error, STX_ERROR_MISMATCH, "the rollout was recorded on another batch");
    if (tape->varied != batch->varied)
        return fail(error, STX_ERROR_MISMATCH,
                    "the batch varies more parameters than when the rollout was recorded");
    if (steps > tape->frames * tape->hold - tape->steps)
        return fail(error, STX_ERROR_MISMATCH, "the tape has room for %lld more steps, not %lld",
                    (long long)(tape->frames * tape->hold - tape->steps), (long long)steps);
    return STX_OK;
}

static int64_t steps_to_next(int64_t step, int64_t period) {
    return period - step % period;
}

stx_status tape_step(stx_tape *tape, int steps, stx_error *error) {
    stx_batch *batch = tape->batch;
    for (int64_t end = tape->steps + steps; tape->steps < end;) {
        int64_t step = tape->steps;
        size_t bytes = batch_field(batch, FIELD_ctrl).bytes;
        if (step == 0)
            TRY(save_parameters(tape, error));
        if (step % tape->hold == 0)
            TRY(copy_world_rows(
                batch, tape->controls.memory + controls_bytes(batch) * (size_t)(step / tape->hold),
                bytes, batch->job.fields[FIELD_ctrl], bytes, bytes, error));
        if (step % tape->interval == 0)
            TRY(save_checkpoint(tape, &tape->checkpoints[step / tape->interval], error));
        int64_t count =
            (int64_t)fmin((double)(end - step), fmin((double)steps_to_next(step, tape->hold),
                                                     (double)steps_to_next(step, tape->interval)));
        TRY(stx_batch_step(batch, (int)count, error));
        tape->steps += count;
    }
    return STX_OK;
}

static int64_t count_checkpoints(const stx_tape *tape) {
    return (tape->frames * tape->hold + tape->interval - 1) / tape->interval;
}

/* The interval balances the memory of the checkpoints against that of a replay, so both grow with
 * the root of the steps. */
static stx_status init_tape(stx_tape *tape, stx_error *error) {
    stx_batch *batch = tape->batch;
    StateCopy state;
    TRY(used_state(batch, &state, error));
    double steps = (double)(tape->frames * tape->hold);
    tape->interval = (int64_t)fmax(
        round(sqrt(steps * (double)state_bytes(batch, &state) / (double)replay_step_bytes(batch))),
        1);
    TRY(allocate_on_tape(tape, &tape->controls,
                         size_product(controls_bytes(batch), (size_t)tape->frames), error));
    tape->checkpoints = calloc((size_t)count_checkpoints(tape) + 1, sizeof *tape->checkpoints);
    return tape->checkpoints ? STX_OK : fail_memory(error);
}

stx_status stx_tape_create(stx_batch *batch, int64_t frames, int64_t hold, stx_tape **tape,
                           stx_error *error) {
    if (!batch || !tape)
        return fail_null(error);
    *tape = NULL;
    if (frames < 1 || hold < 1 || frames > INT32_MAX / hold)
        return fail(error, STX_ERROR_ARGUMENT,
                    "a differentiable rollout must have from 1 to the limit of %d steps",
                    INT32_MAX);
    TRY(check_differentiable(batch, error));
    stx_tape *created = malloc(sizeof *created);
    if (!created)
        return fail_memory(error);
    *created = (stx_tape){.batch = batch, .varied = batch->varied, .frames = frames, .hold = hold};
    stx_status status = init_tape(created, error);
    if (status == STX_OK)
        *tape = created;
    else
        stx_tape_free(created);
    return status;
}

void stx_tape_free(stx_tape *tape) {
    if (!tape)
        return;
    Backend *backend = tape->batch->backend;
    for (int64_t i = 0; tape->checkpoints && i < count_checkpoints(tape); i++)
        block_release(backend, &tape->checkpoints[i].block);
    for (int field = 0; field < PARAMETER_COUNT; field++)
        block_release(backend, &tape->parameters[field]);
    block_release(backend, &tape->per_world_tables);
    block_release(backend, &tape->controls);
    free(tape->checkpoints);
    free(tape);
}

int64_t stx_tape_interval(const stx_tape *tape) {
    return tape ? tape->interval : 0;
}
