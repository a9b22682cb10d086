/* Implements a large world's team on the CPU. Each thread takes one contiguous range of every
 * loop. */
#pragma once

#include "kernels/math/lane.h"
#include "kernels/model/large_world.h"

/* Each thread sets its rank as it starts on a world. */
STX_EXTERN extern _Thread_local ThreadRank TARGET_NAME(thread);

#define TEAM_RANK TARGET_NAME(thread).rank
#define TEAM_SIZE TARGET_NAME(thread).team_size

/* Waits for the team. A thread with a world to itself must skip the barrier, since it is inside a
 * parallel region whose other threads step other worlds. */
STX_INLINE void team_sync(void) {
    if (TEAM_SIZE > 1) {
#pragma omp barrier
    }
}

STX_INLINE Range team_range(int first, int end) {
    int64_t length = end - first;
    return (Range){first + (int)(length * TEAM_RANK / TEAM_SIZE),
                   first + (int)(length * (TEAM_RANK + 1) / TEAM_SIZE)};
}

/* Returns the end of the range that holds an index, when the team shares `count` from zero. */
STX_INLINE int team_range_end(int index, int count) {
    int64_t rank = ((index + INT64_C(1)) * TEAM_SIZE - 1) / count;
    return (int)(count * (rank + 1) / TEAM_SIZE);
}

#define TEAM_RANGE(i, from, to)                                                                    \
    ROLLED                                                                                         \
    for (int i = team_range(from, to).first, i##_end = team_range(from, to).end; i < i##_end; i++)

/* Returns the largest of the threads' values. All threads read the values in one order, so that
 * they agree even about a NaN. */
STX_INLINE real team_max(real *reduce_buffer, real value) {
    STX_ASSERT(TEAM_SIZE <= MAX_REDUCERS);
    reduce_buffer[TEAM_RANK] = value;
    team_sync();
    value = reduce_buffer[0];
    for (int rank = 1; rank < TEAM_SIZE; rank++)
        value = rmax(value, reduce_buffer[rank]);
    team_sync();
    return value;
}

/* Returns the sum of the values of the threads with a lower rank. */
STX_INLINE int team_sum_before(int *reduce_buffer, int value) {
    int sum = 0;
    reduce_buffer[TEAM_RANK] = value;
    team_sync();
    for (int rank = 0; rank < TEAM_RANK; rank++)
        sum += reduce_buffer[rank];
    team_sync();
    return sum;
}
