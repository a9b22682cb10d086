/* Runs COND on a GPU. The resident worlds form one block-diagonal matrix, and a CUDA graph repeats
 * their iterations until every world has finished. */
#include "host/backends/cuda_large.h"

enum { ALIGNMENT = 256 }; /* bytes */

static size_t part_bytes(const LargeBackend *large, const Job *job, int worlds, int part) {
    return round_up(scalar_bytes(large->single) * product_words(job, part) * (size_t)worlds,
                    ALIGNMENT);
}

/* Returns the size of an index array. The column indices have an int for each entry of the matrix,
 * and the row starts have one for each entry of the result. */
static size_t index_bytes(const Job *job, int worlds, int part) {
    return round_up(sizeof(int) * (product_words(job, part) * (size_t)worlds + 1), ALIGNMENT);
}

size_t measure_product(const LargeBackend *large, const Job *job, int worlds) {
    size_t bytes =
        index_bytes(job, worlds, PRODUCT_MATRIX) + index_bytes(job, worlds, PRODUCT_RESULT);
    for (int part = 0; part < PRODUCT_PARTS; part++)
        bytes += part_bytes(large, job, worlds, part);
    return bytes;
}

void place_product(const LargeBackend *large, const Job *job, char *memory,
                   LargeLaunchConfig *shape) {
    for (int part = 0; part < PRODUCT_PARTS; part++) {
        shape->product.part[part] = memory;
        memory += part_bytes(large, job, shape->worlds, part);
    }
    shape->pattern.columns = (int *)memory;
    shape->pattern.row_starts = (int *)(memory + index_bytes(job, shape->worlds, PRODUCT_MATRIX));
}

typedef struct Iteration {
    const LargeBackend *large;
    Job job;
} Iteration;

static CudaFault queue_iteration(const void *context, void *stream) {
    const Iteration *it = context;
    return it->large->kernels->launch(it->large->cuda.base.device, &it->job, &it->large->shape,
                                      (KernelCall){.kernel = KERNEL_ITERATE}, stream);
}

/* An iteration reads no part of a job that changes between calls, so one graph serves all calls. */
static stx_status record_iterations(LargeBackend *large, const Job *job, stx_error *error) {
    const CudaBackend *cuda = &large->cuda;
    const LargeLaunchConfig *shape = &large->shape;
    Iteration iteration = {large, *job};
    iteration.job.worlds = (Range){0, shape->worlds};
    LoopSpec spec = {large->single,
                     (int64_t)shape->worlds * job->plan.count.soft_nodes,
                     (int64_t)shape->worlds * (int64_t)product_words(job, PRODUCT_MATRIX),
                     shape->product,
                     shape->pattern,
                     &cuda->job_status->needs_iteration,
                     queue_iteration,
                     &iteration};
    TRY(launch_large(large, &iteration.job, (KernelCall){.kernel = KERNEL_PATTERN}, error));
    return cuda_status(cuda->api->libraries->create_loop(cuda->base.device, &spec, &large->loop),
                       error);
}

stx_status iterate_on_device(LargeBackend *large, const Job *job, stx_error *error) {
    const CudaBackend *cuda = &large->cuda;
    if (!large->loop)
        TRY(record_iterations(large, job, error));
    return cuda_status(cuda->api->libraries->run_loop(cuda->base.device, large->loop, cuda->stream),
                       error);
}

void drop_iteration_graph(LargeBackend *large) {
    large->cuda.api->libraries->destroy_loop(large->cuda.base.device, large->loop);
    large->loop = NULL;
}
