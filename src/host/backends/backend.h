/* A backend holds a batch's arrays and runs its jobs. Unless its comment says otherwise, a call
 * returns when its work is done. */
#pragma once

#include <stdbool.h>
#include <stiction/device.h>

#include "host/support/error.h"
#include "kernels/model/job.h"

typedef struct Backend Backend;

typedef struct BackendOps {
    /* Allocates zeroed memory. */
    stx_status (*allocate)(Backend *backend, size_t bytes, void **memory, stx_error *error);
    void (*release)(Backend *backend, void *memory);
    /* Copies between the host and the backend, in either direction. */
    stx_status (*copy)(Backend *backend, void *to, const void *from, size_t bytes,
                       stx_error *error);
    /* Copies rows likewise, but may return once the copy is queued. */
    stx_status (*queue_rows)(Backend *backend, RowCopy rows, stx_error *error);
    stx_status (*wait)(Backend *backend, stx_error *error);
    /* Makes later work wait for what a CUDA stream holds now. It is NULL on the CPU. */
    stx_status (*order_after)(Backend *backend, void *stream, stx_error *error);
    /* Sizes the working memory for a job's worlds and capacity. After a failure, the jobs that
     * could run before still can. */
    stx_status (*reserve)(Backend *backend, const Job *job, stx_error *error);
    /* Runs a job, or only queues it if it is asynchronous. If job_status->capacity comes back above
     * zero, some packs wait for a TASK_RESUME with that capacity. */
    stx_status (*run)(Backend *backend, const Job *job, JobStatus *job_status, stx_error *error);
    /* Allocates `memory` if it is NULL, without zeroing it, and copies any bytes `from` the host to
     * it. This waits for no other work, and may be called while a graph is being captured. */
    stx_status (*install)(Backend *backend, void **memory, const void *from, size_t bytes,
                          stx_error *error);
    /* Traces `images`, or else the job's rays, through the scene that TASK_SCENE has placed. */
    stx_status (*trace)(Backend *backend, const Job *job, const ImageQuery *images,
                        stx_error *error);
    void (*close)(Backend *backend);
} BackendOps;

/* A Backend is the first member of each backend's own struct. */
struct Backend {
    const BackendOps *ops;
    int device; /* STX_HOST or a CUDA device */
    stx_device description;
    size_t working_bytes;
    int max_steps; /* the most steps that one job should take, or 0 for any number */
    int lanes;     /* the worlds in a vector */
};

/* Sizes that overflow saturate at SIZE_MAX, so that their allocation fails. */
static inline size_t size_product(size_t a, size_t b) {
    return b && a > SIZE_MAX / b ? SIZE_MAX : a * b;
}

static inline size_t size_sum(size_t a, size_t b) {
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

static inline size_t round_up(size_t size, size_t unit) {
    return size_sum(size, unit - 1) / unit * unit;
}

static inline size_t scalar_bytes(bool single) {
    return single ? sizeof(float) : sizeof(double);
}

/* A Block is zeroed memory of a backend, aligned for any vector. A zeroed Block is empty. */
typedef struct Block {
    void *allocation;
    char *memory;
    size_t bytes;
} Block;

static inline stx_status block_allocate(Backend *backend, Block *block, size_t bytes,
                                        stx_error *error) {
    enum { ALIGNMENT = 64 }; /* bytes */
    TRY(backend->ops->allocate(backend, size_sum(bytes, ALIGNMENT), &block->allocation, error));
    block->memory = (char *)block->allocation + (-(uintptr_t)block->allocation & (ALIGNMENT - 1));
    block->bytes = bytes;
    return STX_OK;
}

static inline void block_release(Backend *backend, Block *block) {
    backend->ops->release(backend, block->allocation);
    *block = (Block){0};
}
