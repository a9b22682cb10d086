/* A few worlds of a block have many contacts and most have few, so warps that kept to their own
 * worlds would run nearly empty. Instead the block deals out all its contacts as errands, like
 * kinds together. Errand k is noted in contact k / worlds of world k % worlds. Who runs one changes
 * no bits. */
#pragma once

#include "kernels/data/pack.h"

template <typename Word> STX_INLINE Word *shifted(Word *words, int worlds, ptrdiff_t stride) {
    return reinterpret_cast<Word *>(reinterpret_cast<char *>(words) + worlds * stride);
}

/* Only the arrays that an errand uses are those of the block's world `owner`. */
STX_INLINE Pack visit(const Pack *p, int owner) {
    Pack other = *p;
    int apart = owner - static_cast<int>(threadIdx.x);
    other.link_dv = shifted(p->link_dv, apart, p->stride);
    other.constraint_count = shifted(p->constraint_count, apart, p->stride);
    other.work_counts = shifted(p->work_counts, apart, p->stride);
    other.contacts = shifted(p->contacts, apart, p->stride);
    other.spill = shifted(p->spill, apart, p->spill_stride);
    return other;
}

/* After it, a barrier must come before the errands are run. */
STX_INLINE void distribute_work(const Pack *p) {
    int *shared = visit(p, 0).work_counts;
    int own = static_cast<int>(threadIdx.x), worlds = static_cast<int>(blockDim.x);
    TEAM_FOR(count, WORK_COUNTS) {
        p->work_counts[count] = 0;
    }
    team_sync();
    if (TEAM_LEADER)
        atomic_add(&shared[WORK_TOTAL], *p->constraint_count);
    team_sync();
    int total = shared[WORK_TOTAL];
    TEAM_FOR(index, *p->constraint_count) {
        int place = constraint_at(p, index)->kind == CONTACT_FRICTIONLESS
                        ? total - 1 - atomic_add(&shared[WORK_BACK], 1)
                        : atomic_add(&shared[WORK_FRONT], 1);
        Pack keeper = visit(p, place & (worlds - 1));
        constraint_at(&keeper, place / worlds)->work_item = index * MAX_WORLD_GROUP + own;
    }
    if (TEAM_LEADER)
        p->work_counts[WORK_OWN] = (total - own + worlds - 1) / worlds;
}

/* Calls run(pack, index) for each contact of the live worlds. */
template <typename Run> STX_INLINE void run_work_items(const Pack *p, mask live, Run run) {
    unsigned alive = __ballot_sync(~0U, live);
    TEAM_FOR(slot, p->work_counts[WORK_OWN]) {
        unsigned work_item = constraint_at(p, slot)->work_item, owner = work_item % MAX_WORLD_GROUP;
        Pack other = visit(p, static_cast<int>(owner));
        if (alive >> owner & 1)
            run(&other, static_cast<int>(work_item / MAX_WORLD_GROUP));
    }
}
