/* A link's list of sides leads all over the contacts, and each hop would wait for memory. So the
 * CPU keeps the lists end to end as well, where the broad phase had its finds, and fetches ahead.
 */
#pragma once

#include "kernels/data/pack.h"

#if defined STX_LARGE && !defined __CUDACC__
enum { LINKS_AHEAD = 6 };

_Static_assert(NEIGHBOURS_PER_CONTACT * sizeof(Neighbour) >= 2 * sizeof(int), "the sides fit");

/* Once this member has sorted the lists of its links. */
STX_INLINE void flatten_side_lists(const Pack *p) {
    int *before = p->large.sides_before, *line = (int *)p->large.neighbours;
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
        int place = before[link];
        FOR_LINK_SIDES(entry, p, link) {
            line[place++] = entry;
        }
    }
}

STX_INLINE void prefetch_link_constraints(const Pack *p, int link) {
    const int *line = (const int *)p->large.neighbours;
    if (link + LINKS_AHEAD >= p->plan->count.links || p->by_dof || p->at_qpos0)
        return;
    const int *before = p->large.sides_before + link + LINKS_AHEAD;
    for (int place = before[0]; place < before[1]; place++) {
        const BodyConstraint *c = constraint_at(p, line[place] >> 1);
        __builtin_prefetch(&c->rhs_impulse[line[place] & 1]);
        __builtin_prefetch(&c->data.point[line[place] & 1].z);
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
