/* The kernels of packed worlds share this file. A block is a pack, threadIdx.x a world and
 * threadIdx.y a rank in its team. The build sets the precision. */
#pragma once

#include "kernels/data/scratch.h"
#include "kernels/targets/cuda/device_scope.h"

/* The namespace has a name so that profiles tell the precisions apart. */
#define PRECISION BY_PRECISION(single_precision, double_precision)

namespace PRECISION {

/* Returns this thread's view of the block's pack, which starts at `first_world`. */
STX_INLINE Pack make_block_pack(const Job *job, const Layout *layout, const LaunchConfig *shape,
                                bool in_global_memory, int first_world) {
    /* NOLINTNEXTLINE(bugprone-dynamic-static-initializers): shared memory has no initialiser. */
    extern __shared__ int4 shared_memory[];
    unsigned slot = (shape->chunk * shape->max_blocks + blockIdx.x) * blockDim.x + threadIdx.x;
    unsigned shared_offset = static_cast<unsigned>(shape->stride) * threadIdx.x;
    char *memory = in_global_memory ? shape->memory + shape->stride * slot
                                    : reinterpret_cast<char *>(shared_memory) + shared_offset;
    Pack pack = make_pack(job, layout, memory, first_world + static_cast<int>(threadIdx.x));
    pack.spill = reinterpret_cast<BodyConstraint *>(shape->spill + shape->spill_stride * slot) -
                 shape->fast_contacts;
    pack.fast_contacts = shape->fast_contacts;
    Pack *stored = reinterpret_cast<Pack *>(shape->scratch + shape->scratch_stride * slot);
    pack.scratch = reinterpret_cast<char *>(stored) + SCRATCH_BYTES(Pack, 1);
    pack.stored = stored;
    if (TEAM_LEADER)
        *stored = pack;
    team_sync();
    return pack;
}

/* Returns the block's next pack. Packs differ in their work, so a block takes one whenever it is
 * free. Each block takes one too many, after which the counter has wrapped back to zero. */
STX_INLINE unsigned take_pack(unsigned *counter, unsigned packs) {
    __shared__ unsigned taken; /* NOLINT(bugprone-dynamic-static-initializers) */
    if (packs <= gridDim.x)
        return packs;
    team_sync();
    if (TEAM_LEADER && threadIdx.x == 0)
        taken = gridDim.x + atomicInc(counter, packs - 1);
    team_sync();
    return taken;
}

#define FOR_PACKS(first_world, job, shape)                                                         \
    for (int packs = ((job).worlds.end - (job).worlds.first - 1) / blockDim.x + 1,                 \
             pack_index = blockIdx.x, first_world = 0;                                             \
         first_world = (job).worlds.first + pack_index * blockDim.x, pack_index < packs;           \
         pack_index = take_pack(&(job).status->packs_taken[(shape).chunk], packs))

/* NOLINTBEGIN(readability-avoid-const-params-in-decls): __grid_constant__ requires const. */
__global__ void query_kernel(const __grid_constant__ Job job, const __grid_constant__ Layout layout,
                             const __grid_constant__ LaunchConfig shape);
__global__ void adjoint_kernel(const __grid_constant__ Job job,
                               const __grid_constant__ Layout layout,
                               const __grid_constant__ LaunchConfig shape);
/* NOLINTEND(readability-avoid-const-params-in-decls) */

} // namespace PRECISION
