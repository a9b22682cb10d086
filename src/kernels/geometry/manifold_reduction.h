/* Collects a pair's touches, and keeps those that span them best. */
#pragma once

#include "kernels/geometry/manifold.h"

enum { MAX_CANDIDATES = 24 };

/* Gaps that differ by less than this share of the scale count as equal, between hollow shapes. */
#define SEPARATION_SLOP 1e-4

typedef struct ContactCandidates {
    ManifoldPoint *contact;
    int *feature_id;
    real *spread, *cost; /* while they are thinned */
    int count, room;
    real max_distance;
    real scale;   /* the size of the smaller solid */
    real spacing; /* of those that the last thinning kept */
    bool is_sdf;  /* no gap then counts for as much as an opposite normal */
} ContactCandidates;

/* Declares some, with their memory. */
#define DECLARE_CANDIDATES(t, room, max_distance, scale)                                           \
    ManifoldPoint t##_touch[room];                                                                 \
    int t##_name[room];                                                                            \
    real t##_spread[room], t##_cost[room];                                                         \
    ContactCandidates t = {t##_touch, t##_name,     t##_spread, t##_cost, 0,                       \
                           room,      max_distance, scale,      0,        false}

STX_INLINE void swap_candidates(ContactCandidates *t, int a, int b) {
    ManifoldPoint contact = t->contact[a];
    int feature_id = t->feature_id[a];
    t->contact[a] = t->contact[b];
    t->feature_id[a] = t->feature_id[b];
    t->contact[b] = contact;
    t->feature_id[b] = feature_id;
}

STX_INLINE real min_separation_of(const ContactCandidates *t) {
    real deepest = UNBOUNDED;
    for (int k = 0; k < t->count; k++)
        deepest = rmin(deepest, t->contact[k].separation);
    return deepest;
}

/* In place and in normal. */
STX_INLINE real candidate_distance(const ContactCandidates *t, const ManifoldPoint *a,
                                   const ManifoldPoint *b) {
    return mad(t->scale, norm(sub(a->normal, b->normal)), norm(sub(a->point, b->point)));
}

/* The distance that a touch's gap costs it. Between hollow shapes many are as good as each other,
 * and rounding would choose new ones at every step. So small gaps are free, and names decide. */
STX_INLINE real candidate_cost(const ContactCandidates *t, int k, real deepest) {
    if (!t->is_sdf)
        return 8 * t->contact[k].separation;
    real extra = rmax(t->contact[k].separation - deepest - K(SEPARATION_SLOP) * t->scale, 0);
    real lot = (scalar)((unsigned)t->feature_id[k] * 2654435761U >> 20) / 4096;
    return t->scale * mad(lot, K(0.1), K(0.5) * extra / mad(K(2e-3), t->scale, extra));
}

/* Starts from the deepest, and then takes the one that is farthest from those taken. Depth counts
 * for more than distance, and repeats are dropped. */
STX_NOINLINE void reduce_manifold(ContactCandidates *t, int most) {
    real *spread = t->spread, *cost = t->cost, deepest = min_separation_of(t);
    for (int k = 0; k < t->count; k++) {
        spread[k] = 4 * t->scale;
        cost[k] = candidate_cost(t, k, deepest);
    }
    int taken = 0;
    for (; taken < most; taken++) {
        int best = NONE;
        for (int k = taken; k < t->count; k++)
            if (spread[k] > K(5e-3) * t->scale &&
                (best == NONE || spread[k] - cost[k] > spread[best] - cost[best]))
                best = k;
        if (best == NONE)
            break;
        swap_candidates(t, taken, best);
        t->spacing = spread[best];
        spread[best] = spread[taken];
        cost[best] = cost[taken];
        for (int k = taken + 1; k < t->count; k++)
            spread[k] = rmin(spread[k], candidate_distance(t, &t->contact[k], &t->contact[taken]));
    }
    t->count = taken;
}

/* One point may touch two facets, and each touch needs its own name. */
STX_INLINE void make_feature_ids_unique(ContactCandidates *t) {
    for (int k = 0; k < t->count; k++)
        for (int earlier = 0; earlier < k; earlier++)
            t->feature_id[k] += t->feature_id[k] == t->feature_id[earlier] ? 1 << 20 : 0;
}

/* Names fit a float exactly. */
STX_NOINLINE void add_candidate(ContactCandidates *t, ManifoldPoint contact, unsigned feature_id) {
    if (!(contact.separation < t->max_distance))
        return;
    if (t->count == t->room)
        reduce_manifold(t, t->room / 2);
    STX_ASSERT(t->count < t->room);
    t->contact[t->count] = contact;
    t->feature_id[t->count++] = (int)(feature_id % 8388593U);
}
