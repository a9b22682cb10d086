/* Keeps two more copies of a RowSystem's Y on a GPU. In one the blocks' entries are interleaved, so
 * that neighbouring threads read neighbouring entries.
 *
 * The other is ordered by dof. A thread can then sum over the blocks of one dof, in their order,
 * and visit no others. Each dof has the set of its blocks, and their entries end to end, so the
 * place of an entry is the number of lower bits in the set. The index of an entry is twice its
 * block, plus 1 if that has a single row. */
#pragma once

#include "kernels/linear/row_system.h"

STX_INLINE int count_set_words(const RowSystem *s) {
    return static_cast<int>(set_words(s->count));
}

/* Returns the set of a dof's blocks. The set after the last dof's is free for any use. */
STX_INLINE unsigned *blocks_of_dof(const RowSystem *s, int dof) {
    return s->scratch.dof_blocks + static_cast<ptrdiff_t>(dof) * count_set_words(s);
}

STX_INLINE void add_to_set(unsigned *set, int block) {
    atomicOr(&set[block / SET_BITS], 1U << block % SET_BITS);
}

STX_INLINE int count_below(unsigned word, int bit) {
    return __popc(word & ((1U << bit) - 1));
}

/* Returns the number of a set's blocks that precede `block`. */
STX_INLINE int rank_in_set(const unsigned *set, int block) {
    int rank = block % SET_BITS ? count_below(set[block / SET_BITS], block % SET_BITS) : 0;
    ROLLED
    for (int word = 0; word < block / SET_BITS; word++)
        rank += __popc(set[word]);
    return rank;
}

/* Removes a word's lowest bits, and lists them. The list repeats the first if it runs short.
 * Returns the number of them. */
STX_INLINE int take_bits(unsigned *word, int bits[LOADS_IN_FLIGHT]) {
    int count = __popc(*word), first = __ffs(static_cast<int>(*word)) - 1;
    FOR_LOADS(k) {
        bits[k] = *word ? __ffs(static_cast<int>(*word)) - 1 : first;
        *word &= *word - 1;
    }
    return count;
}

/* Makes the copies. The blocks must have their entries. */
STX_NOINLINE void transpose_rows(const RowSystem *s) {
    unsigned *sets = s->scratch.dof_blocks;
    int *first = s->scratch.first_dof_entry, words = count_set_words(s);
    TEAM_FOR(word, s->dofs * words) {
        sets[word] = 0;
    }
    team_sync();
    TEAM_BLOCKS(b, s) {
        const int *dofs = support_of(s, b);
        ROLLED
        for (int k = 0, width = b->width; k < width; k++)
            add_to_set(sets + static_cast<ptrdiff_t>(dofs[k]) * words, b_index);
    }
    team_sync();
    TEAM_FOR(dof, s->dofs + 1) {
        first[dof] = dof < s->dofs ? rank_in_set(blocks_of_dof(s, dof), s->count) : 0;
    }
    team_sync();
    team_scan(scan_buffer(&s->pack), first, s->dofs + 1);
    IndexedEntry *transposed = s->scratch.dof_entries;
    TEAM_BLOCKS(b, s) {
        const int *dofs = support_of(s, b);
        const vec3 *entries = entries_of(s, b);
        IndexedEntry *interleaved = s->scratch.interleaved_entries + b_index;
        int index = 2 * b_index + (b->kind == BLOCK_SCALAR), count = s->count;
        ROLLED
        for (int k = 0, width = b->width; k < width; k++, interleaved += count) {
            IndexedEntry entry = {entries[k], dofs[k]};
            int place = first[entry.index] +
                        rank_in_set(sets + static_cast<ptrdiff_t>(entry.index) * words, b_index);
            *interleaved = entry;
            transposed[place] = {entry.value, index};
        }
    }
    team_sync();
}

/* Adds a dof's part of Y x to `sum`, where x selects one of the blocks' vectors. */
STX_INLINE real add_dof_impulses(const RowSystem *s, int x, int dof, real sum) {
    const IndexedEntry *next = s->scratch.dof_entries + s->scratch.first_dof_entry[dof];
    const unsigned *set = blocks_of_dof(s, dof), *end = set + count_set_words(s);
    for (const RowBlock *blocks = s->scratch.blocks; set < end; blocks += SET_BITS) {
        for (unsigned left = *set++; left;) {
            int bits[LOADS_IN_FLIGHT], count = take_bits(&left, bits);
            IndexedEntry entry[LOADS_IN_FLIGHT];
            vec3 impulse[LOADS_IN_FLIGHT];
            FOR_LOADS(k) {
                entry[k] = next[k < count ? k : 0];
                impulse[k] = blocks[bits[k]].vector[x];
            }
            FOR_LOADS(k) {
                real added = entry[k].index & 1 ? mad(entry[k].value.x, impulse[k].x, sum)
                                                : add_dot(sum, entry[k].value, impulse[k]);
                sum = k < count && max_abs3(impulse[k]) > 0 ? added : sum;
            }
            next += min(count, LOADS_IN_FLIGHT);
        }
    }
    return sum;
}
