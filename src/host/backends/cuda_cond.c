/* COND on a GPU. The worlds that are there at once form one block-diagonal matrix, and a graph
 * repeats their iterations until none has any left. */
#include "host/backends/cuda_large.h"

enum { ALIGNMENT = 256 };

static size_t part_bytes(const LargeBackend *large, const Job *job, int worlds, int part) {
    return round_up(scalar_bytes(large->single) * product_words(job, part) * (size_t)worlds,
                    ALIGNMENT);
}

/* The columns have an int for each entry of the matrix, and the rows one for each of the result. */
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

void place_product(const LargeBackend *large, const Job *job, char *memory, LargeShape *shape) {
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

/* An iteration reads nothing of a job that changes from call to call, so one graph serves all. */
static stx_status record_iterations(LargeBackend *large, const Job *job, stx_error *error) {
    const CudaBackend *cuda = &large->cuda;
    const LargeShape *shape = &large->shape;
    Iteration iteration = {large, *job};
    iteration.job.worlds = (Range){0, shape->worlds};
    LoopRecipe recipe = {large->single,
                         (int64_t)shape->worlds * job->plan.count.soft_nodes,
                         (int64_t)shape->worlds * (int64_t)product_words(job, PRODUCT_MATRIX),
                         shape->product,
                         shape->pattern,
                         &cuda->demand->iterates,
                         queue_iteration,
                         &iteration};
    TRY(launch_large(large, &iteration.job, (KernelCall){.kernel = KERNEL_PATTERN}, error));
    return cuda_status(cuda->api->libraries->open_loop(cuda->base.device, &recipe, &large->loop),
                       error);
}

stx_status iterate_on_device(LargeBackend *large, const Job *job, stx_error *error) {
    const CudaBackend *cuda = &large->cuda;
    if (!large->loop)
        TRY(record_iterations(large, job, error));
    return cuda_status(cuda->api->libraries->run_loop(cuda->base.device, large->loop, cuda->stream),
                       error);
}

void forget_iterations(LargeBackend *large) {
    large->cuda.api->libraries->close_loop(large->cuda.base.device, large->loop);
    large->loop = NULL;
}
