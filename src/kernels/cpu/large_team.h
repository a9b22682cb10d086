/* A large world's team on the CPU. Each thread has one stretch of every loop. */
#pragma once

#include "kernels/cpu/kernels.h"
#include "kernels/math/lane.h"

static _Thread_local Member member;

#define TEAM_RANK member.rank
#define TEAM_SIZE member.team_size

/* The test matters: a thread that has a world to itself is in a parallel region too. */
FN void team_sync(void) {
    if (TEAM_SIZE > 1) {
#pragma omp barrier
    }
}

FN Range team_stretch(int first, int end) {
    int64_t length = end - first;
    return (Range){first + (int)(length * TEAM_RANK / TEAM_SIZE),
                   first + (int)(length * (TEAM_RANK + 1) / TEAM_SIZE)};
}

#define TEAM_RANGE(i, from, to)                                                                    \
    ROLLED                                                                                         \
    for (int i = team_stretch(from, to).first, i##_end = team_stretch(from, to).end; i < i##_end;  \
         i++)

/* NOLINTBEGIN(readability-non-const-parameter): the builtins write through them. */
FN int team_take(int *counter, int count) {
    return __atomic_fetch_add(counter, count, __ATOMIC_RELAXED);
}

FN int team_swap(int *word, int value) {
    return __atomic_exchange_n(word, value, __ATOMIC_RELAXED);
}

FN bool team_replace(int *word, int expected, int value) {
    return __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

FN void team_write(int *word, int value) {
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}
/* NOLINTEND(readability-non-const-parameter) */

FN int team_read(const int *word) {
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

/* All take the votes in one order, so that they agree even about a NaN. */
FN real team_max(real *votes, real value) {
    votes[TEAM_RANK] = value;
    team_sync();
    value = votes[0];
    for (int rank = 1; rank < TEAM_SIZE; rank++)
        value = rmax(value, votes[rank]);
    team_sync();
    return value;
}

/* The sum of the values of the members before this one. */
FN int team_sum_before(int *votes, int value) {
    int sum = 0;
    votes[TEAM_RANK] = value;
    team_sync();
    for (int rank = 0; rank < TEAM_RANK; rank++)
        sum += votes[rank];
    team_sync();
    return sum;
}
