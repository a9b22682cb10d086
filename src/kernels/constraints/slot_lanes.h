/* Converts between the worlds of a pack and the lanes of a slot. They are the same, except in a
 * slot that solvers/admm/merged_slots.h has made from several others, which are its parts:
 *
 *     worlds[lane]          is the world whose constraint that lane holds
 *     places[part][world]   is the lane that holds the world's constraint of that part, or NONE
 *
 * A sum over the parts in order has the bits of a sum over the slots that they came from. */
#pragma once

#include "kernels/data/pack.h"

#if MERGES_SLOTS
#define FOR_PARTS(part, c) for (int part = 0; !part || part < (c)->parts; part++)

STX_INLINE void keep_lanes_as_worlds(BodyConstraint *c) {
    c->places = NULL;
    c->parts = 1;
}

STX_INLINE bool is_merged(const BodyConstraint *c) {
    return c->places != NULL;
}

/* Returns, in each lane of a slot, the number of that lane's world. */
STX_INLINE real to_slot(const BodyConstraint *c, real by_world) {
    return is_merged(c) ? permute(by_world, c->worlds) : by_world;
}

/* Returns each world's number in one part of a slot, or zero if it has no constraint there. */
STX_INLINE real to_worlds(const BodyConstraint *c, int part, real by_lane) {
    return is_merged(c) ? permute_or_zero(by_lane, c->places[part]) : by_lane;
}
#else
#define FOR_PARTS(part, c) for (int part = 0; part < 1; part++)

STX_INLINE void keep_lanes_as_worlds(const BodyConstraint *c) {
    (void)c;
}

STX_INLINE bool is_merged(const BodyConstraint *c) {
    (void)c;
    return false;
}

STX_INLINE real to_slot(const BodyConstraint *c, real by_world) {
    (void)c;
    return by_world;
}

STX_INLINE real to_worlds(const BodyConstraint *c, int part, real by_lane) {
    (void)c, (void)part;
    return by_lane;
}
#endif

STX_INLINE vec3 to_slot3(const BodyConstraint *c, vec3 a) {
    return v3(to_slot(c, a.x), to_slot(c, a.y), to_slot(c, a.z));
}

STX_INLINE vec3 to_worlds3(const BodyConstraint *c, int part, vec3 a) {
    return v3(to_worlds(c, part, a.x), to_worlds(c, part, a.y), to_worlds(c, part, a.z));
}

/* Adds the wrenches of a slot's constraints to the sums of their worlds. */
STX_INLINE vec6 add_to_worlds6(vec6 sum, const BodyConstraint *c, vec6 wrench) {
    if (!is_merged(c))
        return add6(sum, wrench);
    FOR_PARTS(part, c) {
        sum = add6(sum, v6(to_worlds3(c, part, wrench.w), to_worlds3(c, part, wrench.v)));
    }
    return sum;
}

/* Returns the lanes of a slot that hold a constraint of one of the `worlds`. */
STX_INLINE mask lanes_in_slot(const BodyConstraint *c, mask worlds) {
    if (is_merged(c))
        worlds = less(ZERO, to_slot(c, sel(worlds, ONE, ZERO)));
    return LANES == 1 ? worlds : lanes_mask(c->lanes) & worlds;
}
