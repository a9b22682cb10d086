/* An answer that has been put aside: the first for post-stabilisation, and the last for auto. */
#pragma once

#include "kernels/constraints/contacts.h"
#include "kernels/scratch.h"

typedef struct Stash {
    real *dv, *row_impulse;
    vec3 *impulse;
} Stash;

FN Stash open_stash(const Pack *p, bool last) {
    ScratchSizes n = scratch_sizes(p->job);
    real *dv = open_scratch(p).stashes + (last ? n.stashes - 1 : 0) * n.answer_words;
    real *rows = dv + p->plan->count.dofs;
    Stash stash = {dv, rows, (vec3 *)(rows + p->plan->count.rows)};
    return stash;
}

FN void swap_in_lanes(real *a, real *b, mask lanes) {
    real first = *a;
    if (any_lane(lanes))
        *a = sel(lanes, *b, first);
    *b = first;
}

/* The stash takes the pack's answer, and gives some lanes the one that it had. */
OUTLINED void swap_answer(const Pack *p, const Stash *stash, mask lanes) {
    team_sync();
    TEAM_FOR(dof, p->plan->count.dofs) {
        swap_in_lanes(&p->dv[dof], &stash->dv[dof], lanes);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        swap_in_lanes(&p->row_impulse[row], &stash->row_impulse[row], lanes);
    }
    TEAM_FOR(index, *p->contact_count) {
        vec3 *own = &contact_at(p, index)->impulse, old = *own;
        if (any_lane(lanes))
            *own = sel3(lanes, stash->impulse[index], old);
        stash->impulse[index] = old;
    }
    team_sync();
}
