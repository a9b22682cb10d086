/* Many steps in one call, with controls read from an array and results written to others. */
#ifndef STICTION_ROLLOUT_H
#define STICTION_ROLLOUT_H

#include <stiction/batch.h>

/* One of a batch's arrays over time, as [worlds, frames, ...] in that array's own type. It may be
 * on the host or on the batch's device. */
typedef struct stx_track {
    const char *name;
    void *data;
    size_t bytes;
} stx_track;

typedef struct stx_rollout {
    size_t size;
    int64_t frames;
    int64_t hold;            /* the steps of a frame */
    const stx_track *inputs; /* such as "ctrl", written to the batch before each frame's steps */
    int64_t input_count;
    const stx_track *outputs; /* read after them; poses are brought up to date first */
    int64_t output_count;
    int64_t first, end; /* the frames that this call plays; an end of -1 is the last */
} stx_rollout;

static inline stx_rollout stx_rollout_defaults(void) {
    stx_rollout rollout = {sizeof(stx_rollout), 0, 1, NULL, 0, NULL, 0, 0, -1};
    return rollout;
}

/* Goes on from where the batch is, and gives the bits of stx_batch_step(). */
STX_API stx_status stx_batch_rollout(stx_batch *batch, const stx_rollout *rollout,
                                     stx_error *error);

#endif
