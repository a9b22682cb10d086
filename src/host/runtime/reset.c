/* Resets worlds to the default state, to a keyframe, or to given positions and velocities. */
#include <stdlib.h>

#include "host/backends/numbers.h"
#include "host/runtime/batch.h"
#include "host/support/dense.h"
#include "host/support/sized.h"

static size_t start_bytes(const stx_batch *batch) {
    size_t words = 0;
    for (int field = 0; field < FIELD_COUNT; field++)
        if (field_flags((Field)field) & FIELD_KEYFRAME)

            words += (size_t)batch->job.row_words[field];
    return words * scalar_bytes(batch->single);
}

stx_status batch_prepare_resets(stx_batch *batch, stx_error *error) {
    const stx_model *model = batch->model;
    int keys = model->count.objects[STX_KEYFRAME];
    size_t bytes = start_bytes(batch) * (size_t)(keys + 1);
    TRY(block_allocate(batch->backend, &batch->starts, bytes, error));
    char *rows = malloc(bytes + 1), *next = rows;
    if (!rows)
        return fail_memory(error);
    for (int key = STX_NO_KEYFRAME; key < keys; key++) {
#define X(name, width)                                                                             \
    convert_numbers(next, scalar_type(batch->single), ROW(model->key_##name, key, width),          \
                    STX_FLOAT64, (size_t)(width));                                                 \
    next += scalar_bytes(batch->single) * (size_t)(width);
        STATE_PARTS(X)
#undef X
    }
    stx_status status =
        batch->backend->ops->copy(batch->backend, batch->starts.memory, rows, bytes, error);
    free(rows);
    return status;
}

stx_status stx_batch_reset_to(stx_batch *batch, const uint8_t *chosen, const stx_start *start,
                              stx_error *error) {
    if (!batch)
        return fail_null(error);
    stx_start given = stx_start_defaults();
    TRY(import_struct(&given, start, error));
    const stx_model *model = batch->model;
    int keys = model->count.objects[STX_KEYFRAME];
    if (given.keyframe < STX_NO_KEYFRAME || given.keyframe >= keys)
        return fail(error, STX_ERROR_MISMATCH, "there is no keyframe %lld: the model has %d",
                    (long long)given.keyframe, keys);
    TRY(stx_batch_update_parameters(batch, chosen, error));
    Job job = batch->job;
    bool at_qpos0 = given.keyframe == STX_NO_KEYFRAME;
    job.start = (ResetSource){
        batch->starts.memory + start_bytes(batch) * (size_t)(given.keyframe + 1), given.qpos,
        given.qvel, at_qpos0 ? 0 : model->keys[given.keyframe].time, at_qpos0};
    size_t word = scalar_bytes(batch->single);
    Operands operands = {.type = given.type,
                         .device = given.device,
                         .list = {{&job.start.qpos, word * (size_t)model->nq, false},
                                  {&job.start.qvel, word * (size_t)model->nv, false}}};
    TRY(given.qpos || given.qvel ? batch_run_with(batch, TASK_RESET, &job, chosen, &operands, error)
                                 : batch_run(batch, TASK_RESET, &job, chosen, error));
    return batch_sense(batch, chosen, error);
}

stx_status stx_batch_reset(stx_batch *batch, const uint8_t *chosen, int keyframe,
                           stx_error *error) {
    stx_start start = stx_start_defaults();
    start.keyframe = keyframe;
    return stx_batch_reset_to(batch, chosen, &start, error);
}
