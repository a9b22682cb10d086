/* The team of a small world: a plain loop on the CPU, and threadIdx.y on CUDA. */
#pragma once

#include "kernels/math/lane.h"

enum { IS_LARGE = false };

#ifdef __CUDACC__
#define TEAM_RANK ((int)threadIdx.y)
#define TEAM_SIZE ((int)blockDim.y)

STX_INLINE void team_sync(void) {
    __syncthreads();
}

/* A barrier whose answer is the same for the whole pack: the way out of a loop with barriers. */
STX_INLINE bool pack_any(mask m) {
    return __syncthreads_or(m);
}

STX_INLINE int atomic_add(int *counter, int count) {
    return atomicAdd(counter, count);
}
#else
#define TEAM_RANK 0
#define TEAM_SIZE 1

STX_INLINE void team_sync(void) {
}

STX_INLINE bool pack_any(mask m) {
    return any_lane(m);
}

STX_INLINE int atomic_add(int *counter, int count) {
    return (*counter += count) - count;
}
#endif

#define TEAM_RANGE(i, first, end)                                                                  \
    ROLLED                                                                                         \
    for (int i = (first) + TEAM_RANK, i##_end = (end); i < i##_end; i += TEAM_SIZE)

/* For a loop that all members run, and take the turns of in a ring. Their number is a power of 2.
 */
STX_INLINE bool owns_index(int turn) {
    return (turn & (TEAM_SIZE - 1)) == TEAM_RANK;
}

/* The largest of the members' values. `reduce_buffer` has room for each of them. */
STX_INLINE real team_max(real *reduce_buffer, real value) {
    if (TEAM_SIZE == 1)
        return value;
    reduce_buffer[TEAM_RANK] = value;
    team_sync();
    ROLLED
    for (int thread = 0; thread < TEAM_SIZE; thread++)
        value = rmax(value, reduce_buffer[thread]);
    team_sync();
    return value;
}
