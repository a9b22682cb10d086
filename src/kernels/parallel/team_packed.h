/* A pack's team is a single thread on the CPU, and the threads along threadIdx.y on CUDA. */
#pragma once

#include "kernels/math/lane.h"
#include "kernels/model/mechanism.h"

enum { IS_LARGE = false };

#ifdef __CUDACC__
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

#else
#define TEAM_RANK 0
#define TEAM_SIZE 1

STX_INLINE void team_sync(void) {
}

STX_INLINE bool pack_any(mask m) {
    return any_lane(m);
}

#endif

#define TEAM_RANGE(i, first, end)                                                                  \
    ROLLED                                                                                         \
    for (int i = (first) + TEAM_RANK, i##_end = (end); i < i##_end; i += TEAM_SIZE)

/* Returns whether this thread owns an index of a loop that all threads run. Indices are dealt
 * round-robin, and the team's size is a power of 2. */
STX_INLINE bool owns_index(int index) {
    return (index & (TEAM_SIZE - 1)) == TEAM_RANK;
}

/* Returns this thread's contiguous share of a loop that must run in order. A pack's team is too
 * small to gain from sharing such a loop, so its last thread takes all of it. */
STX_INLINE Range team_range(int first, int end) {
    Range range = {first, TEAM_RANK == TEAM_SIZE - 1 ? end : first};
    return range;
}

/* Returns the sum of the lower ranks' values. Those threads have empty shares, so it is zero. */
STX_INLINE int team_sum_before(const int *reduce_buffer, int value) {
    (void)reduce_buffer, (void)value;
    return 0;
}

/* Returns the largest of the threads' values. `reduce_buffer` needs room for each thread. */
STX_INLINE real team_max(real *reduce_buffer, real value) {
    if (TEAM_SIZE == 1)
        return value;
    reduce_buffer[TEAM_RANK] = value;
    team_sync();
    ROLLED
    for (int rank = 0; rank < TEAM_SIZE; rank++)
        value = rmax(value, reduce_buffer[rank]);
    team_sync();
    return value;
}
