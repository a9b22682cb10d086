/* Partitions the dofs of a large world's RowSystem by tree, so that each dof has one writer when
 * all blocks add to them. Each tree has a sorted list of its incident blocks. An entry of that list
 * holds the block's index, and the position in the block's support at which the tree begins. */
#pragma once

#include "kernels/data/sums.h"
#include "kernels/linear/row_system.h"
#include "kernels/parallel/lists.h"

typedef struct DofPartition {
    Range dofs;
    int incident;
} DofPartition;

STX_INLINE Lists incident_lists(const RowSystem *s) {
    const Large *large = &s->pack.large;
    Lists lists = {large->next_incident, NULL, (ptrdiff_t)1 << large->incident_shift,
                   large->incident_shift};
    return lists;
}

STX_INLINE DofPartition make_partition(const RowSystem *s, int tree) {
    DofPartition part = {tree_dofs(s->pack.plan, tree), s->pack.large.first_incident[tree]};
    return part;
}

STX_INLINE RowBlock *take_block(const RowSystem *s, DofPartition *part) {
    int incident = part->incident;
    if (incident == NONE)
        return NULL;
    part->incident = s->pack.large.next_incident[incident];
    return &s->scratch.blocks[incident >> s->pack.large.incident_shift];
}

#define TEAM_PARTITIONS(number, s) TEAM_FOR(number, (s)->pack.plan->count.trees)
#define PARTITION_DOFS(dof, part) FOR_RANGE(dof, (part).dofs)
#define PARTITION_BLOCKS(b, s, part)                                                               \
    for (RowBlock *b = take_block(s, &(part)); b; b = take_block(s, &(part)))

STX_INLINE bool owns(const DofPartition *part, int dof) {
    return dof >= part->dofs.first && dof < part->dofs.end;
}

/* Returns the tree that begins at a position in a block's support, or NONE. */
STX_INLINE int tree_beginning(const RowSystem *s, const RowBlock *b, int place) {
    const Plan *plan = s->pack.plan;
    const int *dofs = support_of(s, b);
    int tree = plan->links[plan->dofs[dofs[place]].link].tree;
    return place && plan->links[plan->dofs[dofs[place - 1]].link].tree == tree ? NONE : tree;
}

/* Builds each tree's list of incident blocks. The blocks must have their supports. */
STX_NOINLINE void partition_dofs(const RowSystem *s) {
    const Large *large = &s->pack.large;
    TEAM_PARTITIONS(tree, s) {
        large->first_incident[tree] = NONE;
    }
    team_sync();
    Range own = team_range(0, s->count);
    FOR_RANGE_REVERSED(index, own) {
        for (int place = 0; place < s->scratch.blocks[index].width; place++) {
            int tree = tree_beginning(s, &s->scratch.blocks[index], place);
            if (tree != NONE)
                push_entry(incident_lists(s), &large->first_incident[tree],
                           index << large->incident_shift | place);
        }
    }
    team_sync();
    TEAM_PARTITIONS(tree, s) {
        sort_list(incident_lists(s), &large->first_incident[tree]);
    }
    team_sync();
}

STX_INLINE Sums sum_terms(const RowSystem *s) {
    const real *terms = s->scratch.blocks->term;
    Sums sums;
    sums.first = team_sum(&s->pack, terms, NULL, WORDS(RowBlock), s->count);
    sums.second = team_sum(&s->pack, terms + 1, NULL, WORDS(RowBlock), s->count);
    return sums;
}

STX_INLINE real dot_of_dofs(const RowSystem *s, const real *a, const real *b) {
    return team_sum(&s->pack, a, b, 1, s->dofs);
}
