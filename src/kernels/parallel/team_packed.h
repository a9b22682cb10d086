/* A pack's team is a single thread on the CPU. */
#pragma once

#include "kernels/math/lane.h"
#include "kernels/model/mechanism.h"

enum { IS_LARGE = false };

#ifdef __CUDACC__
#include "kernels/parallel/team_packed_cuda.h"
#else
#define TEAM_RANK 0
#define TEAM_SIZE 1

STX_INLINE void team_sync(void) {
}

STX_INLINE bool pack_any(mask m) {
    return any_lane(m);
}

STX_INLINE int team_sum_before(const int *reduce_buffer, int value) {
    (void)reduce_buffer, (void)value;
    return 0;
}

STX_INLINE real team_max(const real *reduce_buffer, real value) {
    (void)reduce_buffer;
    return value;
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

/* Returns this thread's contiguous share of a loop that must run in order. */
STX_INLINE Range team_range(int first, int end) {
    int each = (end - first + TEAM_SIZE - 1) / TEAM_SIZE, start = first + each * TEAM_RANK;
    Range range = {start < end ? start : end, start + each < end ? start + each : end};
    return range;
}
