/* Runs whole steps on a GPU, which is the device pipeline. */
#pragma once

#include "host/backends/backend.h"
#include "host/backends/cuda_library.h"

/* The struct is visible because the host pipeline and the backend for large worlds build on it. */
typedef struct CudaBackend {
    Backend base;
    const CudaApi *api;
    const CudaKernels *kernels;
    CudaLimits limits;
    LaunchConfig shape;
    int usual_steps;           /* `max_steps`, until a launch proves slow */
    void *stream, *own_stream; /* own_stream is NULL if the stream is the caller's */
    void *working;
    /* Old working memory is kept here. An asynchronous batch grows only for more held frames, and
     * for the adjoint. */
    void *retired[MAX_HELD_FRAMES + 4];
    int retired_count;
    /* Chunks run on several streams at once, so each needs its own memory. */
    bool runs_chunks;
    JobStatus *job_status;
} CudaBackend;

/* Opens a device. If `stream` is NULL, the backend makes its own. */
stx_status cuda_backend_open(int device, bool single, void *stream, Backend **backend,
                             stx_error *error);

/* Allocates memory that is not zeroed. Pinned memory is on the host, and can be copied while
 * kernels run. */
stx_status cuda_allocate(const CudaBackend *cuda, size_t bytes, bool pinned, void **memory,
                         stx_error *error);

/* Replaces the working memory with memory that is not zeroed. After a failure the old memory
 * remains. */
stx_status cuda_replace_working_memory(CudaBackend *cuda, const Job *job, size_t bytes,
                                       stx_error *error);

void cuda_backend_close(Backend *backend);
