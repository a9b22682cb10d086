/* Runs whole steps on a GPU: the device pipeline. */
#pragma once

#include "host/backends/backend.h"
#include "host/backends/cuda_library.h"

/* Open to the host pipeline, which is built on it. */
typedef struct CudaBackend {
    Backend base;
    const CudaApi *api;
    const CudaKernels *kernels;
    CudaLimits limits;
    CudaShape shape;
    void *stream, *own_stream; /* the second is NULL if the first is the caller's */
    void *working;
    void *retired[MAX_HELD_FRAMES + 2]; /* only more held frames make an asynchronous batch grow */
    int retired_count;
    bool runs_chunks; /* on several streams at once, so each world needs a place of its own */
    JobStatus *demand;
} CudaBackend;

/* `stream` may be NULL. */
stx_status cuda_backend_open(int device, bool single, void *stream, Backend **backend,
                             stx_error *error);

/* Not zeroed. Pinned memory is the host's, and can be copied while kernels run. */
stx_status cuda_allocate(const CudaBackend *cuda, size_t bytes, bool pinned, void **memory,
                         stx_error *error);

/* Not zeroed. After a failure the old memory is still there. */
stx_status cuda_replace_working_memory(CudaBackend *cuda, const Job *job, size_t bytes,
                                       stx_error *error);

void cuda_backend_close(Backend *backend);
