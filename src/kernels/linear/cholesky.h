/* Cholesky's factorisation of a RowSystem's dense matrix, whose lower triangle is stored by rows.
 * Row i starts at column marks[i], and so does that of its factor, which keeps islands apart. */
#pragma once

#include "kernels/linear/row_system.h"

STX_INLINE real *matrix_row(const RowSystem *s, int i) {
    return s->at.matrix + (ptrdiff_t)i * (i + 1) / 2;
}

STX_INLINE real less_products(real value, const real *a, const real *b, int first, int end) {
    ROLLED
    for (int k = first; k < end; k++)
        value = mad(-a[k], b[k], value);
    return value;
}

/* `pivots` holds the least that each can be, which rounding could undercut. It leaves there the
 * inverses of the factor's diagonal, and the matrix's own diagonal as it was. */
STX_NOINLINE void factor_dense(const RowSystem *s, int order) {
    STX_ASSERT((size_t)order <= scratch_sizes(s->pack.job).order);
    const int *first = s->at.marks;
    real *pivots = s->at.pivots, inverse = ZERO;
    for (int j = 0;; j++) {
        bool more = some_world(j < order);
        if (TEAM_LEADER && j > 0 && j <= order)
            pivots[j - 1] = inverse;
        if (!more)
            break;
        if (j >= order)
            continue;
        const real *own = matrix_row(s, j);
        inverse = ONE / square_root(rmax(less_products(own[j], own, own, first[j], j), pivots[j]));
        TEAM_RANGE(i, j + 1, order) {
            real *row = matrix_row(s, i);
            if (first[i] <= j)
                row[j] = inverse * less_products(row[j], row, own,
                                                 first[i] > first[j] ? first[i] : first[j], j);
        }
    }
    team_sync();
}

/* x = L^-1 x, for an x that is zero before `start`. One member runs it. */
STX_INLINE void substitute_forward(const RowSystem *s, int start, int order, real *x) {
    for (int i = start; i < order; i++) {
        int first = s->at.marks[i] > start ? s->at.marks[i] : start;
        x[i] = less_products(x[i], matrix_row(s, i), x, first, i) * s->at.pivots[i];
    }
}

/* x = (L L^T)^-1 x */
STX_NOINLINE void solve_dense(const RowSystem *s, int order, real *x) {
    team_sync();
    if (TEAM_LEADER) {
        substitute_forward(s, 0, order, x);
        for (int i = order - 1; i >= 0; i--) {
            const real *row = matrix_row(s, i);
            real value = x[i] *= s->at.pivots[i];
            ROLLED
            for (int k = s->at.marks[i]; k < i; k++)
                x[k] = mad(-row[k], value, x[k]);
        }
    }
    team_sync();
}
