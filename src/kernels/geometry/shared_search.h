/* Deals the cells or the facets of one pair to a subgroup of a GPU's threads, with the bits of a
 * serial search.
 *
 * All the threads run the collider on the same shapes, and share the first one's candidates. In
 * each round a thread searches one item, and only records what it finds. The records then join the
 * shared candidates in the order of the items. */
#pragma once

#include "kernels/geometry/manifold_reduction.h"

#ifdef STX_PACK_IS_BLOCK
/* An item that finds more candidates than this is searched again, by the whole subgroup. */
enum { MAX_RECORDED = 24 };

template <typename Item> STX_INLINE Item *read_address(Item *own, int rank) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a shuffle moves only numbers. */
    return reinterpret_cast<Item *>(subgroup_read(reinterpret_cast<size_t>(own), rank));
}

/* Returns whether this thread leaves the contacts of a pair to another. */
STX_INLINE bool is_follower(bool is_shared) {
    return is_shared && subgroup_rank() > 0;
}

/* The candidates must be empty. */
STX_INLINE void begin_sharing(ContactCandidates *candidates) {
    subgroup_sync();
    candidates->slot = read_address(candidates->slot, 0);
    candidates->sharing = CANDIDATES_SHARED;
}

/* Leaves the candidates to the first thread, and gives the others their empty `own_slots` back. */
STX_INLINE void end_sharing(ContactCandidates *candidates, Candidate *own_slots) {
    subgroup_sync();
    candidates->slot = own_slots;
    candidates->sharing = CANDIDATES_PRIVATE;
    if (subgroup_rank() > 0) {
        candidates->count = ZERO;
        candidates->slots = 0;
    }
}

/* Runs one round. search(rank, candidates) searches the item of the thread with that rank, and
 * add(candidate) offers a recorded one to the shared candidates. */
template <typename Search, typename Add>
STX_INLINE void search_round(ContactCandidates *candidates, bool has_item, Search search, Add add) {
    DECLARE_CANDIDATES(recorded, MAX_RECORDED, recorded_candidates, candidates->max_distance,
                       candidates->scale);
    recorded.sharing = CANDIDATES_RECORDED;
    if (has_item)
        search(subgroup_rank(), &recorded);
    subgroup_sync();
    for (unsigned finders = subgroup_ballot(recorded.slots > 0); finders;) {
        int rank = take_rank(&finders), count = subgroup_read(recorded.slots, rank);
        const Candidate *found = read_address(recorded.slot, rank);
        if (count > MAX_RECORDED)
            search(rank, candidates);
        for (int k = 0; count <= MAX_RECORDED && k < count; k++)
            add(found[k]);
    }
    subgroup_sync();
}
#else
#define is_follower(is_shared) false
#define begin_sharing(candidates) ((void)0)
#define end_sharing(candidates, own_slots) ((void)0)
#endif
