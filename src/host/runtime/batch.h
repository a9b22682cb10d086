/* The inside of a batch. */
#pragma once

#include <stiction/batch.h>

#include "host/model/model.h"
#include "host/runtime/plan_image.h"

/* Memory of the backend. */
typedef struct Block {
    char *memory;
    size_t bytes;
} Block;

struct stx_batch {
    stx_model *model;
    stx_batch_options options; /* as chosen */
    bool single;
    Backend *backend;
    PlanImage plan;
    Job job; /* what all of its jobs have in common */
    Block fixed, per_contact;
    Block chosen, start; /* for a mask, and for the row that a reset copies */
    void *staged_start;
};

static inline int batch_worlds(const stx_batch *batch) {
    return batch->job.worlds.end;
}
