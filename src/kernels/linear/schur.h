/* Forms the dense Schur complement S = G + rho, and takes proximal steps with it, for the KKT
 * solver and for the query of constrained dynamics. */
#pragma once

#include "kernels/linear/cholesky.h"
#include "kernels/linear/products.h"

/* Returns the rows of Y_a^T Y_b, as the columns of a matrix. */
STX_INLINE mat3 coupling(const RowSystem *s, const RowBlock *a, const RowBlock *b) {
    const int *dofs_a = support_of(s, a), *dofs_b = support_of(s, b);
    mat3 sum = m3(zero3(), zero3(), zero3());
    for (int i = 0, j = 0; i < a->width && j < b->width;) {
        if (dofs_a[i] == dofs_b[j]) {
            vec3 left = entries_of(s, a)[i++], right = entries_of(s, b)[j++];
            sum = m3(add_scaled(sum.x, right, left.x), add_scaled(sum.y, right, left.y),
                     add_scaled(sum.z, right, left.z));
        } else if (dofs_a[i] > dofs_b[j]) {
            i++;
        } else {
            j++;
        }
    }
    return sum;
}

/* Fills a block's rows of S, which start at `first`. */
STX_INLINE void fill_schur_rows(const RowSystem *s, const RowBlock *a, int first, real rho) {
    int left = 0;
    for (const RowBlock *b = s->scratch.blocks; b <= a; left += rows_of(b++)) {
        mat3 block = coupling(s, a, b);
        for (int i = 0; i < rows_of(a); i++)
            for (int j = 0; j < (b == a ? i + 1 : rows_of(b)); j++)
                matrix_row(s, first + i)[left + j] = component(column_of(block, i), j);
    }
    for (int i = first; i < first + rows_of(a); i++) {
        matrix_row(s, i)[i] += rho + component(row_compliances(a), i - first);
        s->scratch.pivots[i] = rho;
        s->scratch.row_starts[i] = 0;
    }
}

/* Forms S, with rho equal to `damping` times each block's g, and returns the order of S. */
STX_NOINLINE int form_schur_matrix(const RowSystem *s, scalar damping) {
    int first = 0, index = 0;
    FOR_BLOCKS(b, s) {
        if (owns_index(index++))
            fill_schur_rows(s, b, first, damping * b->g);
        first += rows_of(b);
    }
    team_sync();
    return first;
}

/* Sets lambda -= S^-1 u, and evaluates the new u. S must be factored. */
STX_NOINLINE void proximal_step(const RowSystem *s, int order) {
    real *x = s->scratch.unknowns;
    for (int index = 0, first = 0; TEAM_LEADER && index < s->count; index++) {
        const RowBlock *b = &s->scratch.blocks[index];
        for (int k = 0; k < rows_of(b); k++)
            x[first++] = component(b->vector[VELOCITY], k);
    }
    solve_dense(s, order, x);
    for (int index = 0, first = 0; TEAM_LEADER && index < s->count; index++) {
        RowBlock *b = &s->scratch.blocks[index];
        for (int k = 0; k < rows_of(b); k++)
            set_component(&b->vector[IMPULSE], k, component(b->vector[IMPULSE], k) - x[first++]);
    }
    evaluate(s, IMPULSE);
}
