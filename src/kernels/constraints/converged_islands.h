/* SubADMM skips each island of a large world once it has converged. A packed world iterates as a
 * whole, and its convergence is its lane's mask. */
#pragma once

#include "kernels/constraints/islands.h"

#ifdef STX_LARGE
/* Marks every island as unconverged. A barrier must follow. */
STX_INLINE void reopen_islands(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        p->large.converged[link] = false;
    }
    TEAM_FOR(index, *p->constraint_count) {
        p->large.constraint_converged[index] = false;
    }
}

STX_INLINE bool has_converged(const Pack *p, int link) {
    return p->large.converged[link];
}

/* Returns whether a constraint's island has converged. Only the thread that TEAM_FOR gives the
 * index to may call this. A positive result is cached, so that later calls need not load the
 * constraint. */
STX_INLINE bool has_constraint_converged(const Pack *p, int index) {
    bool *known = &p->large.constraint_converged[index];
    if (!*known && has_converged(p, constraint_at(p, index)->link[0]))
        *known = true;
    return *known;
}

/* Marks the islands whose errors are all allowed as converged, for the rest of the solve. */
STX_STAGE void mark_converged_islands(const Pack *p) {
    spread_over_islands(p, TREE_SCALED_ERROR);
    TEAM_FOR(link, p->plan->count.links) {
        p->large.converged[link] = *tree_value(p, link, TREE_SCALED_ERROR) <= 1;
    }
    team_sync();
}
#else
STX_INLINE void reopen_islands(const Pack *p) {
    (void)p;
}

STX_INLINE bool has_converged(const Pack *p, int link) {
    (void)p, (void)link;
    return false;
}

STX_INLINE bool has_constraint_converged(const Pack *p, int index) {
    (void)p, (void)index;
    return false;
}

STX_INLINE void mark_converged_islands(const Pack *p) {
    (void)p;
}
#endif
