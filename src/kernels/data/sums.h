/* Sums over a large world. The tree of additions depends only on the number of terms, so the result
 * does not depend on the team's size. */
#pragma once

#include "kernels/data/pack.h"

/* Sums one range of the terms, which are `stride` reals apart. */
STX_INLINE real sum_range(const real *a, const real *b, ptrdiff_t stride, int first, int end) {
    real sum = ZERO;
    ROLLED
    for (int i = first; i < end; i++)
        sum = b ? mad(a[i * stride], b[i * stride], sum) : sum + a[i * stride];
    return sum;
}

/* Returns the sum of a, or the dot product of a and b if b is not NULL. It is a barrier. */
STX_NOINLINE real team_sum(const Pack *p, const real *a, const real *b, ptrdiff_t stride,
                           int count) {
    real *partial = p->large.partial_sums;
    team_sync();
    while (count > SUM_WIDTH) {
        int parts = (count + SUM_WIDTH - 1) / SUM_WIDTH;
        TEAM_FOR(part, parts) {
            int first = part * SUM_WIDTH;
            partial[part] =
                sum_range(a, b, stride, first, part + 1 < parts ? first + SUM_WIDTH : count);
        }
        team_sync();
        a = partial, b = NULL, stride = 1, count = parts;
        partial += parts;
    }
    real sum = sum_range(a, b, stride, 0, count);
    team_sync();
    return sum;
}
