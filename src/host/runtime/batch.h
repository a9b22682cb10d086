/* The inside of a batch. */
#pragma once

#include <stiction/batch.h>

#include "host/model/model.h"
#include "host/runtime/plan_image.h"

struct stx_batch {
    stx_model *model;
    stx_batch_options options; /* as chosen */
    char vary[512];            /* which those point to */
    uint32_t varied;           /* a bit for each Parameter */
    bool single;
    Backend *backend;
    PlanImage plan;
    Job job; /* what all of its jobs have in common */
    Block fields[FIELD_COUNT];
    Block own_tables;
    Block chosen, start, rays; /* for a mask, for the row that a reset copies, and for host rays */
    void *staged_start;
};

static inline int batch_worlds(const stx_batch *batch) {
    return batch->job.worlds.end;
}

/* Runs a job on the chosen worlds, and grows the batch for as long as it asks for capacity. */
stx_status batch_run(stx_batch *batch, Task task, const Job *settings, const uint8_t *chosen,
                     stx_error *error);
