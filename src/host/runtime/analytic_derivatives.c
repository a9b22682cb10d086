/* Finds the Jacobians of some steps, as a backward pass with a cotangent for each entry of the
 * state. */
#include <stiction/gradients.h>

#include "host/runtime/differentiable.h"
#include "host/runtime/replay.h"
#include "host/support/sized.h"

/* On a GPU, up to this many threads share the rows of a world's Jacobians. */
enum { JACOBIAN_THREADS = 8 };

static stx_status replay_from_batch(stx_batch *batch, const uint8_t *chosen,
                                    const stx_analytic_derivatives *given, Replay *replay,
                                    stx_error *error) {
    for (bool must_restart = true; must_restart;) {
        StateCopy start = own_state(batch);
        TRY(start_replay(batch, given->steps, &start, given->smoothing, replay, error));
        TRY(batch_choose(batch, chosen, &replay->job, error));
        must_restart = false;
        for (int64_t step = 0; step < given->steps && !must_restart; step++)
            TRY(replay_step(replay, step, &must_restart, error));
    }
    return STX_OK;
}

stx_status stx_batch_analytic_derivatives(stx_batch *batch, const uint8_t *chosen,
                                          const stx_analytic_derivatives *derivatives,
                                          stx_error *error) {
    stx_analytic_derivatives given = stx_analytic_derivatives_defaults();
    TRY(import_struct(&given, derivatives, error));
    if (!batch)
        return fail_null(error);
    TRY(check_differentiable(batch, error));
    size_t entries = 2 * (size_t)batch->model->nv + (size_t)batch->model->na,
           bytes = entries * scalar_bytes(batch->single);
    if (!entries)
        return STX_OK;
    if (!given.by_state || (!given.by_ctrl && batch->model->nu))
        return fail_null(error);
    if (given.steps < 1 || given.steps > INT32_MAX)
        return fail(error, STX_ERROR_ARGUMENT, "steps must be from 1 to %d", INT32_MAX);
    Operands operands = {
        .type = given.type,
        .device = given.device,
        .list = {{(const void **)&given.by_state, bytes * entries, true},
                 {(const void **)&given.by_ctrl, bytes * (size_t)batch->model->nu, true}}};
    TRY(stage_operands(batch, &operands, chosen != NULL, error));
    TRY(reserve_adjoint(batch, batch->backend->device == STX_HOST ? 1 : JACOBIAN_THREADS, error));
    Replay replay;
    TRY(replay_from_batch(batch, chosen, &given, &replay, error));
    AdjointQuery *query = &replay.job.adjoint;
    query->by_state = given.by_state;
    query->by_ctrl = given.by_ctrl;
    query->is_jacobian = true;
    for (int64_t step = given.steps - 1; step >= 0; step--) {
        query->is_last_step = query->ends_frame = step == given.steps - 1;
        query->has_impulses = !query->is_last_step;
        TRY(reverse_step(&replay, step, error));
    }
    TRY(return_results(batch, &operands, error));
    return stx_batch_synchronize(batch, error);
}
