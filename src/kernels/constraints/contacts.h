/* A pack's list of contacts.
 *
 * A world's contacts are in the order of their pairs, and within a pair in the collider's. The
 * k-th contact of a group shares its slot with the k-th of that group in every other lane, so a
 * slot's links are the same in all of them. */
#pragma once

#include "kernels/collision/manifold.h"
#include "kernels/pack.h"
#include "kernels/tuning.h"

/* Takes the contacts of one group. */
typedef struct ContactSink {
    int group;
    int slots, last_slot;
    int filled[LANES];
} ContactSink;

FN ContactSink open_sink(int group) {
    ContactSink sink = {group, 0, 0, {0}};
    return sink;
}

FN void open_contact(const Pack *p, Contact *c, int group) {
    UNROLLED
    for (int word = 0; word < WORDS(ContactData); word++)
        ((real *)&c->data)[word] = ZERO;
    c->lanes = 0;
    c->group = group;
    c->frictional = p->plan->groups[group].frictional;
    c->link[0] = p->plan->groups[group].link[0];
    c->link[1] = p->plan->groups[group].link[1];
}

/* A lane's next slot, or NULL beyond the capacity. Only a vector ever goes back to an earlier slot,
 * and its team is one member, so those are adjacent. */
FN Contact *next_slot(const Pack *p, ContactSink *sink, int lane) {
    int ordinal = sink->filled[lane]++;
    if (ordinal == sink->slots) {
        sink->slots++;
        sink->last_slot = team_take_next(p->contact_count);
        if (sink->last_slot < p->job->capacity)
            open_contact(p, contact_at(p, sink->last_slot), sink->group);
    }
    int slot = sink->last_slot - (sink->slots - 1 - ordinal);
    return slot < p->job->capacity ? contact_at(p, slot) : NULL;
}

/* The speed at which a constraint may close: all of a gap within the step, which makes it
 * speculative, or a gentle retreat from overlap. */
FN real gap_term(const Pack *p, real gap, real recovery_rate, real recovery_speed) {
    return sel(less(gap, ZERO), rmax(gap * recovery_rate, -recovery_speed),
               gap * (1 / p->timestep));
}

FN vec3 relative_velocity(const Pack *p, const int link[2], const vec3 point[2]) {
    vec3 velocity = velocity_at(p->velocity[link[0]], point[0]);
    return link[1] == NONE ? velocity : sub(velocity, velocity_at(p->velocity[link[1]], point[1]));
}

/* Keeps a touch in the lanes where the present velocity would bring it within the skin. */
FN void add_contact(const Pack *p, ContactSink *sink, int pair, vec3 shift, const Touch *touch,
                    real feature, mask found) {
    const PairGroup *group = &p->plan->groups[sink->group];
    ContactData data;
    data.point[0] = touch->point;
    data.point[1] = group->link[1] == NONE ? zero3() : sub(touch->point, shift);
    data.normal = p->plan->pairs[pair].swapped ? neg(touch->normal) : touch->normal;
    vec3 velocity = relative_velocity(p, group->link, data.point);
    real parting = dot(velocity, data.normal);
    real gap = touch->gap - PARAM(p, PairParams, pair, margin);
    found &= less(mad(splat(p->timestep), rmin(parting, ZERO), gap), splat(K(CONTACT_SKIN)));
    if (!any_lane(found))
        return;

    data.offset = group->frictional ? velocity : v3(parting, ZERO, ZERO);
    data.gap_term = gap_term(p, gap, PARAM(p, PairParams, pair, recovery_rate),
                             PARAM(p, PairParams, pair, recovery_speed));
    data.friction = PARAM(p, PairParams, pair, friction);
    data.compliance = PARAM(p, PairParams, pair, compliance);
    data.rebound = sel(less(parting, splat(K(-BOUNCE_SPEED))),
                       -parting * PARAM(p, PairParams, pair, restitution), ZERO);
    FOR_LANES(lane, lanes_of(found)) {
        Contact *c = next_slot(p, sink, lane);
        if (!c)
            continue;
        UNROLLED
        for (int word = 0; word < WORDS(ContactData); word++)
            LANE(((real *)&c->data)[word], lane) = LANE(((const real *)&data)[word], lane);
        c->pair[lane] = pair;
        c->feature[lane] = (int32_t)LANE(feature, lane);
        c->lanes |= 1U << lane;
    }
}

/* Members of a team take slots in any order, but one member fills a whole group. */
FN int contact_rank(const Pack *p, int index) {
    if (TEAM_SIZE == 1)
        return index;
    int group = contact_at(p, index)->group, rank = 0;
    ROLLED
    for (int other = 0; other < *p->contact_count; other++)
        rank += contact_at(p, other)->group < group + (other < index);
    return rank;
}

FN Contact *sorted_contact(const Pack *p, int rank) {
    return contact_at(p, contact_at(p, rank)->sorted);
}

/* Orders the contacts, and gives each link the list of its sides in that order. */
STAGE void link_contacts(const Pack *p) {
    TEAM_FOR(index, *p->contact_count) {
        contact_at(p, contact_rank(p, index))->sorted = index;
    }
    TEAM_FOR(link, p->plan->count.links) {
        p->first_side[link] = NONE;
    }
    team_sync();
    for (int rank = TEAM_LEADER ? *p->contact_count - 1 : NONE; rank >= 0; rank--) {
        int index = contact_at(p, rank)->sorted;
        Contact *c = contact_at(p, index);
        for (int side = 0; side < 2 && c->link[side] != NONE; side++) {
            c->next[side] = p->first_side[c->link[side]];
            p->first_side[c->link[side]] = 2 * index + side;
        }
    }
    team_sync();
}

/* The normal, in the coordinates of the contact's own rows. */
FN vec3 row_normal(const Contact *c) {
    return c->frictional ? c->data.normal : unit3(0);
}

FN real contact_invweight(const Pack *p, const Contact *c) {
    real weight = PARAM(p, LinkParams, c->link[0], invweight);
    return c->link[1] == NONE ? weight : weight + PARAM(p, LinkParams, c->link[1], invweight);
}

/* The strict projection, which gives Coulomb's law: clamp the normal part, then the tangent part to
 * the disc that it allows. Compliance enters as a `gain` below 1 on the normal part. */
FN vec3 project_cone(vec3 x, vec3 normal, real friction, real gain) {
    real along = dot(x, normal), load = rmax(along * gain, ZERO);
    vec3 tangent = add_scaled(x, normal, -along);
    real shrink = rmin(friction * load / root(add_dot(splat(K(1e-36)), tangent, tangent)), ONE);
    return add_scaled(mul(normal, load), tangent, shrink);
}
