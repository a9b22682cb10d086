/* Puts the body constraints in an order that does not depend on the team, and lists those of each
 * link. A packed world orders them by pair group, and within a group as they were found. */
#pragma once

#ifdef STX_LARGE
#include "kernels/constraints/order_large.h"
#else
#include "kernels/constraints/body_constraints.h"

/* Equalities have negative pairs, and come first. Pairs are numbered in the order of their groups.
 */
STX_INLINE int order_key(const Pack *p, int index) {
    const BodyConstraint *c = constraint_at(p, index);
    return c->pair[0] < 0 ? c->group - p->plan->count.body_equalities : c->pair[0];
}

/* Returns a constraint's position in the order. Threads take slots in any order, but one thread
 * fills all those of a pair. */
STX_INLINE int position_in_order(const Pack *p, int index) {
    if (TEAM_SIZE == 1)
        return index;
    Range all = {0, *p->constraint_count};
    int key = order_key(p, index), position = 0;
    FOR_TERMS(other, all) {
        position += order_key(p, other) < key + (other < index);
    }
    return position;
}

/* Fills each slot's `sorted`. A barrier must follow before the order is read. */
STX_INLINE void order_constraints(const Pack *p) {
    TEAM_FOR(index, *p->constraint_count) {
        constraint_at(p, position_in_order(p, index))->sorted = index;
    }
}

/* Gives each link the list of its sides, in the order of their constraints. */
STX_STAGE void list_sides(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        p->first_side[link] = NONE;
    }
    team_sync();
    for (int position = TEAM_LEADER ? *p->constraint_count - 1 : NONE; position >= 0; position--) {
        int index = constraint_at(p, position)->sorted;
        BodyConstraint *c = constraint_at(p, index);
        for (int side = 0; side < 2 && c->link[side] != NONE; side++) {
            c->next[side] = p->first_side[c->link[side]];
            p->first_side[c->link[side]] = 2 * index + side;
        }
    }
    team_sync();
}

#endif

/* Returns this thread's share of the ordered constraints. All threads must call it. */
STX_INLINE ThreadRange own_constraints(const Pack *p) {
    ThreadRange own = {team_range(0, *p->constraint_count), 0, TEAM_RANK == TEAM_SIZE - 1};
    if (TEAM_SIZE > 1) {
        FOR_RANGE(position, own.positions) {
            own.contacts_before += is_contact(sorted_constraint(p, position)->kind);
        }
    }
    own.contacts_before = team_sum_before(scan_buffer(p), own.contacts_before);
    return own;
}
