/* Defines a batch, and the functions on it that the runtime's files share. */
#pragma once

#include <stiction/batch.h>

#include "host/backends/plan_image.h"
#include "host/model/model.h"
#include "host/runtime/options.h"

typedef struct BatchScenes BatchScenes;

struct stx_batch {
    stx_model *model;
    stx_batch_options options; /* with every default resolved */
    char vary[1024];           /* the string that options.vary points to */
    ParameterSet varied;
    bool single;
    Backend *backend;
    BackendChoice choice;
    PlanImage plan;
    Job job; /* the settings that all of the batch's jobs share */
    Block fields[FIELD_COUNT];
    Block per_world_tables;
    Block chosen; /* the mask of chosen worlds */
    Block starts; /* rows that a reset copies: the default state, then each keyframe */
    Block retired[PARAMETER_COUNT]; /* the earlier applied_params, of which views may remain */
    Block staging;                  /* for operands on their way between the host and a device */
    Block replay, by_impulses;      /* see runtime/replay.h */
    BatchScenes *scenes;            /* see runtime/scene.h */
    size_t scene_bytes;
};

static inline int batch_worlds(const stx_batch *batch) {
    return batch->job.worlds.end;
}

/* Runs a job on the chosen worlds, and grows the batch for as long as the job asks for capacity. */
stx_status batch_run(stx_batch *batch, Task task, const Job *settings, const uint8_t *chosen,
                     stx_error *error);

/* Gives the batch room for at least this many contacts. */
stx_status batch_grow(stx_batch *batch, int64_t needed, stx_error *error);

/* An operand is an array of the caller's that a job points to. The array may be NULL. */
typedef struct Operand {
    const void **pointer; /* address of the job's pointer */
    size_t bytes;         /* size for each world */
    bool is_result;
} Operand;

typedef struct Operands {
    int64_t type, device; /* as the caller gave them */
    Operand list[6];
    const void *callers[6]; /* the caller's arrays, while the pointers lead to copies */
} Operands;

/* Checks the operands, and points those on the host to copies on the batch's device. Results are
 * copied too if the job `keeps` some of their values. */
stx_status stage_operands(stx_batch *batch, Operands *operands, bool keeps, stx_error *error);

/* Copies the results back. */
stx_status return_results(stx_batch *batch, const Operands *operands, stx_error *error);

/* Copies a mask to the batch's device, for a job. */
stx_status batch_choose(stx_batch *batch, const uint8_t *chosen, Job *job, stx_error *error);

/* Runs a job as batch_run() does. Operands on the host are copied to the batch's device and
 * back. */
stx_status batch_run_with(stx_batch *batch, Task task, Job *job, const uint8_t *chosen,
                          Operands *operands, stx_error *error);

/* Fills the sensors and contact lists, if there are any. */
stx_status batch_sense(stx_batch *batch, const uint8_t *chosen, stx_error *error);

/* Uploads the batch's `starts`. */
stx_status batch_prepare_resets(stx_batch *batch, stx_error *error);

/* Replaces a mask with a copy in `arena` that the host can read. NULL stays NULL. */
stx_status batch_host_mask(stx_batch *batch, const uint8_t **chosen, Arena *arena,
                           stx_error *error);
