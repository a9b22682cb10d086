/* Copies the caller's own arrays to and from the device that runs a job. */
#include "host/backends/numbers.h"
#include "host/runtime/batch.h"

enum { MAX_OPERANDS = LENGTH(((Operands *)NULL)->list) };
enum { OPERAND_ALIGNMENT = 8 }; /* bytes */

static size_t total_bytes(const stx_batch *batch, const Operand *operand) {
    return operand->pointer && *operand->pointer
               ? size_product(operand->bytes, (size_t)batch_worlds(batch))
               : 0;
}

static stx_status reserve_staging(stx_batch *batch, const Operands *operands, stx_error *error) {
    size_t bytes = 0;
    for (int i = 0; i < MAX_OPERANDS; i++)
        bytes =
            size_sum(bytes, round_up(total_bytes(batch, &operands->list[i]), OPERAND_ALIGNMENT));
    if (bytes <= batch->staging.bytes)
        return STX_OK;
    block_release(batch->backend, &batch->staging);
    return block_allocate(batch->backend, &batch->staging, bytes, error);
}

stx_status stage_operands(stx_batch *batch, Operands *operands, bool keeps, stx_error *error) {
    Backend *backend = batch->backend;
    if (operands->type != scalar_type(batch->single))
        return fail(error, STX_ERROR_MISMATCH,
                    "the arrays must be in the batch's precision, which is %s",
                    batch->options.precision);
    if (operands->device == backend->device)
        return STX_OK;
    if (operands->device != STX_HOST)
        return fail(error, STX_ERROR_MISMATCH,
                    "the arrays must be on the host or on the batch's device");
    TRY(reserve_staging(batch, operands, error));
    char *next = batch->staging.memory;
    for (int i = 0; i < MAX_OPERANDS; i++) {
        const Operand *operand = &operands->list[i];
        size_t bytes = total_bytes(batch, operand);
        if (!bytes)
            continue;
        operands->callers[i] = *operand->pointer;
        if (!operand->is_result || keeps)
            TRY(backend->ops->copy(backend, next, operands->callers[i], bytes, error));
        *operand->pointer = next;
        next += round_up(bytes, OPERAND_ALIGNMENT);
    }
    return STX_OK;
}

stx_status return_results(stx_batch *batch, const Operands *operands, stx_error *error) {
    Backend *backend = batch->backend;
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (operands->callers[i] && operands->list[i].is_result)
            TRY(backend->ops->copy(backend, (void *)operands->callers[i],
                                   *operands->list[i].pointer,
                                   total_bytes(batch, &operands->list[i]), error));
    return STX_OK;
}

stx_status batch_run_with(stx_batch *batch, Task task, Job *job, const uint8_t *chosen,
                          Operands *operands, stx_error *error) {
    /* Worlds that are not chosen keep their results. */
    TRY(stage_operands(batch, operands, chosen != NULL, error));
    TRY(batch_run(batch, task, job, chosen, error));
    return return_results(batch, operands, error);
}

stx_status batch_host_mask(stx_batch *batch, const uint8_t **chosen, Arena *arena,
                           stx_error *error) {
    if (!*chosen)
        return STX_OK;
    uint8_t *copy = ARENA_ARRAY(arena, uint8_t, batch->chosen.bytes);
    if (!copy)
        return fail_memory(error);
    TRY(batch->backend->ops->copy(batch->backend, copy, *chosen, batch->chosen.bytes, error));
    *chosen = copy;
    return STX_OK;
}
