/* Provides a large world's kernels that run no solver, and launches any of its kernels. */
#include "kernels/targets/cuda/large_launch.h"

#include "kernels/pipeline/step_large.h"
#include "kernels/queries/run_query.h"

namespace PRECISION {

LARGE_KERNEL(query_kernel) {
    const World *w = block_world(&launch);
    run_query(&w->pack);
}

LARGE_KERNEL(assemble_kernel) {
    const World *w = block_world(&launch);
    assemble_world(w, launch.call.is_first);
}

LARGE_KERNEL(collide_kernel) {
    if (threadIdx.x == 0)
        place_collider_buffers(&launch.job.plan.count, launch.shape.buffers);
    const World *w = block_world(&launch);
    collide_world(w);
}

LARGE_KERNEL(import_kernel) {
    const World *w = block_world(&launch);
    import_world(w);
}

LARGE_KERNEL(finish_kernel) {
    const World *w = block_world(&launch);
    finish_world(w);
}

static void (*const KERNELS[LARGE_KERNEL_COUNT])(Launch) = {

#define X(name, function) function,
    LARGE_KERNELS(X)
#undef X
};

static CudaFault count_resident(int device, LargeKernel kernel, int *per_multiprocessor) {
    return on_device(device, [=] {
        return cudaOccupancyMaxActiveBlocksPerMultiprocessor(per_multiprocessor, KERNELS[kernel],
                                                             LARGE_BLOCK_THREADS, 0);
    });
}

static CudaFault launch(int device, const Job *job, const LargeLaunchConfig *shape, KernelCall call,
                        void *stream) {
    Launch launch = {*job, large_layout(job), *shape, call};
    int resident = shape->resident[call.kernel];
    dim3 blocks(shape->blocks < resident ? shape->blocks : resident,
                job->worlds.end - job->worlds.first);
    void *arguments[] = {&launch};
    return on_device(device, [&] {
        const auto *entry = reinterpret_cast<const void *>(KERNELS[call.kernel]);
        auto *queue = static_cast<cudaStream_t>(stream);
        auto **parameters = static_cast<void **>(arguments);
        return blocks.x == 1
                   ? cudaLaunchKernel(entry, blocks, LARGE_BLOCK_THREADS, parameters, 0, queue)
                   : cudaLaunchCooperativeKernel(entry, blocks, LARGE_BLOCK_THREADS, parameters, 0,
                                                 queue);
    });
}

} // namespace PRECISION

const LargeKernels BY_PRECISION(cuda_single_large_kernels, cuda_double_large_kernels) = {
    world_bytes, PRECISION::count_resident, PRECISION::launch};
