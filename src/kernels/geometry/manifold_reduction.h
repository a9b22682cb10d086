/* Manifold reduction collects a pair's candidate points, and keeps the few that span them best. */
#pragma once

#include "kernels/model/constants.h"

#include "kernels/geometry/buffers.h"
#include "kernels/geometry/manifold.h"

#ifdef STX_PACK_IS_BLOCK
#include "kernels/parallel/subgroup_cuda.h"
#endif

/* A convex pair holds this many candidates before it reduces them. */
enum { MAX_CANDIDATES = 24 };

/* In a pair with an SDF, separations that differ by less than this count as equal. */
#define SEPARATION_SLOP 1e-4 /* fraction of the smaller shape's size */

typedef struct Candidate {
    ManifoldPoint contact;
    real feature_id;
    real spread, cost; /* working memory of reduce_manifold() */
} Candidate;

/* Only a GPU's packs have candidates that are not private. See shared_search.h. */
typedef enum Sharing { CANDIDATES_PRIVATE, CANDIDATES_SHARED, CANDIDATES_RECORDED } Sharing;

/* Each lane fills the slots from the first on, so its result does not depend on the other lanes. */
typedef struct ContactCandidates {
    real count;
    real max_distance;
    real scale;          /* the size of the smaller shape */
    real spacing;        /* of the points that the last reduction kept */
    SeparatingAxis axis; /* of the last two convex shapes, with a lower bound on their separation */
    Candidate *slot;
    int slots, capacity; /* No lane's count exceeds `slots`. */
    bool is_sdf;         /* an opposite normal then outweighs any difference in separation */
    bool may_share;
    Sharing sharing;
} ContactCandidates;

