/* A large world's team is OpenMP's threads on the CPU, and a row of blocks on CUDA. The functions
 * that take `reduce_buffer` are barriers, and need room there for MAX_REDUCERS numbers. */
#pragma once

#include "kernels/model/large_world.h"
#include "kernels/model/mechanism.h"

#ifdef __CUDACC__
#include "kernels/parallel/team_large_cuda.h"
#else
#include "kernels/parallel/team_large_cpu.h"
#endif

enum { IS_LARGE = true };

/* Waits for the team and returns the mask, which all threads share since they have one world. */
STX_INLINE bool pack_any(mask m) {
    team_sync();
    return m;
}

STX_INLINE bool owns_index(int index) {
    return index % TEAM_SIZE == TEAM_RANK;
}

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
