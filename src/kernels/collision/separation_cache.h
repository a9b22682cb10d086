/* Caches the separating axis of each convex pair that GJK found apart, for the later steps of a
 * call. Most such pairs stay apart, and the axis proves that with no support query.
 *
 * The axis n is fixed in the first shape, so that shape's extent along it stays the same. The
 * second shape's extent grows by at most that of its bounding box along the change of n in its
 * frame:
 *
 *     separation >= n.(center_a - center_b) - extents - size_b.|n_b - cached n_b|
 *
 * The cache only skips pairs that would give no contact. It therefore changes no bits, and is no
 * part of a state. */
#pragma once

#include "kernels/geometry/manifold.h"
#include "kernels/model/plan.h"

typedef struct Separation {
    vec3 in_a, in_b; /* the axis in the frame of each shape */
    real extents;    /* the sum of the shapes' extents along it, towards each other */
} Separation;

/* The cache has room for this many pairs. */
enum { CACHED_PAIRS = 128 };

/* The entries form a list in the order of their pairs, which is that in which a step visits them.
 * Entry 0 is its head. */
typedef struct SeparationCache {
    Separation entry[CACHED_PAIRS];
    int pair[CACHED_PAIRS], next[CACHED_PAIRS];
    int count, last; /* `last` is the entry that was visited last */
} SeparationCache;

STX_INLINE void clear_separations(SeparationCache *cache) {
    cache->count = 1;
    cache->next[0] = NONE;
}

/* Starts a visit of the pairs. A full cache starts afresh, since most of it is then stale. */
STX_INLINE void rewind_separations(SeparationCache *cache) {
    if (cache->count == CACHED_PAIRS)
        clear_separations(cache);
    cache->last = 0;
}

/* Returns a pair's entry, or NULL. */
STX_INLINE Separation *find_separation(SeparationCache *cache, int pair) {
    for (int next = cache->next[cache->last]; next != NONE && cache->pair[next] <= pair;
         next = cache->next[next])
        cache->last = next;
    return cache->last && cache->pair[cache->last] == pair ? &cache->entry[cache->last] : NULL;
}

/* Adds an entry that proves nothing, for the pair that was just not found. Returns NULL if there is
 * no room. */
STX_INLINE Separation *add_separation(SeparationCache *cache, int pair) {
    if (cache->count == CACHED_PAIRS)
        return NULL;
    int added = cache->count++;
    Separation nothing = {zero3(), zero3(), splat(UNBOUNDED)};
    cache->entry[added] = nothing;
    cache->pair[added] = pair;
    cache->next[added] = cache->next[cache->last];
    cache->next[cache->last] = added;
    return &cache->entry[added];
}

STX_INLINE Shape box_of_geom(const Plan *plan, int geom, const Shape *shape) {
    real rounding = ZERO;
    return core_box(shape, plan->geoms[geom].type, &rounding);
}

STX_INLINE Separation make_separation(const Plan *plan, const Pair *pair, const Shape *a,
                                      const Shape *b, SeparatingAxis axis) {
    vec3 apart = sub(a->center, b->center);
    Separation found = {unrotate(box_of_geom(plan, pair->geom, a).axes, axis.direction),
                        unrotate(box_of_geom(plan, pair->other.geom, b).axes, axis.direction),
                        dot(apart, axis.direction) - axis.separation};
    found.extents += K(64 * EPSILON) * max_abs3(apart); /* This covers the rounding of the test. */
    return found;
}

/* Returns the lanes in which the shapes are still farther apart than `max_distance`. */
STX_INLINE mask stays_apart(const Plan *plan, const Pair *pair, const Shape *a, const Shape *b,
                            const Separation *cached, real max_distance) {
    Shape second = box_of_geom(plan, pair->other.geom, b);
    vec3 axis = rotate(box_of_geom(plan, pair->geom, a).axes, cached->in_a);
    real growth = dot(abs3(sub(unrotate(second.axes, axis), cached->in_b)), second.size);
    return less(max_distance + cached->extents + growth, dot(sub(a->center, b->center), axis));
}
