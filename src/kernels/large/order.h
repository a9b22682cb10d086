/* The order of a large world's contacts: bonds, and then by owner. Each comes with its place among
 * its owner's as its `group`, which becomes its rank. */
#pragma once

#include <string.h>

#include "kernels/constraints/contacts.h"
#include "kernels/large/foresight.h"
#include "kernels/large/lists.h"

/* Returns whether some contact is in another's slot. */
FN bool rank_contacts(const Pack *p) {
    bool strays = false;
    team_scan(p->large.votes, p->large.first_rank, p->plan->count.geoms);
    TEAM_FOR(index, *p->contact_count) {
        Contact *c = contact_at(p, index);
        if (c->pair[0] >= 0)
            c->group += p->plan->count.bonds + p->large.first_rank[c->pair[0]];
        contact_at(p, c->group)->sorted = index;
        strays |= c->group != index;
    }
    return team_max(p->votes, strays ? ONE : ZERO) > 0;
}

/* The solver's part of a contact is still free, and carries the rest over piece by piece. */
enum {
    CARRIER_BYTES = offsetof(Contact, data),
    FOUND_BYTES = offsetof(Contact, next) - CARRIER_BYTES,
    PIECES = (FOUND_BYTES + CARRIER_BYTES - 1) / CARRIER_BYTES
};

FN size_t piece_bytes(int piece) {
    return (size_t)(piece + 1 < PIECES ? CARRIER_BYTES : FOUND_BYTES - piece * CARRIER_BYTES);
}

FN char *piece_of(Contact *c, int piece) {
    return (char *)c + (ptrdiff_t)(1 + piece) * CARRIER_BYTES;
}

/* In order, each thread's contacts lie beside its links, and a solver's passes stay in its cache.
 */
STAGE void move_into_order(const Pack *p) {
    UNROLLED
    for (int piece = 0; piece <= PIECES; piece++) {
        TEAM_FOR(rank, *p->contact_count) {
            Contact *c = contact_at(p, rank);
            if (piece > 0)
                memcpy(piece_of(c, piece - 1), c, piece_bytes(piece - 1));
            if (piece < PIECES)
                memcpy(c, piece_of(contact_at(p, c->sorted), piece), piece_bytes(piece));
            else
                c->sorted = rank;
        }
        team_sync();
    }
}

/* Gives each link the list of its sides, once the contacts are in order. */
STAGE void list_sides(const Pack *p) {
    Lists sides = {p->contacts->next, NULL, sizeof(Contact) / sizeof(int), 1};
    int count = *p->contact_count;
    TEAM_FOR(link, p->plan->count.links) {
        p->first_side[link] = NONE;
    }
    team_sync();
    Range own = team_stretch(0, count);
    FOR_RANGE_REVERSED(index, own) { /* which leaves most lists in order */
        const Contact *c = contact_at(p, index);
        for (int side = 0; side < 2 && c->link[side] != NONE; side++)
            push_entry(sides, &p->first_side[c->link[side]], 2 * index + side);
    }
    team_sync();
    TEAM_FOR(link, p->plan->count.links) {
        sort_list(sides, &p->first_side[link]);
    }
    line_up_sides(p);
    team_sync();
}

FN void order_contacts(const Pack *p) {
    if (rank_contacts(p))
        move_into_order(p);
}

FN void link_contacts(const Pack *p) {
    order_contacts(p);
    list_sides(p);
}

FN Stretch own_stretch(const Pack *p) {
    Stretch own = {team_stretch(0, *p->contact_count), 0, TEAM_RANK == TEAM_SIZE - 1};
    FOR_RANGE(rank, own.ranks) {
        own.touches_before += contact_at(p, rank)->kind <= CONTACT_ROUGH;
    }
    own.touches_before = team_sum_before(p->large.votes, own.touches_before);
    return own;
}
