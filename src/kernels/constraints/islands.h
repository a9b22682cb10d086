/* An island is a set of trees that constraints join. Only a large world tracks its islands. */
#pragma once

#ifdef STX_LARGE
#include "kernels/constraints/islands_large.h"
#else
#include "kernels/data/pack.h"

/* A packed world is solved as one island, whose convergence is its lane's mask. */

STX_INLINE void find_islands(const Pack *p) {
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

STX_INLINE void find_heavy_islands(const Pack *p) {
    (void)p;
}

STX_INLINE bool is_in_large_island(const Pack *p, int link) {
    (void)p, (void)link;
    return false;
}

STX_INLINE void flag_island_if(const Pack *p, int link, mask fails) {
    (void)p, (void)link, (void)fails;
}

STX_INLINE void mark_converged_islands(const Pack *p) {
    (void)p;
}
#endif
