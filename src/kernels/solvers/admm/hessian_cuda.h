/* Forms the second pass's Hessian H with a pack's whole team on a GPU. Threads share its entries.
 * Every sum keeps the order that it has in newton_direction.h, and so its bits. */
#pragma once

#include "kernels/linear/envelope.h"
#include "kernels/solvers/rows/canal.h"

/* HessianTerms holds what forming H reads, so that it stays in registers. */
typedef struct HessianTerms {
    const IndexedEntry *entries, *weighted; /* Y, and beta P' times it, by dof */
    const int *first;
    const unsigned *sets, *active;
    int words;
} HessianTerms;

/* Adds to `sum` the terms of H between two dofs, from those of their blocks that are active. */
STX_INLINE real add_hessian_terms(const HessianTerms *h, int row_dof, int column_dof, real sum) {
    const IndexedEntry *row = h->weighted + h->first[row_dof],
                       *column = h->entries + h->first[column_dof];
    ROLLED
    for (int word = 0; word < h->words; word++) {
        unsigned of_row = h->sets[row_dof * h->words + word],
                 of_column = h->sets[column_dof * h->words + word];
        for (unsigned left = of_row & of_column & h->active[word]; left;) {
            unsigned bit[LOADS_IN_FLIGHT];
            IndexedEntry first[LOADS_IN_FLIGHT], second[LOADS_IN_FLIGHT];
            FOR_LOADS(k) {
                bit[k] = left & -left;
                left ^= bit[k];
                unsigned below = max(bit[k], 1U) - 1;
                first[k] = row[__popc(of_row & below)];
                second[k] = column[__popc(of_column & below)];
            }
            FOR_LOADS(k) {
                sum += bit[k] ? dot(first[k].value, second[k].value) : ZERO;
            }
        }
        row += __popc(of_row);
        column += __popc(of_column);
    }
    return sum;
}

STX_INLINE void weigh_entries(const RowSystem *s) {
    const IndexedEntry *entries = s->scratch.dof_entries;
    IndexedEntry *weighted = s->scratch.weighted_entries;
    RowBlock *blocks = s->scratch.blocks;
    ROLLED
    for (int first = TEAM_RANK, count = s->scratch.first_dof_entry[s->dofs]; first < count;
         first += LOADS_IN_FLIGHT * TEAM_SIZE) {
        IndexedEntry entry[LOADS_IN_FLIGHT];
        sym3 slope[LOADS_IN_FLIGHT];
        FOR_LOADS(k) {
            entry[k] = entries[min(first + k * TEAM_SIZE, count - 1)];
        }
        FOR_LOADS(k) {
            slope[k] = *stored_slope(&blocks[entry[k].index >> 1]);
        }
        FOR_LOADS(k) {
            if (first + k * TEAM_SIZE < count)
                weighted[first + k * TEAM_SIZE] = {sym3_times(slope[k], entry[k].value), 0};
        }
    }
}

STX_INLINE HessianTerms prepare_hessian(const RowSystem *s) {
    unsigned *active = blocks_of_dof(s, s->dofs);
    TEAM_FOR(word, count_set_words(s)) {
        active[word] = 0;
    }
    team_sync();
    TEAM_BLOCKS(b, s) {
        if (adds_to_hessian(b, lanes_mask(b->lanes)))
            add_to_set(active, b_index);
    }
    weigh_entries(s);
    team_sync();
    return {s->scratch.dof_entries,
            s->scratch.weighted_entries,
            s->scratch.first_dof_entry,
            s->scratch.dof_blocks,
            active,
            count_set_words(s)};
}

STX_INLINE void form_island(const HessianTerms *h, const Envelope *e, Range places) {
    int i = places.first, skipped = TEAM_RANK;
    while (i < places.end) {
        int length = i + 1 - e->rows[i].start;
        while (skipped >= length && ++i < places.end) {
            skipped -= length;
            length = i + 1 - e->rows[i].start;
        }
        if (i == places.end)
            break;
        EnvelopeRow row = e->rows[i];
        int j = row.start + skipped;
        e->entries[row.origin + j] =
            add_hessian_terms(h, row.dof, e->rows[j].dof, i == j ? ONE : ZERO);
        skipped += TEAM_SIZE;
    }
}

STX_INLINE void form_envelope(const RowSystem *s, const Envelope *e, bool steps) {
    HessianTerms h = prepare_hessian(s);
    for (int tree = 0; steps && tree < e->p->plan->count.trees; tree++)
        if (is_chosen_root(e, tree))
            form_island(&h, e, island_places(e, tree));
    team_sync();
}
