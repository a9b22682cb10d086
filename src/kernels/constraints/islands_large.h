/* Finds the islands of a large world: the sets of trees that constraints join. SubADMM skips an
 * island once it has converged, and CANAL factors each separately. An island's id is the index of
 * its first tree. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/data/sums.h"
#include "kernels/model/solver_constants.h"

/* Returns a tree's root in a union-find forest that all threads change at once. An entry only ever
 * moves to a lower index in its own set, so the roots do not depend on the threads' timing. */
STX_INLINE int find_root(int *parents, int tree, bool compresses_path) {
    for (int parent = atomic_read(&parents[tree]); parent != tree;) {
        int grandparent = atomic_read(&parents[parent]);
        if (compresses_path && grandparent != parent)
            atomic_write(&parents[tree], grandparent);
        tree = parent;
        parent = grandparent;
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
    TEAM_FOR(entry, plan->count.row_entries) {
        join_links(p, plan->dofs[plan->row_entries[entry].dof].link,
                   row_link(p, plan->row_entries[entry].row));
    }
    team_sync();
}

/* Labels each tree with its island, and marks every island as unconverged. */
STX_STAGE void find_islands(const Pack *p) {
    const Large *large = &p->large;
    TEAM_FOR(tree, p->plan->count.trees) {
        large->island[tree] = tree;
        large->island_size[tree] = large->island_unconverged[tree] = 0;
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

/* Returns whether a constraint's island has converged. Only the thread that TEAM_FOR gives the
 * index to may call this. A positive result is cached, so that later calls need not load the
 * constraint. */
STX_INLINE bool has_constraint_converged(const Pack *p, int index) {
    bool *known = &p->large.constraint_converged[index];
    if (!*known && has_converged(p, constraint_at(p, index)->link[0]))
        *known = true;
    return *known;
}

/* Sets the size of each island that exceeds HEAVY_ISLAND_RATIO to zero, so that it does not count
 * as large. */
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

/* Flags a link's island as unconverged if it `fails` the current convergence test. */
STX_INLINE void flag_island_if(const Pack *p, int link, mask fails) {
    int *flag = fails ? &p->large.island_unconverged[island_of(p, link)] : NULL;
    if (flag && !atomic_read(flag))
        atomic_write(flag, true);
}

/* Marks the islands that were not flagged since the last call as converged, for the rest of the
 * solve. A barrier must precede the call. */
STX_STAGE void mark_converged_islands(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        if (!has_converged(p, link))
            p->large.converged[link] = !p->large.island_unconverged[island_of(p, link)];
    }
    team_sync();
    TEAM_FOR(tree, p->plan->count.trees) {
        p->large.island_unconverged[tree] = false;
    }
    team_sync();
}
