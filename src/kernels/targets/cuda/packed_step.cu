/* One kernel runs the whole step of packed worlds. This file also launches it and the other
 * kernels of packed worlds. */
#include "kernels/pipeline/step_packed.h"
#include "kernels/targets/cuda/packed_launch.h"
#include "solver_sources.h"

namespace PRECISION {

template <bool in_global_memory>
static __global__ void __launch_bounds__(MAX_BLOCK_THREADS)
    step_kernel(const __grid_constant__ Job job, const __grid_constant__ Layout layout,
                const __grid_constant__ LaunchConfig shape) {
    if (TEAM_LEADER && threadIdx.x == 0)
        place_collider_buffers(&job.plan.count, shape.buffers);
    FOR_PACKS(first_world, job, shape) {
        Pack pack = make_block_pack(&job, &layout, &shape, in_global_memory, first_world);
        step_pack(&pack, first_world);
    }
}

static Layout block_layout(const Counts *counts, int team) {
    return pack_layout(counts, team / WARP);
}

static WorldSize measure(const Counts *counts, int team) {
    return {block_layout(counts, team).contacts, sizeof(BodyConstraint),
            collider_buffer_bytes(counts)};
}

static size_t measure_scratch(const Job *job) {
    return SCRATCH_BYTES(Pack, 1) + scratch_bytes(job);
}

/* Raises the kernels' limit on shared memory. Every batch asks for the device's maximum, so that
 * none can lower another's limit. */
static CudaFault prepare(int device, const CudaLimits *limits) {
    return on_device(device, [=] {
        auto attribute = cudaFuncAttributeMaxDynamicSharedMemorySize;
        int bytes = static_cast<int>(limits->shared_per_block) - STATIC_SHARED_BYTES;
        cudaError_t error = cudaFuncSetAttribute(step_kernel<false>, attribute, bytes);
        if (error == cudaSuccess)
            error = cudaFuncSetAttribute(query_kernel, attribute, bytes);
        return error == cudaSuccess ? cudaFuncSetAttribute(adjoint_kernel, attribute, bytes)
                                    : error;
    });
}

static CudaFault launch(int device, const Job *job, const LaunchConfig *shape, void *stream) {
    int worlds = job->worlds.end - job->worlds.first;
    int packs = (worlds + shape->worlds_per_block - 1) / shape->worlds_per_block;
    dim3 blocks(packs < shape->max_blocks ? packs : shape->max_blocks);
    dim3 threads(shape->worlds_per_block, shape->team);
    size_t shared_bytes = shape->in_global_memory ? 0 : shape->stride * shape->worlds_per_block;
    Layout layout = block_layout(&job->plan.count, shape->team);
    auto *kernel = is_query(job->task)         ? query_kernel
                   : job->task == TASK_ADJOINT ? adjoint_kernel
                   : shape->in_global_memory   ? step_kernel<true>
                                               : step_kernel<false>;
    void *arguments[] = {const_cast<Job *>(job), &layout, const_cast<LaunchConfig *>(shape)};
    return on_device(device, [&] {
        return cudaLaunchKernel(kernel, blocks, threads, static_cast<void **>(arguments),
                                shared_bytes, static_cast<cudaStream_t>(stream));
    });
}

} // namespace PRECISION

const CudaKernels BY_PRECISION(cuda_single_kernels, cuda_double_kernels) = {
    PRECISION::measure,
    PRECISION::measure_scratch,
    PRECISION::prepare,
    PRECISION::launch,
    BY_PRECISION(trace_single, trace_double),
    &BY_PRECISION(cuda_single_large_kernels, cuda_double_large_kernels)};
