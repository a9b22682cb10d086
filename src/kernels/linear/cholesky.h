/* Factors a RowSystem's dense matrix by Cholesky's method, and solves with the factor. The lower
 * triangle is stored by rows. Row i of both matrix and factor starts at column row_starts[i], so
 * separate islands cost no fill-in. */
#pragma once

#include "kernels/linear/row_system.h"

STX_INLINE real *matrix_row(const RowSystem *s, int i) {
    return s->scratch.matrix + (ptrdiff_t)i * (i + 1) / 2;
}

STX_INLINE real subtract_products(real value, const real *a, const real *b, int first, int end) {
    ROLLED
    for (int k = first; k < end; k++)
        value = mad(-a[k], b[k], value);
    return value;
}

/* Factors the matrix in place. On entry, `pivots` holds a lower bound for each pivot, which
 * round-off could otherwise undercut. On return it holds the inverse of the factor's diagonal, and
 * the matrix's own diagonal is unchanged. */
STX_NOINLINE void factor_dense(const RowSystem *s, int order) {
    STX_ASSERT((size_t)order <= scratch_sizes(s->pack.job).order);
    const int *first = s->scratch.row_starts;
    real *pivots = s->scratch.pivots, inverse = ZERO;
    for (int j = 0;; j++) {
        bool more = any_world(j < order);
        if (TEAM_LEADER && j > 0 && j <= order)
            pivots[j - 1] = inverse;
        if (!more)
            break;
        if (j >= order)
            continue;
        const real *own = matrix_row(s, j);
        inverse =
            ONE / square_root(rmax(subtract_products(own[j], own, own, first[j], j), pivots[j]));
        TEAM_RANGE(i, j + 1, order) {
            real *row = matrix_row(s, i);
            if (first[i] <= j)
                row[j] = inverse * subtract_products(row[j], row, own,
                                                     first[i] > first[j] ? first[i] : first[j], j);
        }
    }
    team_sync();
}

/* Sets x = L^-1 x, for an x that is zero before `start`. One thread runs this alone. */
STX_INLINE void substitute_forward(const RowSystem *s, int start, int order, real *x) {
    for (int i = start; i < order; i++) {
        int first = s->scratch.row_starts[i] > start ? s->scratch.row_starts[i] : start;
        x[i] = subtract_products(x[i], matrix_row(s, i), x, first, i) * s->scratch.pivots[i];
    }
}

/* Sets x = L^-T x, likewise. */
STX_INLINE void substitute_backward(const RowSystem *s, int order, real *x) {
    for (int i = order - 1; i >= 0; i--) {
        const real *row = matrix_row(s, i);
        real value = x[i] *= s->scratch.pivots[i];
        ROLLED
        for (int k = s->scratch.row_starts[i]; k < i; k++)
            x[k] = mad(-row[k], value, x[k]);
    }
}

/* Sets x = (L L^T)^-1 x. */
STX_NOINLINE void solve_dense(const RowSystem *s, int order, real *x) {
    team_sync();
    if (TEAM_LEADER) {
        substitute_forward(s, 0, order, x);
        substitute_backward(s, order, x);
    }
    team_sync();
}
