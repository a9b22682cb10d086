/* A team is the threads that share the work of a pack or of a large world. No result may depend on
 * the team's size, so each value has one writer and sums run in a fixed order.
 *
 * The kernels have two builds. In the packed build, many small worlds step together and each has a
 * small team. In the large build, which a file selects by defining STX_LARGE, one world can have
 * all threads. */
#pragma once

#include "kernels/math/lane.h"
#include "kernels/parallel/atomics.h"

#ifdef STX_LARGE
#include "kernels/parallel/team_large.h"
#else
#include "kernels/parallel/team_packed.h"
#endif

#define TEAM_FOR(i, count) TEAM_RANGE(i, 0, count)
#define TEAM_LEADER (TEAM_RANK == 0)

/* One thread runs the whole of these loops. They are not unrolled, since only the model knows their
 * length. */
#define FOR_RANGE(i, range)                                                                        \
    ROLLED                                                                                         \
    for (int i = (range).first, i##_end = (range).end; i < i##_end; i++)
#define FOR_RANGE_REVERSED(i, range)                                                               \
    ROLLED                                                                                         \
    for (int i = (range).end - 1, i##_first = (range).first; i >= i##_first; i--)

/* Replaces each count by the sum of those before it, which is an exclusive prefix sum. */
STX_INLINE void team_scan(int *reduce_buffer, int *counts, int length) {
    Range range = team_range(0, length);
    int sum = 0;
    for (int i = range.first; i < range.end; i++)
        sum += counts[i];
    sum = team_sum_before(reduce_buffer, sum);
    for (int i = range.first; i < range.end; i++) {
        int count = counts[i];
        counts[i] = sum;
        sum += count;
    }
    team_sync();
}
