/* Implements a large world's team on CUDA. The team is all blocks of a cooperative launch, or one
 * block if the grid holds a world in each row. Neighbouring threads take neighbouring items. */
#pragma once

#include <cooperative_groups.h>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "kernels/model/large_world.h"
#include "kernels/model/mechanism.h"

#define TEAM_RANK ((int)(blockIdx.x * LARGE_BLOCK_THREADS + threadIdx.x))
#define TEAM_SIZE ((int)(gridDim.x * LARGE_BLOCK_THREADS))

STX_NOINLINE void team_sync(void) {
    if (gridDim.x == 1)
        __syncthreads();
    else
        cooperative_groups::this_grid().sync();
}

STX_INLINE Range team_range(int first, int end) {
    int per_thread = (end - first + TEAM_SIZE - 1) / TEAM_SIZE;
    return {min(first + per_thread * TEAM_RANK, end),
            min(first + per_thread * (TEAM_RANK + 1), end)};
}

#define TEAM_RANGE(i, first, end)                                                                  \
    ROLLED                                                                                         \
    for (int i = (first) + TEAM_RANK, i##_end = (end); i < i##_end; i += TEAM_SIZE)

/* Reduces the values of a block, and returns the result to all its threads. */
template <typename Value, typename Combine>
STX_INLINE Value reduce_block(Value value, Combine combine) {
    using Reduce = cub::BlockReduce<Value, LARGE_BLOCK_THREADS>;
    /* NOLINTNEXTLINE(bugprone-dynamic-static-initializers): shared memory has none. */
    __shared__ typename Reduce::TempStorage storage;
    __shared__ Value result; /* NOLINT(bugprone-dynamic-static-initializers) */
    value = Reduce(storage).Reduce(value, combine);
    if (threadIdx.x == 0)
        result = value;
    __syncthreads();
    value = result;
    __syncthreads();
    return value;
}

STX_NOINLINE real team_max(real *reduce_buffer, real value) {
    auto larger = [](real a, real b) { return rmax(a, b); };
    value = reduce_block(value, larger);
    if (threadIdx.x == 0)
        reduce_buffer[blockIdx.x] = value;
    team_sync();
    for (unsigned block = threadIdx.x; block < gridDim.x; block += LARGE_BLOCK_THREADS)
        value = rmax(value, reduce_buffer[block]);
    team_sync();
    return reduce_block(value, larger);
}

/* Returns the sum of the values of the threads with a lower rank. */
STX_NOINLINE int team_sum_before(int *reduce_buffer, int value) {
    using Scan = cub::BlockScan<int, LARGE_BLOCK_THREADS>;
    /* NOLINTNEXTLINE(bugprone-dynamic-static-initializers): shared memory has none. */
    __shared__ Scan::TempStorage storage;
    int in_block = 0, total = 0, earlier_blocks = 0;
    Scan(storage).ExclusiveSum(value, in_block, total);
    if (threadIdx.x == 0)
        reduce_buffer[blockIdx.x] = total;
    team_sync();
    for (unsigned block = threadIdx.x; block < blockIdx.x; block += LARGE_BLOCK_THREADS)
        earlier_blocks += reduce_buffer[block];
    team_sync();
    return in_block + reduce_block(earlier_blocks, [](int a, int b) { return a + b; });
}
