/* Finds the islands of each world: the sets of trees that constraints join. */
#pragma once

#include "kernels/constraints/joint_rows.h"

/* Returns whether a world may have more than one tree that an impulse moves. */
STX_INLINE bool has_several_trees(const Plan *plan) {
    return plan->count.trees - (plan->has_jointed_mocap ? 0 : plan->count.mocaps) > 1;
}

/* Returns a tree's root in a union-find forest that all threads change at once. An entry only ever
 * moves to a lower index in its own set, so the roots do not depend on the threads' timing. */
STX_INLINE int find_root(TreeWork *trees, int tree, int lane, bool compresses_path) {
    for (int parent = atomic_read(&trees[tree].island[lane]); parent != tree;) {
        int grandparent = atomic_read(&trees[parent].island[lane]);
        if (compresses_path && grandparent != parent)
            atomic_write(&trees[tree].island[lane], grandparent);
        tree = parent;
        parent = grandparent;
    }
    return tree;
}

STX_INLINE void join_links(const Pack *p, int first, int second, LaneSet lanes) {
    FOR_LANES(lane, tree_of(p, first) == tree_of(p, second) ? 0 : lanes) {
        int a = tree_of(p, first), b = tree_of(p, second);
        do {
            a = find_root(p->tree, a, lane, true);
            b = find_root(p->tree, b, lane, true);
        } while (a != b &&
                 !atomic_cas(&p->tree[a > b ? a : b].island[lane], a > b ? a : b, a > b ? b : a));
    }
}

STX_INLINE void join_islands(const Pack *p) {
    const Plan *plan = p->plan;
    TEAM_FOR(index, *p->constraint_count) {
        const BodyConstraint *c = constraint_at(p, index),
                             *before = constraint_at(p, index - (index > 0));
        bool repeats =
            LANES > 1 && index && before->link[0] == c->link[0] && before->link[1] == c->link[1];
        if (c->link[1] != NONE)
            join_links(p, c->link[0], c->link[1], repeats ? c->lanes & ~before->lanes : c->lanes);
    }
    TEAM_FOR(entry, plan->count.row_entries) {
        join_links(p, plan->dofs[plan->row_entries[entry].dof].link,
                   row_link(p, plan->row_entries[entry].row), lanes_of(all_lanes()));
    }
    team_sync();
}

STX_INLINE void add_to_island(const Pack *p, int island, int lane, int trees, int free_trees) {
    if (island == NONE)
        return;
    atomic_add(&p->tree[island].island_size[lane], trees);
    atomic_add(&p->tree[island].free_trees[lane], free_trees);
}

/* A thread adds a run of one island's trees at once, since all threads may share that island. */
STX_INLINE void count_island_trees(const Pack *p, int lane) {
    int island = NONE, trees = 0, free_trees = 0;
    TEAM_FOR(tree, p->plan->count.trees) {
        int own = find_root(p->tree, tree, lane, false);
        atomic_write(&p->tree[tree].island[lane], own);
        if (own != island) {
            add_to_island(p, island, lane, trees, free_trees);
            island = own, trees = free_trees = 0;
        }
        trees++;
        free_trees += p->plan->chains[tree].position != NONE;
    }
    add_to_island(p, island, lane, trees, free_trees);
}

/* Labels each tree with its island, and counts each island's trees. */
STX_STAGE void find_islands(const Pack *p) {
    bool joins = has_several_trees(p->plan);
    TEAM_FOR(tree, p->plan->count.trees) {
        for (int lane = 0; lane < LANES; lane++) {
            p->tree[tree].island[lane] = tree;
            p->tree[tree].island_size[lane] = !joins;
            p->tree[tree].free_trees[lane] = 0;
        }
        p->tree[tree].value[TREE_FREE_TREES] = ONE;
    }
    team_sync();
    if (!joins)
        return;
    join_islands(p);
    for (int lane = 0; lane < LANES; lane++)
        count_island_trees(p, lane);
    team_sync();
    TEAM_FOR(tree, p->plan->count.trees) {
        for (int lane = 0; lane < LANES; lane++) {
            int count = p->tree[p->tree[tree].island[lane]].free_trees[lane];
            LANE(p->tree[tree].value[TREE_FREE_TREES], lane) = (scalar)(count > 1 ? count : 1);
        }
    }
    team_sync();
}

STX_INLINE real *tree_value(const Pack *p, int link, TreeValue which) {
    return &p->tree[tree_of(p, link)].value[which];
}

STX_INLINE scalar *lane_value(const Pack *p, int tree, TreeValue which, int lane) {
    return (scalar *)&p->tree[tree].value[which] + lane;
}

/* Gives each tree the largest value in its island. No value may be negative. This is a barrier. */
STX_STAGE void spread_over_islands(const Pack *p, TreeValue which) {
    team_sync();
    if (!has_several_trees(p->plan))
        return;
    TEAM_FOR(tree, p->plan->count.trees) {
        for (int lane = 0; lane < LANES; lane++)
            if (p->tree[tree].island[lane] != tree)
                atomic_raise(lane_value(p, p->tree[tree].island[lane], which, lane),
                             *lane_value(p, tree, which, lane));
    }
    team_sync();
    TEAM_FOR(tree, p->plan->count.trees) {
        for (int lane = 0; lane < LANES; lane++)
            if (p->tree[tree].island[lane] != tree)
                *lane_value(p, tree, which, lane) =
                    *lane_value(p, p->tree[tree].island[lane], which, lane);
    }
    team_sync();
}

/* Returns the number of trees in a tree's island. */
STX_INLINE real island_size(const Pack *p, int tree) {
    real size = ONE;
    for (int lane = 0; lane < LANES && has_several_trees(p->plan); lane++)
        LANE(size, lane) = (scalar)p->tree[p->tree[tree].island[lane]].island_size[lane];
    return size;
}
