/* Manifold reduction collects a pair's candidate points, and keeps the few that span them best. */
#pragma once

#include "kernels/model/constants.h"

#include "kernels/geometry/manifold.h"

/* A convex pair holds this many candidates before it reduces them. */
enum { MAX_CANDIDATES = 24 };

/* In a pair with an SDF, separations that differ by less than this count as equal. */
#define SEPARATION_SLOP 1e-4 /* fraction of the smaller shape's size */

typedef struct ContactCandidates {
    ManifoldPoint *contact;
    int *feature_id;
    real *spread, *cost; /* working memory of reduce_manifold() */
    int count, capacity;
    real max_distance;
    real scale;   /* the size of the smaller shape */
    real spacing; /* of the points that the last reduction kept */
    bool is_sdf;  /* an opposite normal then outweighs any difference in separation */
} ContactCandidates;

/* Declares an empty ContactCandidates, with its arrays on the stack. */
#define DECLARE_CANDIDATES(name, capacity, max_distance, scale)                                    \
    ManifoldPoint name##_points[capacity];                                                         \
    int name##_ids[capacity];                                                                      \
    real name##_spread[capacity], name##_cost[capacity];                                           \
    ContactCandidates name = {name##_points, name##_ids,   name##_spread, name##_cost, 0,          \
                              capacity,      max_distance, scale,         0,           false}

STX_INLINE void swap_candidates(ContactCandidates *candidates, int a, int b) {
    ManifoldPoint contact = candidates->contact[a];
    int feature_id = candidates->feature_id[a];
    candidates->contact[a] = candidates->contact[b];
    candidates->feature_id[a] = candidates->feature_id[b];
    candidates->contact[b] = contact;
    candidates->feature_id[b] = feature_id;
}

STX_INLINE real deepest_separation(const ContactCandidates *candidates) {
    real deepest = UNBOUNDED;
    for (int k = 0; k < candidates->count; k++)
        deepest = rmin(deepest, candidates->contact[k].separation);
    return deepest;
}

/* Returns a distance between two candidates that counts both position and normal. */
STX_INLINE real candidate_distance(const ContactCandidates *candidates, const ManifoldPoint *a,
                                   const ManifoldPoint *b) {
    return mad(candidates->scale, norm(sub(a->normal, b->normal)), norm(sub(a->point, b->point)));
}

/* Without an SDF, a candidate's cost is this multiple of its separation. */
#define SEPARATION_COST 8 /* m of distance for each m of separation */

/* The hash of the feature id adds a cost of up to this, without an SDF and with one. */
#define TIE_BREAK_COST 0.02 /* of the smaller shape's size */
#define SDF_TIE_BREAK_COST 0.1

/* With an SDF, the cost of extra separation levels off, and is half its limit at this
 * separation. */
#define SDF_HALF_COST_SEPARATION 2e-3 /* of the smaller shape's size */

/* Returns the cost of a candidate's separation, as a distance. Faces that lie flat give many
 * equally good candidates, among which rounding would choose differently in every step, and lose
 * the warm start. So small differences cost nothing, and a hash of the feature id breaks the tie.
 */
STX_INLINE real candidate_cost(const ContactCandidates *candidates, int k, real deepest) {
    real slop = K(SEPARATION_SLOP) * candidates->scale;
    if (!candidates->is_sdf)
        slop = rmax(slop, K(PENETRATION_SLOP));
    real extra = rmax(candidates->contact[k].separation - deepest - slop, 0);
    real tie_break = (scalar)((unsigned)candidates->feature_id[k] * 2654435761U >> 20) / 4096;
    if (!candidates->is_sdf)
        return mad(tie_break, K(TIE_BREAK_COST) * candidates->scale, SEPARATION_COST * extra);
    return candidates->scale *
           mad(tie_break, K(SDF_TIE_BREAK_COST),
               K(0.5) * extra / mad(K(SDF_HALF_COST_SEPARATION), candidates->scale, extra));
}

/* A candidate's distance from the kept points counts only up to this. */
#define INITIAL_SPREAD 4 /* of the smaller shape's size */

/* A candidate within this distance of a kept point is a duplicate. */
#define DUPLICATE_DISTANCE 5e-3 /* of the smaller shape's size */

/* Keeps up to `max_count` candidates by farthest-point sampling, starting from the deepest. Depth
 * counts for more than distance, and duplicates are dropped. */
STX_NOINLINE void reduce_manifold(ContactCandidates *candidates, int max_count) {
    real *spread = candidates->spread, *cost = candidates->cost,
         deepest = deepest_separation(candidates);
    for (int k = 0; k < candidates->count; k++) {
        spread[k] = INITIAL_SPREAD * candidates->scale;
        cost[k] = candidate_cost(candidates, k, deepest);
    }
    int taken = 0;
    for (; taken < max_count; taken++) {
        int best = NONE;
        for (int k = taken; k < candidates->count; k++)
            if (spread[k] > K(DUPLICATE_DISTANCE) * candidates->scale &&
                (best == NONE || spread[k] - cost[k] > spread[best] - cost[best]))
                best = k;
        if (best == NONE)
            break;
        swap_candidates(candidates, taken, best);
        candidates->spacing = spread[best];
        spread[best] = spread[taken];
        cost[best] = cost[taken];
        for (int k = taken + 1; k < candidates->count; k++)
            spread[k] = rmin(spread[k], candidate_distance(candidates, &candidates->contact[k],
                                                           &candidates->contact[taken]));
    }
    candidates->count = taken;
}

/* One point may touch two triangles, and the warm start needs a distinct id for each contact. */
STX_INLINE void make_feature_ids_unique(ContactCandidates *candidates) {
    for (int k = 0; k < candidates->count; k++)
        for (int earlier = 0; earlier < k; earlier++)
            candidates->feature_id[k] +=
                candidates->feature_id[k] == candidates->feature_id[earlier] ? 1 << 20 : 0;
}

/* Adds a point if it is within max_distance. Its id is reduced so that a float holds it exactly. */
STX_NOINLINE void add_candidate(ContactCandidates *candidates, ManifoldPoint contact,
                                unsigned feature_id) {
    if (!(contact.separation < candidates->max_distance))
        return;
    if (candidates->count == candidates->capacity)
        reduce_manifold(candidates, candidates->capacity / 2);
    STX_ASSERT(candidates->count < candidates->capacity);
    candidates->contact[candidates->count] = contact;
    candidates->feature_id[candidates->count++] = (int)(feature_id % 8388593U);
}
