/* Manages a GPU's memory and stream, and launches the kernels of packed worlds. */
#include "host/backends/cuda_backend.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "host/backends/cuda_shape.h"

stx_status cuda_allocate(const CudaBackend *cuda, size_t bytes, bool pinned, void **memory,
                         stx_error *error) {
    CudaFault fault = cuda->api->allocate(cuda->base.device, bytes ? bytes : 1, pinned, memory);
    if (!fault)
        return STX_OK;
    *memory = NULL;
    return fail(error, STX_ERROR_MEMORY, "CUDA: %s", fault);
}

/* Waits for the work that a call has just put on the stream, unless that call failed. */
static stx_status complete(const CudaBackend *cuda, CudaFault fault, stx_error *error) {
    return cuda_status(fault ? fault : cuda->api->wait(cuda->base.device, cuda->stream), error);
}

static stx_status clear(const CudaBackend *cuda, void *memory, size_t bytes, stx_error *error) {
    return complete(cuda, cuda->api->clear(cuda->base.device, memory, bytes, cuda->stream), error);
}

static stx_status allocate(Backend *backend, size_t bytes, void **memory, stx_error *error) {
    TRY(cuda_allocate((CudaBackend *)backend, bytes, false, memory, error));
    return clear((CudaBackend *)backend, *memory, bytes, error);
}

static void release(Backend *backend, void *memory) {
    ((CudaBackend *)backend)->api->release(backend->device, false, memory);
}

static stx_status copy(Backend *backend, void *to, const void *from, size_t bytes,
                       stx_error *error) {
    const CudaBackend *cuda = (CudaBackend *)backend;
    return bytes ? complete(cuda, cuda->api->copy(backend->device, to, from, bytes, cuda->stream),
                            error)
                 : STX_OK;
}

static stx_status queue_rows(Backend *backend, RowCopy rows, stx_error *error) {
    const CudaBackend *cuda = (CudaBackend *)backend;
    return rows.bytes
               ? cuda_status(cuda->api->copy_rows(backend->device, rows, cuda->stream), error)
               : STX_OK;
}

static stx_status wait_for_work(Backend *backend, stx_error *error) {
    return complete((CudaBackend *)backend, NULL, error);
}

static stx_status order_after(Backend *backend, void *stream, stx_error *error) {
    const CudaBackend *cuda = (CudaBackend *)backend;
    return stream == cuda->stream
               ? STX_OK
               : cuda_status(cuda->api->order_after(backend->device, cuda->stream, stream), error);
}

stx_status cuda_replace_working_memory(CudaBackend *cuda, const Job *job, size_t bytes,
                                       stx_error *error) {
    void *working = NULL;
    TRY(cuda_allocate(cuda, bytes, false, &working, error));
    /* A captured graph may hold the old address, so an asynchronous batch keeps that memory until
     * it is freed. */
    if (job->asynchronous && cuda->retired_count < LENGTH(cuda->retired))
        cuda->retired[cuda->retired_count++] = cuda->working;
    else
        release(&cuda->base, cuda->working);
    cuda->working = working;
    cuda->base.working_bytes = bytes;
    return STX_OK;
}

static stx_status reserve(Backend *backend, const Job *job, stx_error *error) {
    CudaBackend *cuda = (CudaBackend *)backend;
    LaunchConfig shape = choose_shape(cuda->kernels, &cuda->limits, &job->plan.count,
                                      job->worlds.end, job->capacity);
    if (shape.stride > UINT32_MAX)
        return fail(error, STX_ERROR_MEMORY, "a world passes the limit of 4 GiB");
    shape.scratch_stride = cuda->kernels->measure_scratch(job);
    int all_packs = (job->worlds.end - 1) / shape.worlds_per_block + 1;
    int chunks = cuda->runs_chunks ? CHUNKS : 1, chunk_packs = (all_packs - 1) / chunks + 1;
    chunk_packs = all_packs <= WARP ? all_packs : chunk_packs; /* So few make one chunk. */
    shape.max_blocks = shape.max_blocks < chunk_packs ? shape.max_blocks : chunk_packs;
    size_t resident = (size_t)shape.max_blocks * (size_t)shape.worlds_per_block,
           slots = resident * (size_t)chunks;
    size_t packs = size_product(shape.in_global_memory ? shape.stride : shape.spill_stride, slots);
    size_t scratch = size_product(shape.scratch_stride, slots);
    /* Chunks only solve, so just one launch at a time collides. */
    size_t buffers = cuda->kernels->measure(&job->plan.count, shape.team).buffers * resident *
                     (size_t)shape.team;
    size_t bytes = size_sum(size_sum(packs, scratch), buffers);
    TRY(cuda_replace_working_memory(cuda, job, bytes, error));
    shape.memory = shape.spill = cuda->working;
    shape.scratch = shape.memory + packs;
    shape.buffers = shape.scratch + scratch;
    cuda->shape = shape;
    backend->max_steps = cuda->usual_steps =
        steps_in_launch(job, (all_packs - 1) / shape.max_blocks + 1);
    return STX_OK;
}

