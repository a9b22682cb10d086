/* How a team shares the dofs of a System, when every block adds to them: by tree. Each tree has the
 * list of the blocks that reach it, in order. An entry there is the block's number and the place
 * in its support at which the tree begins. */
#pragma once

#include "kernels/large/lists.h"
#include "kernels/large/sums.h"
#include "kernels/system/system.h"

typedef struct Share {
    Range dofs;
    int reach;
} Share;

FN Lists reach_lists(const System *s) {
    const Large *large = &s->pack.large;
    Lists lists = {large->next_reach, NULL, (ptrdiff_t)1 << large->reach_shift, large->reach_shift};
    return lists;
}

FN Share open_share(const System *s, int tree) {
    Share share = {tree_dofs(s->pack.plan, tree), s->pack.large.first_reach[tree]};
    return share;
}

FN RowBlock *take_block(const System *s, Share *share) {
    int reach = share->reach;
    if (reach == NONE)
        return NULL;
    share->reach = s->pack.large.next_reach[reach];
    return &s->at.blocks[reach >> s->pack.large.reach_shift];
}

#define TEAM_SHARES(number, s) TEAM_FOR(number, (s)->pack.plan->count.trees)
#define SHARE_DOFS(dof, share) FOR_RANGE(dof, (share).dofs)
#define SHARE_BLOCKS(b, s, share)                                                                  \
    for (RowBlock *b = take_block(s, &(share)); b; b = take_block(s, &(share)))

FN bool owns(const Share *share, int dof) {
    return dof >= share->dofs.first && dof < share->dofs.end;
}

/* The tree that begins at a place in a block's support, or NONE. */
FN int tree_beginning(const System *s, const RowBlock *b, int place) {
    const Plan *plan = s->pack.plan;
    const int *dofs = support_of(s, b);
    int tree = plan->links[plan->dofs[dofs[place]].link].tree;
    return place && plan->links[plan->dofs[dofs[place - 1]].link].tree == tree ? NONE : tree;
}

/* Once the blocks have their supports. */
OUTLINED void divide_shares(const System *s) {
    const Large *large = &s->pack.large;
    TEAM_SHARES(tree, s) {
        large->first_reach[tree] = NONE;
    }
    team_sync();
    Range own = team_stretch(0, s->count);
    FOR_RANGE_REVERSED(index, own) {
        for (int place = 0; place < s->at.blocks[index].width; place++) {
            int tree = tree_beginning(s, &s->at.blocks[index], place);
            if (tree != NONE)
                push_entry(reach_lists(s), &large->first_reach[tree],
                           index << large->reach_shift | place);
        }
    }
    team_sync();
    TEAM_SHARES(tree, s) {
        sort_list(reach_lists(s), &large->first_reach[tree]);
    }
    team_sync();
}

FN Sums sum_terms(const System *s) {
    const real *terms = s->at.blocks->term;
    Sums sums;
    sums.first = team_sum(&s->pack, terms, NULL, WORDS(RowBlock), s->count);
    sums.second = team_sum(&s->pack, terms + 1, NULL, WORDS(RowBlock), s->count);
    return sums;
}

FN real dot_of_dofs(const System *s, const real *a, const real *b) {
    return team_sum(&s->pack, a, b, 1, s->dofs);
}
