/* Partitions the dofs of a packed world's RowSystem, so that each dof has one writer when all
 * blocks add to them. A thread owns the dofs that TEAM_FOR gives it, and visits every block. */
#pragma once

#include "kernels/linear/row_system.h"

#ifdef STX_PACK_IS_BLOCK
#include "kernels/linear/transposed_rows.h"
#endif

typedef struct DofPartition {
    int dofs;
} DofPartition;

STX_INLINE DofPartition make_partition(const RowSystem *s, int number) {
    (void)number;
    DofPartition part = {s->dofs};
    return part;
}

#define TEAM_PARTITIONS(number, s) for (int number = 0; number < 1; number++)
#define PARTITION_DOFS(dof, part) TEAM_FOR(dof, (part).dofs)
#define PARTITION_BLOCKS(b, s, part) FOR_BLOCKS(b, s)

STX_INLINE bool owns(const DofPartition *part, int dof) {
    (void)part;
    return owns_index(dof);
}

STX_INLINE void partition_dofs(const RowSystem *s) {
#ifdef STX_PACK_IS_BLOCK
    transpose_rows(s);
#else
    (void)s;
#endif
}

/* Returns the sums of the blocks' two terms. Every thread adds up all of them, in order. */
STX_NOINLINE Sums sum_terms(const RowSystem *s) {
    Sums sums = {ZERO, ZERO};
    team_sync();
    const RowBlock *blocks = s->scratch.blocks;
    ROLLED
    for (int first = 0, count = s->count; first < count; first += LOADS_IN_FLIGHT) {
        Sums terms[LOADS_IN_FLIGHT];
        FOR_LOADS(k) {
            const RowBlock *b = &blocks[first + k < count ? first + k : first];
            terms[k].first = b->term[0];
            terms[k].second = b->term[1];
        }
        FOR_LOADS(k) {
            sums.first += first + k < count ? terms[k].first : ZERO;
            sums.second += first + k < count ? terms[k].second : ZERO;
        }
    }
    team_sync();
    return sums;
}

STX_INLINE real dot_of_dofs(const RowSystem *s, const real *a, const real *b) {
    real sum = ZERO;
    ROLLED
    for (int dof = 0; dof < s->dofs; dof++)
        sum = mad(a[dof], b[dof], sum);
    return sum;
}
