/* A few worlds of a block have many contacts and most have few, so warps that kept to their own
 * worlds would run nearly empty. Instead the block deals out all its contacts as errands, like
 * kinds together. Errand k is noted in contact k / worlds of world k % worlds. Who runs one changes
 * no bits. */
#pragma once

#include "kernels/pack.h"

template <typename Word> FN Word *shifted(Word *words, int worlds, ptrdiff_t stride) {
    return reinterpret_cast<Word *>(reinterpret_cast<char *>(words) + worlds * stride);
}

/* Only the arrays that an errand uses are those of the block's world `owner`. */
FN Pack visit(const Pack *p, int owner) {
    Pack other = *p;
    int apart = owner - static_cast<int>(threadIdx.x);
    other.velocity = shifted(p->velocity, apart, p->stride);
    other.contact_count = shifted(p->contact_count, apart, p->stride);
    other.errand_counts = shifted(p->errand_counts, apart, p->stride);
    other.contacts = shifted(p->contacts, apart, p->stride);
    other.spill = shifted(p->spill, apart, p->spill_stride);
    return other;
}

/* After it, a barrier must come before the errands are run. */
FN void deal_errands(const Pack *p) {
    int *shared = visit(p, 0).errand_counts;
    int own = static_cast<int>(threadIdx.x), worlds = static_cast<int>(blockDim.x);
    TEAM_FOR(count, ERRAND_COUNTS) {
        p->errand_counts[count] = 0;
    }
    team_sync();
    if (TEAM_LEADER)
        team_take(&shared[ERRAND_TOTAL], *p->contact_count);
    team_sync();
    int total = shared[ERRAND_TOTAL];
    TEAM_FOR(index, *p->contact_count) {
        int place = contact_at(p, index)->kind == CONTACT_SMOOTH
                        ? total - 1 - team_take(&shared[ERRAND_BACK], 1)
                        : team_take(&shared[ERRAND_FRONT], 1);
        Pack keeper = visit(p, place & (worlds - 1));
        contact_at(&keeper, place / worlds)->errand = index * WIDEST_TILE + own;
    }
    if (TEAM_LEADER)
        p->errand_counts[ERRANDS_OWN] = (total - own + worlds - 1) / worlds;
}

/* Calls run(pack, index) for each contact of the live worlds. */
template <typename Run> FN void run_errands(const Pack *p, mask live, Run run) {
    unsigned alive = __ballot_sync(~0U, live);
    TEAM_FOR(slot, p->errand_counts[ERRANDS_OWN]) {
        unsigned errand = contact_at(p, slot)->errand, owner = errand % WIDEST_TILE;
        Pack other = visit(p, static_cast<int>(owner));
        if (alive >> owner & 1)
            run(&other, static_cast<int>(errand / WIDEST_TILE));
    }
}
