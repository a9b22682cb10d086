/* Builds the lists of data/link_sides.h for a large world, whose constraints must be in order. */
#pragma once

#include "kernels/data/link_sides.h"
#include "kernels/parallel/lists.h"

STX_INLINE Lists side_lists(const Pack *p) {
    STX_ASSERT(*p->constraint_count == 0 || constraint_at(p, 0)->sorted == 0);
    Lists lists = {p->contacts->next, NULL, sizeof(BodyConstraint) / sizeof(int), 1};
    return lists;
}

#ifdef STX_LARGE_ON_CPU
/* Stores the entries link by link, with a counting sort. A link's entries are then in order, unless
 * several threads have added to them. */
STX_INLINE void group_sides(const Pack *p) {
    int *before = p->large.sides_before;
    TEAM_FOR(link, p->plan->count.links + 1) {
        before[link] = 0;
    }
    team_sync();
    TEAM_FOR(index, *p->constraint_count) { /* `next` keeps a side's rank on its link. */
        BodyConstraint *c = constraint_at(p, index);
        for (int side = 0; side < 2 && c->link[side] != NONE; side++)
            c->next[side] = atomic_add(&before[c->link[side]], 1);
    }
    team_sync();
    team_scan(p->large.reduce_buffer, before, p->plan->count.links + 1);
    team_sync();
    TEAM_FOR(index, *p->constraint_count) {
        const BodyConstraint *c = constraint_at(p, index);
        for (int side = 0; side < 2 && c->link[side] != NONE; side++)
            side_entries(p)[before[c->link[side]] + c->next[side]] = 2 * index + side;
    }
    team_sync();
}

STX_STAGE void list_sides(const Pack *p) {
    Lists lists = side_lists(p);
    int *entries = side_entries(p);
    group_sides(p);
    TEAM_FOR(link, p->plan->count.links) {
        Range places = {p->large.sides_before[link], p->large.sides_before[link + 1]};
        int first = NONE;
        bool is_sorted = true;
        FOR_RANGE_REVERSED(place, places) {
            is_sorted &= (unsigned)entries[place] < (unsigned)first;
            *entry_after(lists, entries[place]) = first;
            first = entries[place];
        }
        if (!is_sorted) {
            sort_list(lists, &first);
            for (int entry = first; entry != NONE; entry = *entry_after(lists, entry))
                entries[places.first++] = entry;
        }
        p->first_side[link] = first;
    }
    team_sync();
}
#else
STX_STAGE void list_sides(const Pack *p) {
    Lists lists = side_lists(p);
    int count = *p->constraint_count;
    TEAM_FOR(link, p->plan->count.links) {
        p->first_side[link] = NONE;
    }
    team_sync();
    Range own = team_range(0, count);
    FOR_RANGE_REVERSED(index, own) { /* Reversal leaves most lists sorted. */
        const BodyConstraint *c = constraint_at(p, index);
        for (int side = 0; side < 2 && c->link[side] != NONE; side++)
            push_entry(lists, &p->first_side[c->link[side]], 2 * index + side);
    }
    team_sync();
    TEAM_FOR(link, p->plan->count.links) {
        sort_list(lists, &p->first_side[link]);
    }
    team_sync();
}
#endif
