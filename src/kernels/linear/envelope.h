/* Factors a matrix over the dofs of some islands, one island and one lane at a time, by Cholesky's
 * method within the envelope (George and Liu, Computer Solution of Large Sparse Positive Definite
 * Systems, chapter 4).
 *
 * An island's trees are put in reverse Cuthill-McKee order, which is a breadth-first search read
 * backwards. A dof's row then starts at the first tree that its own tree touches. Rows are short in
 * a stack, a chain or a loaded tray, however the model lists their bodies. */
#pragma once

#include "kernels/constraints/islands.h"
#include "kernels/data/scratch.h"

/* An Envelope is one lane's part of the scratch. */
typedef struct Envelope {
    const Pack *p;
    int lane;
    TreeOrder *order;
    int *first_place; /* at a root, the first row of its island */
    int *place;       /* each dof's row */
    EnvelopeRow *rows;
    scalar *entries, *unknowns;
} Envelope;

STX_INLINE Envelope make_envelope(const Pack *p, const Scratch *scratch, int lane) {
    ScratchSizes n = scratch_sizes(p->job);
    Envelope e = {p,
                  lane,
                  scratch->tree_order + n.ordered_trees * lane,
                  scratch->first_place + n.ordered_trees * lane,
                  scratch->place + n.ordered_dofs * lane,
                  scratch->envelope_rows + n.places * lane,
                  scratch->envelope,
                  scratch->envelope_unknowns};
    return e;
}

STX_INLINE bool is_chosen(const Envelope *e, int tree) {
    return *lane_value(e->p, tree, TREE_CHOSEN, e->lane) > 0;
}

STX_INLINE bool is_chosen_root(const Envelope *e, int tree) {
    return e->p->tree[tree].island[e->lane] == tree && is_chosen(e, tree);
}

STX_INLINE int count_dofs(const Plan *plan, int tree) {
    Range dofs = tree_dofs(plan, tree);
    return dofs.end - dofs.first;
}

/* A TreeSearch is a breadth-first search, whose queue is the trees' `next`. */
typedef struct TreeSearch {
    int last, dofs, constraints;
} TreeSearch;

/* Queues a link's tree if it is new, and extends the rows of `tree` to it. */
STX_INLINE void reach_link(const Envelope *e, TreeSearch *search, int tree, int link) {
    int other = tree_of(e->p, link), dofs = count_dofs(e->p->plan, other);
    if (e->order[other].before == NONE) {
        e->order[other].before = search->dofs;
        search->dofs += dofs;
        e->p->tree[search->last].next[e->lane] = other;
        e->p->tree[other].next[e->lane] = NONE;
        search->last = other;
    }
    int reach = e->order[other].before + dofs;
    e->order[tree].reach = e->order[tree].reach < reach ? reach : e->order[tree].reach;
}

STX_INLINE void reach_neighbours(const Envelope *e, TreeSearch *search, int tree) {
    const Pack *p = e->p;
    FOR_RANGE(link, tree_links(p->plan, tree)) {
        FOR_LINK_SIDES(entry, p, link) {
            const BodyConstraint *c = constraint_at(p, entry >> 1);
            if (!(c->lanes >> e->lane & 1))
                continue;
            search->constraints += !(entry & 1);
            if (c->link[1] != NONE)
                reach_link(e, search, tree, c->link[!(entry & 1)]);
        }
    }
    FOR_RANGE(dof, tree_dofs(p->plan, tree)) {
        FOR_RANGE(own, p->plan->dofs[dof].row_entries) {
            int row = p->plan->row_entries[own].row;
            search->constraints += own == p->plan->rows[row].first_entry;
            FOR_ROW_ENTRIES(entry, p, row) {
                reach_link(e, search, tree, p->plan->dofs[p->plan->row_entries[entry].dof].link);
            }
        }
    }
}

/* Orders an island, and returns the room that it needs: the number of its dofs and constraints.
 * Returns 0 as soon as the island proves too wide or too large, so a pile costs next to nothing. */
STX_INLINE int order_island(const Envelope *e, int root) {
    const Plan *plan = e->p->plan;
    TreeSearch search = {root, 0, 0};
    int64_t squared_lengths = 0;
    for (int tree = root; tree != NONE; tree = e->p->tree[tree].next[e->lane]) {
        reach_link(e, &search, tree, plan->chains[tree].links.first);
        reach_neighbours(e, &search, tree);
        int64_t longest = e->order[tree].reach - e->order[tree].before;
        for (int k = 0; k < count_dofs(plan, tree); k++)
            squared_lengths += (longest - k) * (longest - k);
        if (squared_lengths > (int64_t)ENVELOPE_WIDTH * ENVELOPE_WIDTH * search.dofs ||
            search.dofs + search.constraints > ENVELOPE_ROOM)
            return 0;
    }
    e->order[root].dofs = search.dofs;
    return search.dofs + search.constraints;
}

