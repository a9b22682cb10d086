/* Computes the products with a RowSystem's Y that take the whole team. */
#pragma once

#ifdef STX_LARGE
#include "kernels/linear/partition_large.h"
#else
#include "kernels/linear/partition_packed.h"
#endif

/* Adds one block's Y x to w, on the dofs of `part`, or on all dofs if that is NULL. */
STX_INLINE void add_block_impulse(const RowSystem *s, const RowBlock *b, vec3 x, real *w,
                                  const DofPartition *part) {
    const int *dofs = support_of(s, b);
    const vec3 *entries = entries_of(s, b);
    bool scalar_block = b->kind == BLOCK_SCALAR;
    ROLLED
    for (int k = 0, width = b->width; k < width; k++)
        if (!part || owns(part, dofs[k]))
            w[dofs[k]] = scalar_block ? mad(entries[k].x, x.x, w[dofs[k]])
                                      : add_dot(w[dofs[k]], entries[k], x);
}

/* Sets w = start + Y x, where x selects one of the blocks' vectors. `start` may be NULL. */
STX_NOINLINE void apply_impulses(const RowSystem *s, int x, const real *start, real *w) {
    STX_ASSERT(w);
    team_sync();
#ifdef STX_PACK_IS_BLOCK
    TEAM_FOR(dof, s->dofs) {
        w[dof] = add_dof_impulses(s, x, dof, start ? start[dof] : ZERO);
    }
#else
    TEAM_PARTITIONS(number, s) {
        DofPartition part = make_partition(s, number);
        PARTITION_DOFS(dof, part) {
            w[dof] = start ? start[dof] : ZERO;
        }
        PARTITION_BLOCKS(b, s, part) {
            if (any_lane(less(ZERO, max_abs3(b->vector[x]))))
                add_block_impulse(s, b, b->vector[x], w, &part);
        }
    }
#endif
    team_sync();
}

/* Sets SCALED_DV to the w, and each block's VELOCITY to the u, that the impulses x give. */
STX_NOINLINE void evaluate(const RowSystem *s, int x) {
    real *w = dof_vector(s, SCALED_DV);
    apply_impulses(s, x, dof_vector(s, SCALED_FREE_DV), w);
    TEAM_BLOCKS(b, s) {
        b->vector[VELOCITY] = biased_block_velocity(s, b, w, b->vector[x]);
    }
    team_sync();
}