/* Declares an empty ContactCandidates, with its slots in a buffer of buffers.h. */
#define DECLARE_CANDIDATES(name, capacity, buffer, max_distance, scale)                            \
    DECLARE_ARRAY(Candidate, name##_slots, capacity, buffer);                                      \
    ContactCandidates name = {ZERO,                                                                \
                              max_distance,                                                        \
                              scale,                                                               \
                              ZERO,                                                                \
                              {zero3(), splat(-UNBOUNDED)},                                        \
                              name##_slots,                                                        \
                              0,                                                                   \
                              capacity,                                                            \
                              false,                                                               \
                              false,                                                               \
                              CANDIDATES_PRIVATE}

#define FOR_CANDIDATES(k, candidates)                                                              \
    ROLLED                                                                                         \
    for (int k = 0; k < (candidates)->slots; k++)

STX_INLINE bool has_sharing(const ContactCandidates *candidates, Sharing sharing) {
    return IS_BLOCK && candidates->sharing == sharing;
}

#ifdef STX_PACK_IS_BLOCK
STX_INLINE int sharing_rank(const ContactCandidates *candidates) {
    return has_sharing(candidates, CANDIDATES_SHARED) ? subgroup_rank() : 0;
}

STX_INLINE int sharing_threads(const ContactCandidates *candidates) {
    return has_sharing(candidates, CANDIDATES_SHARED) ? subgroup_size() : 1;
}

STX_INLINE void sync_candidates(const ContactCandidates *candidates) {
    if (has_sharing(candidates, CANDIDATES_SHARED))
        subgroup_sync();
}

/* Returns the first of the threads' slots that have the highest score, or -1. */
STX_INLINE real agree_on_best(const ContactCandidates *candidates, real slot, real score) {
    if (!has_sharing(candidates, CANDIDATES_SHARED))
        return slot;
    bool is_best = score == subgroup_max(score) && slot >= 0;
    real first = -subgroup_max(is_best ? -slot : -UNBOUNDED);
    return first < UNBOUNDED ? first : -ONE;
}
#else
#define sharing_rank(candidates) 0
#define sharing_threads(candidates) 1
#define sync_candidates(candidates) ((void)0)
#define agree_on_best(candidates, slot, score) (slot)
#endif

/* Loops over this thread's share of the candidates from slot `first` on. */
#define SHARE_CANDIDATES(k, candidates, first)                                                     \
    ROLLED                                                                                         \
    for (int k = (first) + sharing_rank(candidates), k##_step = sharing_threads(candidates);       \
         k < (candidates)->slots; k += k##_step)

STX_INLINE real deepest_separation(const ContactCandidates *candidates) {
    real deepest = splat(UNBOUNDED);
    FOR_CANDIDATES(k, candidates) {
        deepest = sel(includes(candidates->count, k),
                      rmin(deepest, candidates->slot[k].contact.separation), deepest);
    }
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
STX_INLINE real candidate_cost(const ContactCandidates *candidates, const Candidate *own,
                               real deepest) {
    real scale = candidates->scale, slop = K(SEPARATION_SLOP) * scale;
    if (!candidates->is_sdf)
        slop = rmax(slop, splat(K(PENETRATION_SLOP)));
    real extra = rmax(own->contact.separation - deepest - slop, ZERO);
    real tie_break = to_real(to_integer(own->feature_id) * 2654435761U >> 20) * K(1.0 / 4096);
    if (!candidates->is_sdf)
        return mad(tie_break, K(TIE_BREAK_COST) * scale, SEPARATION_COST * extra);
    return scale * mad(tie_break, splat(K(SDF_TIE_BREAK_COST)),
                       K(0.5) * extra / mad(splat(K(SDF_HALF_COST_SEPARATION)), scale, extra));
}

/* A candidate's distance from the kept points counts only up to this. */
#define INITIAL_SPREAD 4 /* of the smaller shape's size */

/* A candidate within this distance of a kept point is a duplicate. */
#define DUPLICATE_DISTANCE 5e-3 /* of the smaller shape's size */

/* Moves the best of the candidates from slot `first` on into that slot. Returns the lanes in which
 * one is left that is no duplicate. */
STX_INLINE mask take_best_candidate(ContactCandidates *candidates, int first, mask lanes) {
    Candidate *slot = candidates->slot;
    real best = -ONE, best_score = splat(-UNBOUNDED);
    SHARE_CANDIDATES(k, candidates, first) {
        real score = slot[k].spread - slot[k].cost;
        mask better = includes(candidates->count, k) & less(best_score, score) &
                      less(K(DUPLICATE_DISTANCE) * candidates->scale, slot[k].spread);
        best = sel(better, splat((scalar)k), best);
        best_score = sel(better, score, best_score);
    }
    best = agree_on_best(candidates, best, best_score);
    mask left = sharing_rank(candidates) ? no_lanes() : lanes & less(splat((scalar)first), best);
    for (mask same; any_lane(left);) {
        Candidate *chosen = &slot[take_index(best, &left, &same)], displaced = slot[first];
        store_words_if(&slot[first], same, chosen, WORDS(Candidate));
        store_words_if(chosen, same, &displaced, WORDS(Candidate));
    }
    sync_candidates(candidates);
    return lanes & at_most(ZERO, best);
}

/* Keeps up to `max_count` candidates in `lanes` by farthest-point sampling, starting from the
 * deepest. Depth counts for more than distance, and duplicates are dropped. */
STX_NOINLINE void reduce_manifold(ContactCandidates *candidates, int max_count, mask lanes) {
    Candidate *slot = candidates->slot;
    real deepest = deepest_separation(candidates), kept = ZERO;
    SHARE_CANDIDATES(k, candidates, 0) {
        slot[k].spread = INITIAL_SPREAD * candidates->scale;
        slot[k].cost = candidate_cost(candidates, &slot[k], deepest);
    }
    mask taking = lanes;
    ROLLED
    for (int taken = 0; taken < max_count; taken++) {
        sync_candidates(candidates);
        taking = take_best_candidate(candidates, taken, taking);
        if (!any_lane(taking))
            break;
        kept += sel(taking, ONE, ZERO);
        store_if(&candidates->spacing, taking, slot[taken].spread);
        SHARE_CANDIDATES(k, candidates, taken + 1) {
            slot[k].spread = rmin(slot[k].spread, candidate_distance(candidates, &slot[k].contact,
                                                                     &slot[taken].contact));
        }
    }
    sync_candidates(candidates);
    store_if(&candidates->count, lanes, kept);
    candidates->slots = (int)LANE(max_over_lanes(candidates->count), 0);
}

/* One point may touch two triangles, and the warm start needs a distinct id for each contact. */
STX_INLINE void make_feature_ids_unique(ContactCandidates *candidates) {
    FOR_CANDIDATES(k, candidates) {
        real *id = &candidates->slot[k].feature_id;
        ROLLED
        for (int earlier = 0; earlier < k; earlier++)
            *id += sel(are_equal(*id, candidates->slot[earlier].feature_id), splat(1 << 20), ZERO);
    }
}

STX_NOINLINE void store_candidate(ContactCandidates *candidates, mask lanes, ManifoldPoint contact,
                                  integer feature_id) {
    mask is_full = lanes & includes(candidates->count, candidates->capacity - 1);
    if (any_lane(is_full) && has_sharing(candidates, CANDIDATES_RECORDED)) {
        candidates->slots = candidates->capacity + 1;
        return;
    }
    if (any_lane(is_full))
        reduce_manifold(candidates, candidates->capacity / 2, is_full);
    Candidate added = {contact, to_real(feature_id % FEATURE_ID_MODULUS), ZERO, ZERO};
    for (mask same, left = lanes; any_lane(left);) {
        int k = take_index(candidates->count, &left, &same);
        STX_ASSERT(k <= candidates->slots && k < candidates->capacity);
        if (k == candidates->slots && sharing_rank(candidates))
            candidates->slots++;
        else if (k == candidates->slots)
            candidates->slot[candidates->slots++] = added;
        else
            store_words_if(&candidates->slot[k], same, &added, WORDS(ManifoldPoint) + 1);
    }
    candidates->count += sel(lanes, ONE, ZERO);
    sync_candidates(candidates);
}

/* Adds a point in those of `lanes` where it is within max_distance. */
STX_INLINE void add_candidate(ContactCandidates *candidates, mask lanes, ManifoldPoint contact,
                              integer feature_id) {
    lanes &= less(contact.separation, candidates->max_distance);
    if (any_lane(lanes))
        store_candidate(candidates, lanes, contact, feature_id);
}
