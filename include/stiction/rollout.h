/* A rollout takes many steps in one call. It reads the controls from one array, and records the
 * results in others. */
#ifndef STICTION_ROLLOUT_H
#define STICTION_ROLLOUT_H

#include <stiction/batch.h>

/* A track holds one of a batch's arrays over time, with the shape [worlds, frames, ...] and that
 * array's type. */
typedef struct stx_track {
    /* The name of the batch's array. */
    const char *name;
    /* The elements, on the host or on the batch's device. */
    void *data;
    /* The size of `data`, in bytes. */
    size_t bytes;
} stx_track;

/* A tape keeps what stx_batch_backward() needs of a rollout; see stx_tape_create(). */
typedef struct stx_tape stx_tape;

/* A rollout is a sequence of frames, each of which sets inputs, takes steps and records outputs. */
typedef struct stx_rollout {
    size_t size;
    /* The number of frames in each track. */
    int64_t frames;
    /* The number of steps in a frame. */
    int64_t hold;
    /* The tracks, such as "ctrl", that are written to the batch before the steps of each frame. */
    const stx_track *inputs;
    /* The length of `inputs`. */
    int64_t input_count;
    /* The tracks that are recorded after the steps of each frame. Poses are updated first. */
    const stx_track *outputs;
    /* The length of `outputs`. */
    int64_t output_count;
    /* This call plays the frames from `first` up to `end`. An `end` of -1 plays to the last. */
    int64_t first, end;
    /* The tape that records these steps after those that it has, or NULL. */
    stx_tape *tape;
} stx_rollout;

/* Returns an empty rollout with one step to a frame. */
static inline stx_rollout stx_rollout_defaults(void) {
    stx_rollout rollout = {sizeof(stx_rollout), 0, 1, NULL, 0, NULL, 0, 0, -1, NULL};
    return rollout;
}

/* Plays a rollout from the batch's present state. The results are bit for bit those of
 * stx_batch_step(). */
STX_API stx_status stx_batch_rollout(stx_batch *batch, const stx_rollout *rollout,
                                     stx_error *error);

#endif
