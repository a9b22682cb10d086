/* Sums the right-hand side of linear/aba.h on each link: its bias, and then the `rhs_impulse` of
 * each of its sides. The order of the sum is that of the link's list, on every target.
 *
 * Walking the lists reads the constraints out of order, which is slow where they exceed the cache.
 * SubADMM's update therefore leaves the sides' impulses ready. A GPU stores each one. In a large
 * world on the CPU, the thread that has a link's first side adds up those that it has, and the rest
 * are added from the list. */
#pragma once

#include "kernels/constraints/body_constraints.h"
#include "kernels/constraints/converged_islands.h"
#include "kernels/data/scratch.h"

/* A LinkSide is a constraint's side on a link. A torsional constraint comes with its contact, so
 * that merging slots keeps the order of the link's sums. */
typedef struct LinkSide {
    const BodyConstraint *c, *torsion; /* `torsion` may be NULL */
    int side;
} LinkSide;

STX_INLINE Range penalized_sides(const Pack *p, int link) {
    Range none = {NONE, NONE};
    return p->by_dof ? none : side_places(p, link);
}

STX_INLINE bool starts_with_torsion(const Pack *p, Range places) {
    return places.first != places.end && p->plan->has_torsion &&
           constraint_at(p, entry_at(p, places.first) >> 1)->kind == CONTACT_TORSIONAL;
}

/* Removes the first side from what is `left` of a link's list, and returns it. */
STX_INLINE LinkSide take_side(const Pack *p, Range *left) {
    int entry = entry_at(p, left->first);
    LinkSide own = {constraint_at(p, entry >> 1), NULL, entry & 1};
    left->first = place_after(p, left->first);
    if (starts_with_torsion(p, *left)) {
        own.torsion = constraint_at(p, entry_at(p, left->first) >> 1);
        left->first = place_after(p, left->first);
    }
    return own;
}

/* Returns a side's `rhs_impulse` as a wrench. */
STX_INLINE vec6 side_impulse(LinkSide own) {
    const BodyConstraint *c = own.c;
    vec6 wrench = row_wrench(is_angular(c->kind), c->data.point[own.side],
                             from_rows(c, c->rhs_impulse[own.side]));
    if (own.torsion)
        wrench.w = add(wrench.w, own.torsion->rhs_impulse[own.side]);
    return wrench;
}

STX_INLINE vec6 add_side_impulses(const Pack *p, vec6 sum, Range left) {
    while (left.first != left.end) {
        LinkSide own = take_side(p, &left);
        sum = add_to_worlds6(sum, own.c, side_impulse(own));
    }
    return sum;
}

#if defined __CUDACC__
/* Copies a constraint's sides to their SideImpulses. `c` may be a copy of the one at `index`. */
STX_INLINE void store_side_impulses(const Pack *p, int index, const BodyConstraint *c) {
    if (c->kind == CONTACT_TORSIONAL)
        return;
    const BodyConstraint *torsion = torsion_of(p, index);
    UNROLLED
    for (int side = 0; side < 2; side++) {
        if (c->link[side] == NONE)
            continue;
        LinkSide own = {c, torsion, side};
        SideImpulse stored = {side_impulse(own), torsion ? torsion->next[side] : c->next[side], 0};
        make_scratch(p).side_impulses[2 * index + side] = stored;
    }
}

/* Makes the impulses of all sides ready again, after a barrier. */
STX_INLINE void store_all_side_impulses(const Pack *p) {
    TEAM_FOR(index, *p->constraint_count) {
        store_side_impulses(p, index, constraint_at(p, index));
    }
    team_sync();
}

/* Prepares for the first update, after a barrier. */
STX_INLINE void start_side_impulses(const Pack *p) {
    store_all_side_impulses(p);
}

STX_INLINE vec6 take_ready_impulse(const Pack *p, int link) {
    vec6 sum = p->bias[link];
    const SideImpulse *sides = make_scratch(p).side_impulses;
    for (int entry = p->first_side[link]; entry != NONE;) {
        SideImpulse side = sides[entry];
        sum = add6(sum, side.wrench);
        entry = side.next;
    }
    return sum;
}
#elif defined STX_LARGE
/* Returns the sum to which a thread adds a side, given the thread's first constraint. It is `spare`
 * if there is no link, or if the link's first side is an earlier thread's. */
STX_INLINE PaddedWrench *partial_sum(const Pack *p, int link, int own_first, PaddedWrench *spare) {
    if (link == NONE)
        return spare;
    int first = p->first_side[link] >> 1;
    return first >= own_first ? &p->large.link_impulses[link] : spare;
}

STX_INLINE void restart_sum(const Pack *p, int link) {
    p->large.link_impulses[link] = (PaddedWrench){.words = {0}};
    p->large.link_impulses[link].wrench = p->bias[link];
}

STX_INLINE void restart_sums(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        restart_sum(p, link);
    }
    team_sync();
}

STX_INLINE void store_all_side_impulses(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        if (has_converged(p, link))
            continue;
        Range summed = {side_places(p, link).first, p->large.unsummed_place[link]};
        p->large.link_impulses[link].wrench = add_side_impulses(p, p->bias[link], summed);
    }
    team_sync();
}

STX_INLINE void start_side_impulses(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        Range places = side_places(p, link), left = {places.end, places.end};
        if (places.first != places.end) {
            int end = team_range_end(p->first_side[link] >> 1, *p->constraint_count);
            while (entry_at(p, left.first - 1) >> 1 >= end)
                left.first--;
        }
        p->large.unsummed_place[link] = left.first + starts_with_torsion(p, left);
        restart_sum(p, link);
    }
    team_sync();
}

STX_INLINE vec6 take_ready_impulse(const Pack *p, int link) {
    Range left = {p->large.unsummed_place[link], side_places(p, link).end};
    vec6 sum = add_side_impulses(p, p->large.link_impulses[link].wrench, left);
    restart_sum(p, link);
    return sum;
}
#else
STX_INLINE void store_all_side_impulses(const Pack *p) {
    (void)p;
}

STX_INLINE void start_side_impulses(const Pack *p) {
    (void)p;
}
#endif

/* Returns a link's sum. If the sides' impulses `are_ready`, it may be asked for only once. */
STX_INLINE vec6 link_impulse(const Pack *p, int link, bool are_ready) {
#if defined __CUDACC__ || defined STX_LARGE
    if (are_ready)
        return take_ready_impulse(p, link);
#endif
    (void)are_ready;
    return add_side_impulses(p, p->bias[link], penalized_sides(p, link));
}
