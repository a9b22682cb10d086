/* The team shares the items of one world: a plain loop on the CPU, threadIdx.y on CUDA. No result
 * may depend on the team's size, so each value has one writer and sums run in a fixed order. */
#pragma once

#include "kernels/math/lane.h"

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

FN void raise_to(int *shared_maximum, int value) {
    atomicMax(shared_maximum, value);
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

/* NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes through it. */
FN void raise_to(int *shared_maximum, int value) {
    int seen = __atomic_load_n(shared_maximum, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(shared_maximum, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}
#endif

#define TEAM_RANGE(i, first, end)                                                                  \
    ROLLED                                                                                         \
    for (int i = (first) + TEAM_RANK, i##_end = (end); i < i##_end; i += TEAM_SIZE)
#define TEAM_FOR(i, count) TEAM_RANGE(i, 0, count)
#define TEAM_LEADER (TEAM_RANK == 0)

/* A loop that one member runs alone, over a count that only the model knows. */
#define FOR_RANGE(i, range)                                                                        \
    ROLLED                                                                                         \
    for (int i = (range).first, i##_end = (range).end; i < i##_end; i++)
#define FOR_RANGE_REVERSED(i, range)                                                               \
    ROLLED                                                                                         \
    for (int i = (range).end - 1, i##_first = (range).first; i >= i##_first; i--)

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
