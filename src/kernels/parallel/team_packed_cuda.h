/* Implements a pack's team on CUDA, which is the threads along threadIdx.y. A block is one warp, or
 * else has one world. Functions that take `reduce_buffer` need room there for a number from each
 * warp, and all threads of the block must call them. */
#pragma once

#include "kernels/math/lane.h"
#include "kernels/model/cuda_sizes.h"

#define TEAM_RANK ((int)threadIdx.y)
#define TEAM_SIZE ((int)blockDim.y)

STX_INLINE void team_sync(void) {
    __syncthreads();
}

/* Waits for the team, and returns whether the mask is set in any world. The whole pack gets one
 * result, so this is the safe exit test for a loop that has barriers. */
STX_INLINE bool pack_any(mask m) {
    return __syncthreads_or(m);
}

/* Returns the sum of the lower ranks' values. */
STX_INLINE int team_sum_before(int *reduce_buffer, int value) {
    int sum = value;
    ROLLED
    for (int ranks = 1; ranks * blockDim.x < WARP; ranks *= 2) {
        int lower = __shfl_up_sync(~0U, sum, ranks * blockDim.x);
        sum += TEAM_RANK % WARP >= ranks ? lower : 0;
    }
    if (TEAM_SIZE > WARP) {
        if (TEAM_RANK % WARP == WARP - 1)
            reduce_buffer[TEAM_RANK / WARP] = sum;
        team_sync();
        ROLLED
        for (int warp = 0; warp < TEAM_RANK / WARP; warp++)
            sum += reduce_buffer[warp];
    }
    team_sync();
    return sum - value;
}

/* Returns the largest of the threads' values. */
STX_INLINE real team_max(real *reduce_buffer, real value) {
    ROLLED
    for (int lanes = static_cast<int>(blockDim.x); lanes < WARP; lanes *= 2)
        value = rmax(value, __shfl_xor_sync(~0U, value, lanes));
    if (TEAM_SIZE > WARP) {
        if (TEAM_RANK % WARP == 0)
            reduce_buffer[TEAM_RANK / WARP] = value;
        team_sync();
        ROLLED
        for (int warp = 0; warp < TEAM_SIZE / WARP; warp++)
            value = rmax(value, reduce_buffer[warp]);
    }
    team_sync();
    return value;
}
