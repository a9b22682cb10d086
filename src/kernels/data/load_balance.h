/* Balances the contacts of a CUDA block over its threads. A few worlds have many contacts and most
 * have few, so warps that kept to their own worlds would run nearly empty. Instead the block deals
 * out all its contacts as work items, with like kinds together. Work item k is stored in contact k
 * / worlds of world k % worlds. Which thread runs an item changes no bits. */
#pragma once

#include "kernels/data/pack.h"

template <typename Word>
STX_INLINE Word *offset_by_worlds(Word *words, int worlds, ptrdiff_t stride) {
    return reinterpret_cast<Word *>(reinterpret_cast<char *>(words) + worlds * stride);
}

/* Returns a pack for the block's world `owner`. Only the arrays that a work item uses are
 * redirected. */
STX_INLINE Pack view_of_world(const Pack *p, int owner) {
    Pack other = *p;
    int offset = owner - static_cast<int>(threadIdx.x);
    other.link_dv = offset_by_worlds(p->link_dv, offset, p->stride);
    other.constraint_count = offset_by_worlds(p->constraint_count, offset, p->stride);
    other.work_counts = offset_by_worlds(p->work_counts, offset, p->stride);
    other.contacts = offset_by_worlds(p->contacts, offset, p->stride);
    other.spill = offset_by_worlds(p->spill, offset, p->spill_stride);
    return other;
}

/* Deals out the work items. A barrier must follow before they are run. */
STX_INLINE void distribute_work(const Pack *p) {
    int *shared = view_of_world(p, 0).work_counts;
    int lane = static_cast<int>(threadIdx.x), worlds = static_cast<int>(blockDim.x);
    TEAM_FOR(count, WORK_COUNTS) {
        p->work_counts[count] = 0;
    }
    team_sync();
    if (TEAM_LEADER)
        atomic_add(&shared[WORK_TOTAL], *p->constraint_count);
    team_sync();
    int total = shared[WORK_TOTAL];
    TEAM_FOR(index, *p->constraint_count) {
        int item = constraint_at(p, index)->kind == CONTACT_FRICTIONLESS
                       ? total - 1 - atomic_add(&shared[WORK_BACK], 1)
                       : atomic_add(&shared[WORK_FRONT], 1);
        Pack holder = view_of_world(p, item & (worlds - 1));
        constraint_at(&holder, item / worlds)->work_item = index * MAX_WORLD_GROUP + lane;
    }
    if (TEAM_LEADER)
        p->work_counts[WORK_OWN] = (total - lane + worlds - 1) / worlds;
}

/* Calls run(pack, index) for each contact of the live worlds. */
template <typename Run> STX_INLINE void run_work_items(const Pack *p, mask live, Run run) {
    unsigned live_lanes = __ballot_sync(~0U, live);
    TEAM_FOR(slot, p->work_counts[WORK_OWN]) {
        unsigned work_item = constraint_at(p, slot)->work_item, owner = work_item % MAX_WORLD_GROUP;
        Pack other = view_of_world(p, static_cast<int>(owner));
        if (live_lanes >> owner & 1)
            run(&other, static_cast<int>(work_item / MAX_WORLD_GROUP));
    }
}
