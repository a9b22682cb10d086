/* The team of a large world: OpenMP's threads on the CPU, and a row of blocks on CUDA. The helpers
 * that take `votes` are barriers, and need room there for MOST_VOTERS numbers. */
#pragma once

#include "kernels/large/limits.h"
#include "kernels/plan/mechanism.h"

#ifdef __CUDACC__
#include "kernels/cuda/large_team.h"
#else
#include "kernels/cpu/large_team.h"
#endif

enum { IS_LARGE = true };

/* With one world to a team, all members have the same mask. */
FN bool pack_any(mask m) {
    team_sync();
    return m;
}

FN bool has_turn(int turn) {
    return turn % TEAM_SIZE == TEAM_RANK;
}

/* Replaces each count by the sum of those before it. */
FN void team_scan(int *votes, int *counts, int length) {
    Range own = team_stretch(0, length);
    int sum = 0;
    for (int i = own.first; i < own.end; i++)
        sum += counts[i];
    sum = team_sum_before(votes, sum);
    for (int i = own.first; i < own.end; i++) {
        int count = counts[i];
        counts[i] = sum;
        sum += count;
    }
    team_sync();
}
