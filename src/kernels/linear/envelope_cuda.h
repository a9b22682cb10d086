/* Factors and solves each island of envelope.h with a subgroup of a GPU's threads. They share the
 * rows of each column. Every sum keeps the order that it has on the CPU, and so its bits. */
#pragma once

#include "kernels/linear/envelope.h"
#include "kernels/parallel/subgroup_cuda.h"

/* Factors by columns. The unknowns count as a last row, which makes that the forward substitution.
 * A thread keeps its first row's entry in a register while it waits for the pivot. */
STX_INLINE void factor_island(const Envelope *e, Range places) {
    scalar *factor = e->entries;
    EnvelopeRow unknowns = {NONE, places.first, static_cast<int>(e->unknowns - factor)};
    int band = 0, size = subgroup_size(), rank = subgroup_rank();
    SUBGROUP_RANGE(i, places.first, places.end) {
        band = max(band, i + 1 - e->rows[i].start);
    }
    band = subgroup_max(band);
    FOR_RANGE(j, places) {
        int last = min(places.end, j + band), own = j + rank;
        EnvelopeRow above = e->rows[j], first = own < last ? e->rows[own] : unknowns;
        bool has_entry = own <= last && first.start <= j;
        scalar entry = has_entry ? reduced_entry(factor, first, above, j) : 0;
        scalar scale = subgroup_read(inverse_root(entry), 0);
        if (has_entry)
            factor[first.origin + j] = own == j ? scale : entry * scale;
        ROLLED
        for (int i = own + size; i <= last; i += size) {
            EnvelopeRow row = i < last ? e->rows[i] : unknowns;
            if (row.start <= j)
                factor[row.origin + j] = reduced_entry(factor, row, above, j) * scale;
        }
        subgroup_sync();
    }
}

STX_INLINE void solve_island(const Envelope *e, int root, real *x) {
    Range places = island_places(e, root);
    SUBGROUP_RANGE(i, places.first, places.end) {
        e->unknowns[i] = x[e->rows[i].dof];
    }
    subgroup_sync();
    factor_island(e, places);
    FOR_RANGE_REVERSED(i, places) {
        EnvelopeRow row = e->rows[i];
        scalar value = e->unknowns[i] * e->entries[row.origin + i];
        if (subgroup_rank() == 0)
            x[row.dof] = value;
        SUBGROUP_RANGE(j, row.start, i) {
            e->unknowns[j] -= e->entries[row.origin + j] * value;
        }
        subgroup_sync();
    }
}

STX_INLINE void solve_islands(const Envelope *e, real *x) {
    SUBGROUPS_FOR(tree, e->p->plan->count.trees) {
        if (is_chosen_root(e, tree))
            solve_island(e, tree, x);
    }
}
