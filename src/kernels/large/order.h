/* The order of a large world's contacts: bonds, and then by owner. Each comes with its place among
 * its owner's as its `group`, which becomes its rank. */
#pragma once

#include "kernels/constraints/contacts.h"
#include "kernels/large/lists.h"

FN Lists side_lists(const Pack *p) {
    Lists lists = {p->contacts->next, &p->contacts->group, sizeof(Contact) / sizeof(int), 1};
    return lists;
}

/* Orders the contacts, and gives each link the list of its sides in that order. */
STAGE void link_contacts(const Pack *p) {
    int count = *p->contact_count;
    TEAM_FOR(link, p->plan->count.links) {
        p->first_side[link] = NONE;
    }
    team_scan(p->large.votes, p->large.first_rank, p->plan->count.geoms);
    TEAM_FOR(turn, count) {
        int index = count - 1 - turn; /* which leaves a lone thread's lists in order */
        Contact *c = contact_at(p, index);
        if (c->pair[0] >= 0)
            c->group += p->plan->count.bonds + p->large.first_rank[c->pair[0]];
        contact_at(p, c->group)->sorted = index;
        for (int side = 0; side < 2 && c->link[side] != NONE; side++)
            push_entry(side_lists(p), &p->first_side[c->link[side]], 2 * index + side);
    }
    team_sync();
    TEAM_FOR(link, p->plan->count.links) {
        sort_list(side_lists(p), &p->first_side[link]);
    }
    team_sync();
}

FN Stretch own_stretch(const Pack *p) {
    Stretch own = {team_stretch(0, *p->contact_count), 0, TEAM_RANK == TEAM_SIZE - 1};
    FOR_RANGE(rank, own.ranks) {
        own.touches_before += sorted_contact(p, rank)->kind <= CONTACT_ROUGH;
    }
    own.touches_before = team_sum_before(p->large.votes, own.touches_before);
    return own;
}
