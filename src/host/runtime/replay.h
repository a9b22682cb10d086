/* A replay takes some steps on a copy of a batch's state, records them, and then goes back through
 * them with the adjoint. The batch keeps the memory for the next one. */
#pragma once

#include "host/runtime/batch.h"

/* A StateCopy points to the arrays that determine a batch's next step, apart from its parameters.
 */
typedef struct StateCopy {
    const char *rows[FIELD_COUNT]; /* NULL for any other array */
    size_t row_bytes[FIELD_COUNT];
} StateCopy;

/* Returns the batch's own arrays. */
StateCopy own_state(const stx_batch *batch);

/* Queues a copy of each world's row, or of its first `bytes`. */
stx_status copy_world_rows(const stx_batch *batch, void *to, size_t to_pitch, const void *from,
                           size_t from_pitch, size_t bytes, stx_error *error);

/* Allocates zeroed memory for derivatives, if the device has that much. */
stx_status allocate_for_derivatives(const stx_batch *batch, Block *block, size_t bytes,
                                    size_t in_use, stx_error *error);

/* Returns the bytes that a replay needs for each of its steps. */
size_t replay_step_bytes(const stx_batch *batch);

typedef struct Replay {
    stx_batch *batch;
    Job job;     /* whose arrays are the copy */
    char *state; /* the arrays that assembly reads, end to end */
    char *steps; /* for each step, those as they were before it, and then its record */
    size_t state_bytes, step_bytes;
    int64_t count; /* of the steps */
} Replay;

/* Gives each pack working memory for the adjoint, with this many cotangents at a time. */
stx_status reserve_adjoint(stx_batch *batch, int threads, stx_error *error);

/* Makes room for some steps, and starts from a state. */
stx_status start_replay(stx_batch *batch, int64_t steps, const StateCopy *start, double smoothing,
                        Replay *replay, stx_error *error);

/* Records a step, and takes it unless it is the last. If the batch lacks capacity for it, this
 * grows the batch and sets `must_restart`. */
stx_status replay_step(const Replay *replay, int64_t step, bool *must_restart, stx_error *error);

/* Carries the cotangents of the job's query back through a step. */
stx_status reverse_step(const Replay *replay, int64_t step, stx_error *error);
