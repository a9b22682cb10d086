/* Orders a large world's body constraints: the equalities first, and then the contacts by their
 * first geom. A contact arrives with its index among that geom's contacts in `group`, which then
 * becomes its position in the whole order. */
#pragma once

#include <string.h>

#include "kernels/constraints/body_constraints.h"
#include "kernels/data/prefetch.h"
#include "kernels/parallel/lists.h"

/* Gives each constraint its position, and returns whether any is out of place. */
STX_INLINE bool assign_positions(const Pack *p) {
    bool is_out_of_place = false;
    team_scan(p->large.reduce_buffer, p->large.first_owned_contact, p->plan->count.geoms);
    TEAM_FOR(index, *p->constraint_count) {
        BodyConstraint *c = constraint_at(p, index);
        if (c->pair[0] >= 0)
            c->group += p->plan->count.body_equalities + p->large.first_owned_contact[c->pair[0]];
        constraint_at(p, c->group)->sorted = index;
        is_out_of_place |= c->group != index;
    }
    return team_max(p->reduce_buffer, is_out_of_place ? ONE : ZERO) > 0;
}

/* The solver's fields at the start of a BodyConstraint are still unused. They serve as the buffer
 * through which the fields from collision are permuted, one piece at a time. */
enum {
    BUFFER_BYTES = offsetof(BodyConstraint, data), /* the solver's fields */
    PAYLOAD_BYTES = offsetof(BodyConstraint, next) - BUFFER_BYTES,
    PAYLOAD_PIECES = (PAYLOAD_BYTES + BUFFER_BYTES - 1) / BUFFER_BYTES
};

STX_INLINE size_t piece_bytes(int piece) {
    return (size_t)(piece + 1 < PAYLOAD_PIECES ? BUFFER_BYTES
                                               : PAYLOAD_BYTES - piece * BUFFER_BYTES);
}

STX_INLINE char *piece_of(BodyConstraint *c, int piece) {
    return (char *)c + (ptrdiff_t)(1 + piece) * BUFFER_BYTES;
}

/* Moves each constraint to the slot of its position. A thread's constraints then lie beside its
 * links, so the solver's passes stay in that thread's cache. */
STX_STAGE void move_into_order(const Pack *p) {
    UNROLLED
    for (int piece = 0; piece <= PAYLOAD_PIECES; piece++) {
        TEAM_FOR(position, *p->constraint_count) {
            BodyConstraint *c = constraint_at(p, position);
            if (piece > 0)
                memcpy(piece_of(c, piece - 1), c, piece_bytes(piece - 1));
            if (piece < PAYLOAD_PIECES)
                memcpy(c, piece_of(constraint_at(p, c->sorted), piece), piece_bytes(piece));
            else
                c->sorted = position;
        }
        team_sync();
    }
}

/* Gives each link the list of its sides. The constraints must be in order. */
STX_STAGE void list_sides(const Pack *p) {
    STX_ASSERT(*p->constraint_count == 0 || constraint_at(p, 0)->sorted == 0);
    Lists sides = {p->contacts->next, NULL, sizeof(BodyConstraint) / sizeof(int), 1};
    int count = *p->constraint_count;
    TEAM_FOR(link, p->plan->count.links) {
        p->first_side[link] = NONE;
    }
    team_sync();
    Range own = team_range(0, count);
    FOR_RANGE_REVERSED(index, own) { /* Reversal leaves most lists sorted. */
        const BodyConstraint *c = constraint_at(p, index);
        for (int side = 0; side < 2 && c->link[side] != NONE; side++)
            push_entry(sides, &p->first_side[c->link[side]], 2 * index + side);
    }
    team_sync();
    TEAM_FOR(link, p->plan->count.links) {
        sort_list(sides, &p->first_side[link]);
    }
    flatten_side_lists(p);
    team_sync();
}

STX_INLINE void order_constraints(const Pack *p) {
    if (assign_positions(p))
        move_into_order(p);
}
