/* Orders a large world's body constraints: the equalities first, and then the contacts by their
 * first geom. A contact arrives with its index among that geom's contacts in `group`, which then
 * becomes its position in the whole order. */
#pragma once

#include "kernels/constraints/body_constraints.h"
#include "kernels/constraints/side_lists_large.h"

/* Gives each constraint its position, and returns whether any is out of place. Unused slots leave
 * the count. */
STX_INLINE bool assign_positions(const Pack *p) {
    bool is_out_of_place = false;
    int unused = 0;
    team_scan(p->large.reduce_buffer, p->large.first_owned_contact, p->plan->count.geoms);
    TEAM_FOR(index, *p->constraint_count) {
        BodyConstraint *c = constraint_at(p, index);
        if (!IS_GPU && c->kind == CONTACT_FRICTIONLESS && !c->lanes) {
            unused++;
            continue;
        }
        if (c->pair[0] >= 0)
            c->group += p->plan->count.body_equalities + p->large.first_owned_contact[c->pair[0]];
        constraint_at(p, c->group)->sorted = index;
        is_out_of_place |= c->group != index;
    }
    is_out_of_place = team_max(p->reduce_buffer, is_out_of_place ? ONE : ZERO) > 0;
    if (!IS_GPU) {
        atomic_add(p->constraint_count, -unused);
        team_sync();
    }
    return is_out_of_place;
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

/* Copies the payload's piece number `from` to the piece `to`, where number -1 is the buffer. A
 * GPU's memcpy() would move single bytes. */
STX_INLINE void copy_piece(BodyConstraint *target, int to, const BodyConstraint *source, int from) {
    typedef uint32_t __attribute__((may_alias)) Word;
    enum { BUFFER_WORDS = BUFFER_BYTES / sizeof(Word) };
    int count = (int)(piece_bytes(to < 0 ? from : to) / sizeof(Word));
    Word words[BUFFER_WORDS];
    UNROLLED
    for (int k = 0; k < count; k++)
        words[k] = ((const Word *)source)[(1 + from) * BUFFER_WORDS + k];
    UNROLLED
    for (int k = 0; k < count; k++)
        ((Word *)target)[(1 + to) * BUFFER_WORDS + k] = words[k];
}

/* Moves each constraint to the slot of its position. A thread's constraints then lie beside its
 * links, so the solver's passes stay in that thread's cache. */
STX_STAGE void move_into_order(const Pack *p) {
    UNROLLED
    for (int piece = 0; piece <= PAYLOAD_PIECES; piece++) {
        TEAM_FOR(position, *p->constraint_count) {
            BodyConstraint *c = constraint_at(p, position);
            if (piece > 0)
                copy_piece(c, piece - 1, c, -1);
            if (piece < PAYLOAD_PIECES)
                copy_piece(c, -1, constraint_at(p, c->sorted), piece);
            else
                c->sorted = position;
        }
        team_sync();
    }
}

STX_INLINE void order_constraints(const Pack *p) {
    if (assign_positions(p))
        move_into_order(p);
}
