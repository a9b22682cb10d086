/* The kernels of a large world share this file. blockIdx.y picks the world, and a row of blocks is
 * its team. The build sets the precision. */
#pragma once

#define STX_LARGE

#include "kernels/pipeline/large_world.h"
#include "kernels/targets/cuda/device_scope.h"

/* The namespace has a name so that profiles tell the precisions apart. */
#define PRECISION BY_PRECISION(large_single_precision, large_double_precision)

namespace PRECISION {

struct Launch {
    Job job;
    Layout layout;
    LargeLaunchConfig shape;
    KernelCall call;
};

STX_INLINE World make_block_world(const Launch *launch) {
    int slot = static_cast<int>(blockIdx.y), proxies = launch->job.plan.count.proxies;
    ptrdiff_t first = static_cast<ptrdiff_t>(slot) * proxies;
    CellKeys all = launch->shape.cell_keys;
    Product product = launch->shape.product;
    for (int part = 0; part < PRODUCT_PARTS; part++)
        product.part[part] =
            static_cast<real *>(product.part[part]) + product_words(&launch->job, part) * slot;
    World w = make_world(
        &launch->job, &launch->layout, launch->shape.memory + launch->shape.stride * slot,
        launch->job.worlds.first + slot,
        {all.keys + first, all.sorted_keys + first, all.geoms + first, all.sorted_geoms + first},
        product);
    w.pack.large.first_key = static_cast<uint32_t>(slot * count_buckets(proxies));
    w.pack.solves_positions = launch->call.solves_positions;
    return w;
}

/* Returns the block's world. It is in shared memory, which keeps it off each thread's stack. */
STX_INLINE const World *block_world(const Launch *launch) {
    __shared__ World w; /* NOLINT(bugprone-dynamic-static-initializers): it has no initialiser. */
    if (threadIdx.x == 0) {
        w = make_block_world(launch);
        w.pack.stored = &w.pack;
    }
    __syncthreads();
    return &w;
}

/* The launch bound asks for two blocks on a multiprocessor, since these kernels mostly wait for
 * memory. */
#define LARGE_KERNEL(name)                                                                         \
    __global__ void __launch_bounds__(LARGE_BLOCK_THREADS, 2)                                      \
        name(const __grid_constant__ Launch launch)

#define X(name, function) __global__ void function(const __grid_constant__ Launch launch);
LARGE_KERNELS(X)
#undef X

} // namespace PRECISION
