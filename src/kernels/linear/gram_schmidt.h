/* Computes the last columns of the Cholesky factor of S = Y^T Y + rho from Y itself, by the method
 * of Gram and Schmidt. Forming S squares the condition number of Y, which in single precision
 * leaves no digits near a singular pose. With l the part of row i that is known, and L the factor
 * so far,
 *
 *     x = (-L^-T l, 1),    L_ii^2 = |Y x|^2 + x.rho x,    L_ji = (Y^T Y x)_j / L_ii */
#pragma once

#include "kernels/linear/cholesky.h"
#include "kernels/linear/products.h"

/* A row depends on those before it if L_ii^2 is less than this. */
#define DEPENDENT_PIVOT 1e-10 /* of its block's g */

/* The trailing blocks, from `first_block` and `first_row` on, have three rows each. */
typedef struct TrailingRows {
    int first_block, first_row, order;
    scalar leading_damping; /* rho over g of the blocks before them */
    real damping;           /* and their own */
} TrailingRows;

/* Sets w = Y x for the x of row i, and returns L_ii^2. */
STX_INLINE real orthogonalize_row(const RowSystem *s, const TrailingRows *rows, int i, real *w) {
    real *x = s->scratch.unknowns, sum = ZERO;
    for (int k = 0; k < rows->order; k++)
        x[k] = k < i ? -matrix_row(s, i)[k] : k == i ? ONE : ZERO;
    substitute_backward(s, i, x);
    for (int dof = 0; dof < s->dofs; dof++)
        w[dof] = ZERO;
    for (int index = 0; index < s->count; index++) {
        const RowBlock *b = &s->scratch.blocks[index];
        vec3 own = rows_of(b) == 1 ? v3(*x, ZERO, ZERO) : load3(x);
        real damping = index < rows->first_block ? splat(rows->leading_damping) : rows->damping;
        add_block_impulse(s, b, own, w, NULL);
        sum = mad(damping * b->g, dot(own, own), sum);
        x += rows_of(b);
    }
    for (int dof = 0; dof < s->dofs; dof++)
        sum = mad(w[dof], w[dof], sum);
    return sum;
}

/* Factors the trailing rows again in `lanes`, and returns those in which one is dependent. One
 * thread runs this alone. */
STX_NOINLINE mask refactor_trailing_rows(const RowSystem *s, const TrailingRows *rows, mask lanes) {
    const RowBlock *blocks = s->scratch.blocks + rows->first_block;
    real *w = dof_vector(s, DOF_IMPULSE);
    mask is_dependent = no_lanes();
    for (int i = rows->first_row; i < rows->order; i++) {
        real pivot = orthogonalize_row(s, rows, i, w);
        real least = K(DEPENDENT_PIVOT) * blocks[(i - rows->first_row) / 3].g;
        real inverse = ONE / square_root(rmax(pivot, least));
        is_dependent |= less(pivot, least);
        store_if(&s->scratch.pivots[i], lanes, inverse);
        for (int j = i + 1; j < rows->order; j++) {
            int place = j - rows->first_row;
            store_if(&matrix_row(s, j)[i], lanes,
                     inverse * component(block_velocity(s, &blocks[place / 3], w), place % 3));
        }
    }
    return lanes & is_dependent;
}
