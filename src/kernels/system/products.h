/* The products and sums of a System that take the whole team. */
#pragma once

#ifdef STX_LARGE
#include "kernels/large/shares.h"
#else
#include "kernels/packed/shares.h"
#endif

/* w += Y x, of one block, on the dofs of a share, or on all if that is NULL. */
FN void add_block_push(const System *s, const RowBlock *b, vec3 x, real *w, const Share *share) {
    const int *dofs = support_of(s, b);
    const vec3 *entries = entries_of(s, b);
    bool scalar_block = b->kind == BLOCK_SCALAR;
    ROLLED
    for (int k = 0, width = b->width; k < width; k++)
        if (!share || owns(share, dofs[k]))
            w[dofs[k]] = scalar_block ? mad(entries[k].x, x.x, w[dofs[k]])
                                      : add_dot(w[dofs[k]], entries[k], x);
}

/* w = start + Y x, with x one of the blocks' vectors. `start` may be NULL. */
OUTLINED void push_all(const System *s, int x, const real *start, real *w) {
    team_sync();
    TEAM_SHARES(number, s) {
        Share share = open_share(s, number);
        SHARE_DOFS(dof, share) {
            w[dof] = start ? start[dof] : ZERO;
        }
        SHARE_BLOCKS(b, s, share) {
            if (any_lane(less(ZERO, largest_part(b->vector[x]))))
                add_block_push(s, b, b->vector[x], w, &share);
        }
    }
    team_sync();
}

/* Sets SPEED and each VELOCITY to the w and u of the impulses x. */
OUTLINED void evaluate(const System *s, int x) {
    real *w = dof_vector(s, SPEED);
    push_all(s, x, dof_vector(s, FREE), w);
    TEAM_BLOCKS(b, s) {
        b->vector[VELOCITY] = row_speeds(s, b, w, b->vector[x]);
    }
    team_sync();
}
