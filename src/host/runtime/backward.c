/* Goes back through a recorded rollout, from one checkpoint to the one before. */
#include "host/runtime/fields.h"
#include "host/runtime/tape.h"
#include "host/support/sized.h"

/* Replays the steps from a checkpoint up to `end`, with the tape's parameters and controls. */
static stx_status replay_interval(const stx_tape *tape, int64_t first, int64_t end,
                                  double smoothing, Replay *replay, stx_error *error) {
    stx_batch *batch = tape->batch;
    size_t bytes = batch_field(batch, FIELD_ctrl).bytes;
    for (bool must_restart = true; must_restart;) {
        TRY(start_replay(batch, end - first, &tape->checkpoints[first / tape->interval].state,
                         smoothing, replay, error));
        for (int field = 0; field < PARAMETER_COUNT; field++)
            replay->job.fields[field] = tape->parameters[field].memory;
        replay->job.per_world.words = tape->varied ? tape->per_world_tables.memory : NULL;
        must_restart = false;
        for (int64_t step = first; step < end && !must_restart; step++) {
            const char *controls = tape->controls.memory + bytes * (size_t)batch_worlds(batch) *
                                                               (size_t)(step / tape->hold);
            TRY(copy_world_rows(batch, replay->job.fields[FIELD_ctrl], bytes, controls, bytes,
                                bytes, error));
            TRY(replay_step(replay, step - first, &must_restart, error));
        }
    }
    return STX_OK;
}

static AdjointQuery make_query(const stx_tape *tape, const stx_backward *given) {
    const Job *job = &tape->batch->job;
    AdjointQuery query = {.by_state = given->by_state,
                          .by_ctrl = given->by_ctrl,
                          .by_params = job->varied_words ? given->by_params : NULL,
                          .qpos = given->qpos,
                          .qvel = given->qvel,
                          .act = given->act,
                          .frames = (int)tape->frames,
                          .smoothing = given->smoothing};

    return query;
}

static stx_status go_back(const stx_tape *tape, const stx_backward *given, stx_error *error) {
    Replay replay;
    for (int64_t step = given->end - 1; step >= given->first;) {
        int64_t checkpoint = step - step % tape->interval;
        TRY(replay_interval(tape, checkpoint, step + 1, given->smoothing, &replay, error));
        AdjointQuery *query = &replay.job.adjoint;
        for (*query = make_query(tape, given); step >= checkpoint && step >= given->first; step--) {
            query->frame = (int)(step / tape->hold);
            query->is_last_step = step + 1 == tape->steps;
            query->has_impulses = step + 1 < given->end;
            query->ends_frame = (step + 1) % tape->hold == 0;
            TRY(reverse_step(&replay, step - checkpoint, error));
        }
    }
    return STX_OK;
}

stx_status stx_batch_backward(stx_batch *batch, const stx_tape *tape, const stx_backward *backward,
                              stx_error *error) {
    stx_backward given = stx_backward_defaults();
    TRY(import_struct(&given, backward, error));
    if (!batch || !tape)
        return fail_null(error);
    TRY(check_tape(batch, tape, 0, error));
    if (tape->steps < tape->frames * tape->hold)
        return fail(error, STX_ERROR_MISMATCH, "the rollout has taken only %lld of its %lld steps",
                    (long long)tape->steps, (long long)(tape->frames * tape->hold));
    given.end = given.end == -1 ? tape->steps : given.end;
    if (given.first < 0 || given.first > given.end || given.end > tape->steps)
        return fail(error, STX_ERROR_ARGUMENT,
                    "first and end must be in order within the rollout's steps");
    const stx_model *model = batch->model;
    if (!model->nv && !model->na)
        return fail(error, STX_ERROR_MISMATCH, "the model has no state to differentiate");
    if (!given.by_state || (!given.by_ctrl && model->nu))
        return fail_null(error);
    size_t word = scalar_bytes(batch->single), track = word * (size_t)tape->frames;
    Operands operands = {
        .type = given.type,
        .device = given.device,
        .list = {{&given.qpos, track * (size_t)model->nq, false},
                 {&given.qvel, track * (size_t)model->nv, false},
                 {&given.act, track * (size_t)model->na, false},
                 {(const void **)&given.by_state, word * (size_t)(2 * model->nv + model->na), true},
                 {(const void **)&given.by_ctrl, track * (size_t)model->nu, true},
                 {(const void **)&given.by_params, word * (size_t)batch->job.varied_words, true}}};
    TRY(stage_operands(batch, &operands, given.first > 0 || given.end < tape->steps, error));
    TRY(reserve_adjoint(batch, 1, error));
    TRY(go_back(tape, &given, error));
    TRY(return_results(batch, &operands, error));
    return stx_batch_synchronize(batch, error);
}