/* Gives each dof of an ordered island its row. */
STX_INLINE void place_rows(const Envelope *e, int root) {
    const Plan *plan = e->p->plan;
    int first = e->first_place[root], end = first + e->order[root].dofs;
    int stored = first * (plan->count.dofs < ENVELOPE_WIDTH ? plan->count.dofs : ENVELOPE_WIDTH);
    for (int tree = root; tree != NONE; tree = e->p->tree[tree].next[e->lane]) {
        int place = end - e->order[tree].before - count_dofs(plan, tree),
            start = end - e->order[tree].reach;
        FOR_RANGE(dof, tree_dofs(plan, tree)) {
            EnvelopeRow row = {dof, start, stored - start};
            e->rows[place] = row;
            e->place[dof] = place++;
            stored += place - start;
        }
    }
}

/* Lays out the islands that are TREE_CHOSEN, and unchooses those that do not fit. */
STX_NOINLINE void lay_out_islands(const Envelope *e) {
    const Pack *p = e->p;
    int trees = p->plan->count.trees;
    TEAM_FOR(tree, trees) {
        TreeOrder unvisited = {NONE, 0, 0, 0};
        e->order[tree] = unvisited;
    }
    team_sync();
    TEAM_FOR(tree, trees) {
        e->first_place[tree] = e->order[tree].room =
            is_chosen_root(e, tree) ? order_island(e, tree) : 0;
    }
    team_sync();
    team_scan(scan_buffer(p), e->first_place, trees);
    TEAM_FOR(tree, trees) {
        int root = p->tree[tree].island[e->lane], room = e->order[root].room;
        if (!room || e->first_place[root] > ENVELOPE_ROOM - room)
            *lane_value(p, tree, TREE_CHOSEN, e->lane) = 0;
        else if (tree == root)
            place_rows(e, root);
    }
    team_sync();
}

/* Sets a dof's row to that of the identity. */
STX_INLINE void clear_row(const Envelope *e, int dof) {
    int place = e->place[dof];
    EnvelopeRow row = e->rows[place];
    for (int column = row.start; column <= place; column++)
        e->entries[row.origin + column] = (scalar)(column == place);
}

/* Returns the sum of a[k] b[k] for k from `first` up to `end`. The arrays start at the offsets. */
STX_INLINE scalar envelope_dot(const scalar *a, int a_offset, const scalar *b, int b_offset,
                               int first, int end) {
    scalar sums[4] = {0, 0, 0, 0}; /* The processor overlaps separate sums. */
    int k = first;
    ROLLED
    for (; k + 4 <= end; k += 4) {
        scalar left[4], right[4];
        UNROLLED
        for (int part = 0; part < 4; part++) {
            left[part] = a[(ptrdiff_t)a_offset + k + part];
            right[part] = b[(ptrdiff_t)b_offset + k + part];
        }
        UNROLLED
        for (int part = 0; part < 4; part++)
            sums[part] += left[part] * right[part];
    }
    scalar sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    scalar rest[3];
    UNROLLED
    for (int part = 0; part < 3; part++)
        rest[part] = k + part < end ? a[a_offset + k + part] * b[b_offset + k + part] : 0;
    sum = sum + rest[0] + rest[1] + rest[2];
    return sum;
}

/* Returns the factor's entry in a row and in the column j, times the root of j's pivot. The earlier
 * columns must be complete. */
STX_INLINE scalar reduced_entry(const scalar *factor, EnvelopeRow row, EnvelopeRow above, int j) {
    return factor[row.origin + j] - envelope_dot(factor, row.origin, factor, above.origin,
                                                 row.start > above.start ? row.start : above.start,
                                                 j);
}

/* The matrix is at least the identity, so a smaller pivot is round-off. */
STX_INLINE scalar inverse_root(scalar pivot) {
    return 1 / BY_PRECISION(sqrtf, sqrt)(pivot > 1 ? pivot : 1);
}

STX_INLINE Range island_places(const Envelope *e, int root) {
    Range places = {e->first_place[root], e->first_place[root] + e->order[root].dofs};
    return places;
}

#ifndef __CUDACC__
/* Factors an island's matrix, and replaces its part of x by the solution. The factor's diagonal is
 * stored inverted. One thread runs this alone. */
STX_NOINLINE void solve_island(const Envelope *e, int root, real *x) {
    scalar *factor = e->entries, *unknowns = e->unknowns;
    Range places = island_places(e, root);
    FOR_RANGE(i, places) {
        EnvelopeRow row = e->rows[i];
        for (int j = row.start; j < i; j++) {
            EnvelopeRow above = e->rows[j];
            factor[row.origin + j] =
                reduced_entry(factor, row, above, j) * factor[above.origin + j];
        }
        factor[row.origin + i] = inverse_root(reduced_entry(factor, row, row, i));
        unknowns[i] = (LANE(x[row.dof], e->lane) -
                       envelope_dot(factor, row.origin, unknowns, 0, row.start, i)) *
                      factor[row.origin + i];
    }
    FOR_RANGE_REVERSED(i, places) {
        EnvelopeRow row = e->rows[i];
        scalar value = unknowns[i] * factor[row.origin + i];
        LANE(x[row.dof], e->lane) = value;
        ROLLED
        for (int j = row.start; j < i; j++)
            unknowns[j] -= factor[row.origin + j] * value;
    }
}

STX_INLINE void solve_islands(const Envelope *e, real *x) {
    TEAM_FOR(tree, e->p->plan->count.trees) {
        if (is_chosen_root(e, tree))
            solve_island(e, tree, x);
    }
}
#endif
