/* Finds the second pass's Newton direction with a pack's whole team on a GPU. Threads share the
 * entries of H, and then the rows of each column of its factor. Every sum keeps the order that it
 * has in newton_direction.h, and so its bits. */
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

/* Factors by columns. The unknowns count as a last row, which makes that the forward substitution.
 * A thread keeps its first row's entry in a register while it waits for the pivot. */
STX_INLINE void factor_island(const Envelope *e, Range places) {
    scalar *factor = e->entries;
    EnvelopeRow last = {NONE, places.first, static_cast<int>(e->unknowns - factor)};
    for (int j = places.first; any_world(j < places.end); j++) {
        int end = j < places.end ? places.end + 1 : 0, own = j + TEAM_RANK;
        EnvelopeRow above = end ? e->rows[j] : last, first = own < places.end ? e->rows[own] : last;
        bool has_entry = own < end && first.start <= j;
        scalar entry = has_entry ? reduced_entry(factor, first, above, j) : 0;
        if (has_entry && own == j)
            factor[above.origin + j] = inverse_root(entry);
        team_sync();
        if (has_entry && own > j)
            factor[first.origin + j] = entry * factor[above.origin + j];
        TEAM_RANGE(i, j + TEAM_SIZE, end) {
            EnvelopeRow row = i < places.end ? e->rows[i] : last;
            if (row.start <= j)
                factor[row.origin + j] =
                    reduced_entry(factor, row, above, j) * factor[above.origin + j];
        }
    }
}

STX_INLINE void substitute_backward(const Envelope *e, Range places, real *x) {
    for (int i = places.end - 1; any_world(i >= places.first); i--) {
        if (i < places.first)
            continue;
        EnvelopeRow row = e->rows[i];
        scalar value = e->unknowns[i] * e->entries[row.origin + i];
        if (TEAM_LEADER)
            x[row.dof] = value;
        TEAM_RANGE(j, row.start, i) {
            e->unknowns[j] -= e->entries[row.origin + j] * value;
        }
    }
}

/* Applies H^-1 to the gradient, if the world `steps`. */
STX_NOINLINE void find_newton_direction(const RowSystem *s, mask steps) {
    save_gradient(s);
    HessianTerms h = prepare_hessian(s);
    Envelope e = make_envelope(&s->pack, &s->scratch, 0);
    real *x = dof_vector(s, CANAL_NEG_STEP);
    for (int tree = 0; tree < s->pack.plan->count.trees; tree++) {
        bool solves = steps && is_chosen_root(&e, tree);
        if (!any_world(solves))
            continue;
        Range places = solves ? island_places(&e, tree) : Range{0, 0};
        TEAM_RANGE(i, places.first, places.end) {
            e.unknowns[i] = x[e.rows[i].dof];
        }
        form_island(&h, &e, places);
        factor_island(&e, places);
        substitute_backward(&e, places, x);
    }
    team_sync();
}
