/* The contact cache carries each contact's impulse to the next step as a warm start, together with
 * the progress of an impact. */
#pragma once

#include "kernels/constraints/mobility.h"
#include "kernels/constraints/restitution.h"

/* A contact that is new, or was ignored as immobile, has this in place of an impact's word. */
#define NEVER_OPEN (-1)

STX_INLINE bool is_key(const int32_t *words, ContactKey key) {
    return words[0] == key.pair && words[1] == key.other && words[2] == key.feature;
}

/* Returns the index of a key among a world's cached keys, which are sorted by pair, or NONE. A CPU
 * visits the keys in order, so it tries the `likely` index first. */
STX_INLINE int find_key(const int32_t *keys, int count, ContactKey key, int likely) {
    if (!IS_GPU && likely < count && is_key(keys + (ptrdiff_t)KEY_WORDS * likely, key))
        return likely;
    int low = 0;
    for (int high = count; low < high;) {
        int middle = (low + high) >> 1;
        if (keys[(ptrdiff_t)KEY_WORDS * middle] < key.pair)
            low = middle + 1;
        else
            high = middle;
    }
    for (keys += (ptrdiff_t)KEY_WORDS * low; low < count && keys[0] == key.pair;
         low++, keys += KEY_WORDS)
        if (is_key(keys, key))
            return low;
    return NONE;
}

/* Sets each impulse to its warm start, and adds the position bias to e.
 * A rigid contact's recovery from an overlap is left to recovery.h, or to the position solve. */
STX_STAGE void load_contact_cache(const Pack *p) {
    int likely[LANES] = {0};
    TEAM_FOR(index, *p->constraint_count) {
        BodyConstraint *c = constraint_at(p, index);
        real cached[CACHE_WORDS] = {ZERO, ZERO, ZERO, splat(NEVER_OPEN)};
        FOR_LANES(lane, c->lanes) {
            ContactKey key = {c->pair[lane], c->other[lane], c->feature[lane]};
            int place = find_key(WORLD_ROW(p, int32_t, contact_key, lane),
                                 *WORLD_ROW(p, int32_t, cached_contacts, lane), key, likely[lane]);
            if (place == NONE)
                continue;
            likely[lane] = place + 1;
            const scalar *stored = WORLD_ROW(p, scalar, contact_cache, lane);
            UNROLLED
            for (int word = 0; word < CACHE_WORDS; word++)
                LANE(cached[word], lane) = stored[CACHE_WORDS * place + word];
        }
        c->impulse = load3(cached);
        if (p->plan->has_restitution && is_contact(c->kind)) {
            load_impact(c, cached[3]);
            if (!p->job->options.post_stabilizes) /* A bounce takes the place of recovery. */
                c->data.position_bias =
                    sel(less(ZERO, c->data.impact_speed) & at_most(c->data.compliance, ZERO),
                        rmax(c->data.position_bias, ZERO), c->data.position_bias);
        }
        c->data.offset = add_scaled(c->data.offset, row_normal(c), applied_bias(&c->data));
        if (is_contact(c->kind) && !acts_on_node(p, c)) {
            mask was_open = less(ZERO, rabs(cached[3] - K(NEVER_OPEN)));
            c->data.impact_speed =
                sel(ignore_if_immobile(p, c, was_open), splat(NEVER_OPEN), c->data.impact_speed);
        }
    }
    team_sync();
}

/* Writes each healthy world's constraints to its cache in order, and its contact count to
 * `ncon`. */
STX_STAGE void store_contact_cache(const Pack *p, mask healthy) {
    ThreadRange own = own_constraints(p);
    int count[LANES], contacts[LANES];
    for (int lane = 0; lane < LANES; lane++)
        count[lane] = own.positions.first, contacts[lane] = own.contacts_before;
    FOR_RANGE(position, own.positions) {
        const BodyConstraint *c = sorted_constraint(p, position);
        real cached[CACHE_WORDS];
        vec3 impulse = c->impulse;
        cached[3] = rmin(c->data.impact_speed, ZERO);
        if (p->plan->has_restitution)
            cached[3] = sel(less(ZERO, c->data.impact_speed), store_impact(c, &impulse), cached[3]);
        store3(cached, add(impulse, zero3()));
        FOR_LANES(lane, c->lanes & lanes_of(healthy)) {
            ptrdiff_t place = count[lane]++;
            contacts[lane] += is_contact(c->kind);
            int32_t *key = WORLD_ROW(p, int32_t, contact_key, lane) + KEY_WORDS * place;
            scalar *stored = WORLD_ROW(p, scalar, contact_cache, lane) + CACHE_WORDS * place;
            key[0] = c->pair[lane];
            key[1] = c->other[lane];
            key[2] = c->feature[lane];
            UNROLLED
            for (int word = 0; word < CACHE_WORDS; word++)
                stored[word] = LANE(cached[word], lane);
        }
    }
    FOR_LANES(lane, own.is_last ? lanes_of(healthy) : 0) {
        *WORLD_ROW(p, int32_t, cached_contacts, lane) = count[lane];
        *WORLD_ROW(p, int32_t, ncon, lane) = contacts[lane];
    }
}
