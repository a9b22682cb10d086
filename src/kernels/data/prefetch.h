/* Prefetches a large world's constraints on the CPU. A link's list of sides jumps all over the
 * constraints, and each hop would wait for memory. So the lists are also stored end to end, in the
 * memory of the broad phase's neighbours, where they can be read ahead. */
#pragma once

#include "kernels/data/pack.h"

#if defined STX_LARGE && !defined __CUDACC__
/* Constraints are prefetched this many links before they are used. */
enum { LINKS_AHEAD = 6 };

_Static_assert(NEIGHBOURS_PER_CONTACT * sizeof(Neighbour) >= 2 * sizeof(int), "the sides fit");

/* Stores the lists end to end. Each thread must already have sorted the lists of its own links. */
STX_INLINE void flatten_side_lists(const Pack *p) {
    int *before = p->large.sides_before, *sides = (int *)p->large.neighbours;
    TEAM_FOR(link, p->plan->count.links) {
        before[link] = 0;
        FOR_LINK_SIDES(entry, p, link) {
            before[link]++;
        }
    }
    if (TEAM_LEADER)
        before[p->plan->count.links] = 0;
    team_sync();
    team_scan(p->large.reduce_buffer, before, p->plan->count.links + 1);
    TEAM_FOR(link, p->plan->count.links) {
        int index = before[link];
        FOR_LINK_SIDES(entry, p, link) {
            sides[index++] = entry;
        }
    }
}

STX_INLINE void prefetch_link_constraints(const Pack *p, int link) {
    const int *sides = (const int *)p->large.neighbours;
    if (link + LINKS_AHEAD >= p->plan->count.links || p->by_dof || p->at_qpos0)
        return;
    const int *before = p->large.sides_before + link + LINKS_AHEAD;
    for (int index = before[0]; index < before[1]; index++) {
        const BodyConstraint *c = constraint_at(p, sides[index] >> 1);
        __builtin_prefetch(&c->rhs_impulse[sides[index] & 1]);
        __builtin_prefetch(&c->data.point[sides[index] & 1].z);
        __builtin_prefetch(c->next);
    }
}
#else
STX_INLINE void flatten_side_lists(const Pack *p) {
    (void)p;
}

STX_INLINE void prefetch_link_constraints(const Pack *p, int link) {
    (void)p, (void)link;
}
#endif