/* A launch that took longer than this makes the next ones shorter. */
#define LAUNCH_SECONDS 0.25

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static stx_status run(Backend *backend, const Job *given, JobStatus *job_status, stx_error *error) {
    const CudaBackend *cuda = (CudaBackend *)backend;
    double start = now();
    Job job = *given;
    job.status = cuda->job_status;
    TRY(cuda_status(cuda->kernels->launch(backend->device, &job, &cuda->shape, cuda->stream),
                    error));
    *job_status = (JobStatus){0};
    if (job.asynchronous)
        return STX_OK;
    TRY(copy(backend, job_status, cuda->job_status, sizeof *job_status, error));
    if (job.task == TASK_STEP)
        backend->max_steps =
            (int)fmax(fmin(job.steps * LAUNCH_SECONDS / (now() - start), cuda->usual_steps), 1);
    return job_status->capacity ? clear(cuda, cuda->job_status, sizeof *job_status, error) : STX_OK;
}

static stx_status install(Backend *backend, void **memory, const void *from, size_t bytes,
                          stx_error *error) {
    CudaFault fault = ((CudaBackend *)backend)->api->install(backend->device, memory, from, bytes);
    return fault ? fail(error, *memory ? STX_ERROR_DEVICE : STX_ERROR_MEMORY, "CUDA: %s", fault)
                 : STX_OK;
}

static stx_status trace(Backend *backend, const Job *job, const ImageQuery *images,
                        stx_error *error) {
    const CudaBackend *cuda = (CudaBackend *)backend;
    CudaFault fault = cuda->kernels->trace(backend->device, job, images, cuda->stream);
    return job->asynchronous ? cuda_status(fault, error) : complete(cuda, fault, error);
}

void cuda_backend_close(Backend *backend) {
    CudaBackend *cuda = (CudaBackend *)backend;
    release(backend, cuda->working);
    for (int i = 0; i < cuda->retired_count; i++)
        release(backend, cuda->retired[i]);
    release(backend, cuda->job_status);
    cuda->api->destroy_stream(backend->device, cuda->own_stream);
    free(cuda);
}

static stx_status start(CudaBackend *cuda, stx_error *error) {
    int device = cuda->base.device;
    CudaFault fault = cuda->kernels->prepare(device, &cuda->limits);
    if (fault)
        return fail(error, STX_ERROR_DEVICE, "%s (%s) cannot run this build's kernels: %s",
                    cuda->base.description.name, cuda->base.description.architecture, fault);
    if (!cuda->stream) {
        TRY(cuda_status(cuda->api->create_stream(device, &cuda->own_stream), error));
        cuda->stream = cuda->own_stream;
    }
    void *job_status = NULL;
    stx_status status = allocate(&cuda->base, sizeof(JobStatus), &job_status, error);
    cuda->job_status = job_status;
    return status;
}

stx_status cuda_backend_open(int device, bool single, void *stream, Backend **backend,
                             stx_error *error) {
    static const BackendOps OPS = {allocate,          release, copy, queue_rows, wait_for_work,
                                   order_after,       reserve, run,  install,    trace,
                                   cuda_backend_close};
    CudaBackend found = {.base = {&OPS, device, stx_device_defaults(), 0, 0, 1}, .stream = stream};
    TRY(cuda_load_device(device, &found.api, &found.base.description, &found.limits, error));
    found.kernels = single ? found.api->single_kernels : found.api->double_kernels;
    CudaBackend *cuda = malloc(sizeof *cuda);
    if (!cuda)
        return fail_memory(error);
    *cuda = found;
    stx_status status = start(cuda, error);
    if (status == STX_OK)
        *backend = &cuda->base;
    else
        cuda_backend_close(&cuda->base);
    return status;
}
