/* The team of a small world: a plain loop on the CPU, and threadIdx.y on CUDA. */
#pragma once

#include "kernels/math/lane.h"

enum { IS_LARGE = false };

#ifdef __CUDACC__
#define TEAM_RANK ((int)threadIdx.y)
#define TEAM_SIZE ((int)blockDim.y)

FN void team_sync(void) {
    __syncthreads();
}

/* A barrier whose answer is the same for the whole pack: the way out of a loop with barriers. */
FN bool pack_any(mask m) {
    return __syncthreads_or(m);
}

FN int team_take(int *counter, int count) {
    return atomicAdd(counter, count);
}
#else
#define TEAM_RANK 0
#define TEAM_SIZE 1

FN void team_sync(void) {
}

FN bool pack_any(mask m) {
    return any_lane(m);
}

FN int team_take(int *counter, int count) {
    return (*counter += count) - count;
}
#endif

#define TEAM_RANGE(i, first, end)                                                                  \
    ROLLED                                                                                         \
    for (int i = (first) + TEAM_RANK, i##_end = (end); i < i##_end; i += TEAM_SIZE)

/* For a loop that all members run, and take the turns of in a ring. Their number is a power of 2.
 */
FN bool has_turn(int turn) {
    return (turn & (TEAM_SIZE - 1)) == TEAM_RANK;
}

/* The largest of the members' values. `votes` has room for each of them. */
FN real team_max(real *votes, real value) {
    if (TEAM_SIZE == 1)
        return value;
    votes[TEAM_RANK] = value;
    team_sync();
    ROLLED
    for (int member = 0; member < TEAM_SIZE; member++)
        value = rmax(value, votes[member]);
    team_sync();
    return value;
}
