/* Islands: the sets of trees that constraints join. SubADMM leaves each alone once it has
 * converged, and CANAL factors them apart. An island goes by the number of its first tree. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/data/sums.h"

/* An island of more trees than this is a pile, which gets no second pass, unless two that touch in
 * it differ in inverse weight by more than this factor. */
#define LARGE_ISLAND_TREES 64
#define HEAVY_ISLAND_RATIO 200.0

/* A union-find forest that all members change at once. An entry only ever moves towards lower
 * numbers in its own set, so the roots do not depend on who came first. */
STX_INLINE int find_root(int *parents, int tree, bool shortens) {
    for (int parent = atomic_read(&parents[tree]); parent != tree;) {
        int above = atomic_read(&parents[parent]);
        if (shortens && above != parent)
            atomic_write(&parents[tree], above);
        tree = parent;
        parent = above;
    }
    return tree;
}

STX_INLINE void join_links(const Pack *p, int first, int second) {
    int a = p->plan->links[first].tree, b = p->plan->links[second].tree;
    do {
        a = find_root(p->large.island, a, true);
        b = find_root(p->large.island, b, true);
    } while (a != b && !atomic_cas(&p->large.island[a > b ? a : b], a > b ? a : b, a > b ? b : a));
}

STX_STAGE void join_islands(const Pack *p) {
    const Plan *plan = p->plan;
    TEAM_FOR(index, *p->constraint_count) {
        const BodyConstraint *c = constraint_at(p, index);
        if (c->link[1] != NONE)
            join_links(p, c->link[0], c->link[1]);
    }
    TEAM_FOR(side, plan->count.row_entries) {
        join_links(p, plan->dofs[plan->row_entries[side].dof].link,
                   row_link(p, plan->row_entries[side].row));
    }
    team_sync();
}

/* None is settled. */
STX_STAGE void find_islands(const Pack *p) {
    const Large *large = &p->large;
    TEAM_FOR(tree, p->plan->count.trees) {
        large->island[tree] = tree;
        large->island_size[tree] = large->island_misses[tree] = 0;
    }
    TEAM_FOR(link, p->plan->count.links) {
        large->converged[link] = false;
    }
    TEAM_FOR(index, *p->constraint_count) {
        large->constraint_converged[index] = false;
    }
    team_sync();
    join_islands(p);
    TEAM_FOR(tree, p->plan->count.trees) {
        int island = find_root(large->island, tree, false);
        atomic_write(&large->island[tree], island);
        atomic_add(&large->island_size[island], 1);
    }
    team_sync();
}

STX_INLINE int island_of(const Pack *p, int link) {
    return p->large.island[p->plan->links[link].tree];
}

STX_INLINE bool has_converged(const Pack *p, int link) {
    return p->large.converged[link];
}

/* For the member that TEAM_FOR gives it to. Once it knows, it leaves the contact's memory alone. */
STX_INLINE bool has_constraint_converged(const Pack *p, int index) {
    bool *known = &p->large.constraint_converged[index];
    if (!*known && has_converged(p, constraint_at(p, index)->link[0]))
        *known = true;
    return *known;
}

/* Sets the size of an island with a heavy load to zero, so that it counts as no pile. */
STX_NOINLINE void find_heavy_islands(const Pack *p) {
    TEAM_FOR(index, *p->constraint_count) {
        const int *link = constraint_at(p, index)->link;
        if (link[1] == NONE)
            continue;
        real a = PARAM(p, LinkWeight, link[0], linear), b = PARAM(p, LinkWeight, link[1], linear);
        if (rmax(a, b) > K(HEAVY_ISLAND_RATIO) * rmin(a, b))
            atomic_write(&p->large.island_size[island_of(p, link[0])], 0);
    }
    team_sync();
}

STX_INLINE bool is_in_large_island(const Pack *p, int link) {
    return p->large.island_size[island_of(p, link)] > LARGE_ISLAND_TREES;
}

STX_INLINE void note_miss(const Pack *p, int link, mask misses) {
    int *noted = misses ? &p->large.island_misses[island_of(p, link)] : NULL;
    if (noted && !atomic_read(noted))
        atomic_write(noted, true);
}

/* After a barrier. Those without a miss since the last time are settled, for the rest of the solve.
 */
STX_STAGE void mark_converged_islands(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        if (!has_converged(p, link))
            p->large.converged[link] = !p->large.island_misses[island_of(p, link)];
    }
    team_sync();
    TEAM_FOR(tree, p->plan->count.trees) {
        p->large.island_misses[tree] = false;
    }
    team_sync();
}
