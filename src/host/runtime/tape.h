/* A tape keeps a rollout's parameters, the controls of each frame, and a checkpoint of the state at
 * regular steps. A backward pass replays the steps from one checkpoint to the next, which gives the
 * same bits, so the rollout itself records nothing else. */
#pragma once

#include <stiction/gradients.h>

#include "host/runtime/replay.h"

typedef struct Checkpoint {
    Block block;
    StateCopy state;
} Checkpoint;

struct stx_tape {
    stx_batch *batch;
    ParameterSet varied; /* the batch's, which decides its plan */
    int64_t frames, hold, interval;
    int64_t steps; /* the number that it has recorded */
    Block controls, per_world_tables, parameters[PARAMETER_COUNT];
    size_t bytes;
    Checkpoint *checkpoints;
};

/* Fails unless the tape belongs to the batch as it is now, and has room for some more steps. */
stx_status check_tape(const stx_batch *batch, const stx_tape *tape, int64_t steps,
                      stx_error *error);

/* Steps the batch, and records that. */
stx_status tape_step(stx_tape *tape, int steps, stx_error *error);
