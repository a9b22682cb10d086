/* Walks the list of the constraints' sides on a link. An entry is 2 * constraint + side, and a list
 * is in ascending order.
 *
 * The lists are linked through the constraints. In a large world each hop would make a CPU wait for
 * memory, so it also stores them end to end, where they can be read ahead. A place is an index into
 * that array, and on other targets the entry itself. */
#pragma once

#include "kernels/data/pack.h"

#ifndef __CUDACC__
/* Prefetches the cache lines of a constraint that has one lane. */
STX_INLINE void prefetch_constraint(const void *c) {
    UNROLLED
    for (size_t byte = 0; byte < sizeof(BodyConstraint) / LANES; byte += 64)
        __builtin_prefetch((const char *)c + byte);
}
#endif

#ifdef STX_LARGE_ON_CPU
/* A constraint is prefetched this many places before it is used. */
enum { PLACES_AHEAD = 96 };

_Static_assert(NEIGHBOURS_PER_CONTACT * sizeof(Neighbour) >= 2 * sizeof(int), "the sides fit");

/* The entries take the memory of the broad phase's neighbours. */
STX_INLINE int *side_entries(const Pack *p) {
    return (int *)p->large.neighbours;
}

STX_INLINE Range side_places(const Pack *p, int link) {
    Range places = {0, 0};
    if (p->first_side[link] != NONE)
        places = (Range){p->large.sides_before[link], p->large.sides_before[link + 1]};
    return places;
}

STX_INLINE int entry_at(const Pack *p, int place) {
    return side_entries(p)[place];
}

STX_INLINE int place_after(const Pack *p, int place) {
    if (place + PLACES_AHEAD < p->large.sides_before[p->plan->count.links])
        prefetch_constraint(constraint_at(p, entry_at(p, place + PLACES_AHEAD) >> 1));
    return place + 1;
}
#else
STX_INLINE Range side_places(const Pack *p, int link) {
    Range places = {p->first_side[link], NONE};
    return places;
}

STX_INLINE int entry_at(const Pack *p, int place) {
    (void)p;
    return place;
}

STX_INLINE int place_after(const Pack *p, int place) {
    return constraint_at(p, place >> 1)->next[place & 1];
}
#endif

#define FOR_LINK_SIDES(entry, p, link)                                                             \
    for (int entry##_place = side_places(p, link).first, entry##_end = side_places(p, link).end,   \
             entry = 0;                                                                            \
         entry##_place != entry##_end && (entry = entry_at(p, entry##_place), true);               \
         entry##_place = place_after(p, entry##_place))
