/* The kernels of packed worlds share this file. A block is a pack, threadIdx.x a world and
 * threadIdx.y a rank in its team. The build sets the precision. */
#pragma once

#include "kernels/data/pack.h"
#include "kernels/targets/cuda/device_scope.h"

/* The namespace has a name so that profiles tell the precisions apart. */
#define PRECISION BY_PRECISION(single_precision, double_precision)

namespace PRECISION {

/* Returns this thread's view of the block's pack, which starts at `first_world`. */
STX_INLINE Pack make_block_pack(const Job *job, const Layout *layout, const LaunchConfig *shape,
                                bool in_global_memory, int first_world) {
    /* NOLINTNEXTLINE(bugprone-dynamic-static-initializers): shared memory has no initialiser. */
    extern __shared__ double shared_memory[];
    int slot = job->worlds.first + static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    unsigned shared_offset = static_cast<unsigned>(shape->stride) * threadIdx.x;
    char *memory = in_global_memory ? shape->memory + shape->stride * slot
                                    : reinterpret_cast<char *>(shared_memory) + shared_offset;
    Pack pack = make_pack(job, layout, memory, first_world + static_cast<int>(threadIdx.x));
    pack.spill = reinterpret_cast<BodyConstraint *>(shape->spill + shape->spill_stride * slot) -
                 shape->fast_contacts;
    pack.stride = static_cast<int>(shape->stride);
    pack.spill_stride = static_cast<int>(shape->spill_stride);
    pack.fast_contacts = shape->fast_contacts;
    pack.scratch = shape->scratch + shape->scratch_stride * slot;
    return pack;
}

#define FOR_PACKS(first_world, job)                                                                \
    ROLLED                                                                                         \
    for (int first_world = (job).worlds.first + static_cast<int>(blockIdx.x * blockDim.x);         \
         first_world < (job).worlds.end;                                                           \
         first_world += static_cast<int>(gridDim.x * blockDim.x), team_sync())

/* NOLINTBEGIN(readability-avoid-const-params-in-decls): __grid_constant__ requires const. */
__global__ void query_kernel(const __grid_constant__ Job job, const __grid_constant__ Layout layout,
                             const __grid_constant__ LaunchConfig shape);
/* NOLINTEND(readability-avoid-const-params-in-decls) */

} // namespace PRECISION
