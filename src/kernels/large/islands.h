/* Islands: the sets of trees that constraints join. SubADMM leaves each alone once it has
 * converged, and CANAL factors them apart. An island goes by the number of its first tree. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/large/sums.h"

/* A union-find forest that all members change at once. An entry only ever moves towards lower
 * numbers in its own set, so the roots do not depend on who came first. */
FN int find_root(int *parents, int tree, bool shortens) {
    for (int parent = team_read(&parents[tree]); parent != tree;) {
        int above = team_read(&parents[parent]);
        if (shortens && above != parent)
            team_write(&parents[tree], above);
        tree = parent;
        parent = above;
    }
    return tree;
}

FN void join_links(const Pack *p, int first, int second) {
    int a = p->plan->links[first].tree, b = p->plan->links[second].tree;
    do {
        a = find_root(p->large.island, a, true);
        b = find_root(p->large.island, b, true);
    } while (a != b &&
             !team_replace(&p->large.island[a > b ? a : b], a > b ? a : b, a > b ? b : a));
}

STAGE void join_islands(const Pack *p) {
    const Plan *plan = p->plan;
    TEAM_FOR(index, *p->contact_count) {
        const Contact *c = contact_at(p, index);
        if (c->link[1] != NONE)
            join_links(p, c->link[0], c->link[1]);
    }
    TEAM_FOR(side, plan->count.sides) {
        join_links(p, plan->dofs[plan->sides[side].dof].link, row_link(p, plan->sides[side].row));
    }
    team_sync();
}

/* None is settled. */
STAGE void find_islands(const Pack *p) {
    const Large *large = &p->large;
    TEAM_FOR(tree, p->plan->count.trees) {
        large->island[tree] = tree;
        large->island_size[tree] = large->island_misses[tree] = 0;
    }
    TEAM_FOR(link, p->plan->count.links) {
        large->settled[link] = false;
    }
    TEAM_FOR(index, *p->contact_count) {
        large->contact_settled[index] = false;
    }
    team_sync();
    join_islands(p);
    TEAM_FOR(tree, p->plan->count.trees) {
        int island = find_root(large->island, tree, false);
        team_write(&large->island[tree], island);
        team_take(&large->island_size[island], 1);
    }
    team_sync();
}

FN int island_of(const Pack *p, int link) {
    return p->large.island[p->plan->links[link].tree];
}

FN bool is_settled(const Pack *p, int link) {
    return p->large.settled[link];
}

/* For the member that TEAM_FOR gives it to. Once it knows, it leaves the contact's memory alone. */
FN bool is_contact_settled(const Pack *p, int index) {
    bool *known = &p->large.contact_settled[index];
    if (!*known && is_settled(p, contact_at(p, index)->link[0]))
        *known = true;
    return *known;
}

/* Sets the size of an island with a heavy load to zero, so that it counts as no pile. */
OUTLINED void find_heavy_islands(const Pack *p) {
    TEAM_FOR(index, *p->contact_count) {
        const int *link = contact_at(p, index)->link;
        if (link[1] == NONE)
            continue;
        real a = PARAM(p, LinkWeight, link[0], linear), b = PARAM(p, LinkWeight, link[1], linear);
        if (rmax(a, b) > K(AUTO_PILE_RATIO) * rmin(a, b))
            team_write(&p->large.island_size[island_of(p, link[0])], 0);
    }
    team_sync();
}

FN bool is_in_pile(const Pack *p, int link) {
    return p->large.island_size[island_of(p, link)] > AUTO_PILE_TREES;
}

FN void note_miss(const Pack *p, int link, mask misses) {
    int *noted = misses ? &p->large.island_misses[island_of(p, link)] : NULL;
    if (noted && !team_read(noted))
        team_write(noted, true);
}

/* After a barrier. Those without a miss since the last time are settled, for the rest of the solve.
 */
STAGE void settle_islands(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        if (!is_settled(p, link))
            p->large.settled[link] = !p->large.island_misses[island_of(p, link)];
    }
    team_sync();
    TEAM_FOR(tree, p->plan->count.trees) {
        p->large.island_misses[tree] = false;
    }
    team_sync();
}
