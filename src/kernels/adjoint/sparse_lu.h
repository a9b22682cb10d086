/* Factors a matrix over the dofs by Gaussian elimination from the leaves, which keeps the sparsity
 * of the trees (Featherstone, Rigid Body Dynamics Algorithms, section 6.5). The matrix need not be
 * symmetric, but its pattern is.
 *
 * A row has an entry for each ancestor of its dof in the elimination tree, root first, and then its
 * diagonal. That tree starts as the dofs' own. A constraint between two branches joins them into
 * one path. The lanes share the pattern, and the zeros that this gives them change no bit. */
#pragma once

#include "kernels/data/adjoint_arrays.h"

STX_INLINE void start_pattern(const Plan *plan, MatrixRow *pattern) {
    for (int dof = 0; dof < plan->count.dofs; dof++)
        pattern[dof].parent = plan->dofs[dof].parent;
}

/* Makes the lower of two dofs an ancestor of the other. */
STX_INLINE void join_paths(MatrixRow *pattern, int a, int b) {
    while (a != b && a != NONE && b != NONE) {
        int high = a > b ? a : b, low = a > b ? b : a;
        a = pattern[high].parent;
        b = low;
        pattern[high].parent = a > low ? a : low;
    }
}

/* Returns the number of entries. */
STX_INLINE int finish_pattern(MatrixRow *pattern, int dofs) {
    int entries = 0;
    for (MatrixRow *row = pattern; row < pattern + dofs; row++) {
        row->depth = row->parent == NONE ? 0 : pattern[row->parent].depth + 1;
        row->start = entries;
        entries += row->depth + 1;
    }
    return entries;
}

/* Loops over the ancestors of a dof, and their places in its row. */
#define FOR_ANCESTORS(ancestor, place, pattern, dof)                                               \
    for (int ancestor = (pattern)[dof].parent, place = (pattern)[dof].depth - 1; place >= 0;       \
         ancestor = (pattern)[ancestor].parent, place--)

/* Adds to the entry of a dof's row at an ancestor's column, and to its mirror image. */
STX_INLINE void add_to_entry(const MatrixRow *pattern, MatrixEntry *matrix, int dof, int ancestor,
                             real lower, real upper) {
    MatrixEntry *entry = &matrix[pattern[dof].start + pattern[ancestor].depth];
    entry->lower += lower;
    entry->upper += upper;
}

/* Factors in place. Each diagonal entry becomes the inverse of its pivot. */
STX_NOINLINE void factor_sparse(const MatrixRow *pattern, int dofs, MatrixEntry *matrix) {
    for (int dof = dofs - 1; dof >= 0; dof--) {
        MatrixEntry *own = matrix + pattern[dof].start;
        real inverse = own[pattern[dof].depth].lower = ONE / own[pattern[dof].depth].lower;
        FOR_ANCESTORS(ancestor, place, pattern, dof) {
            MatrixEntry *row = matrix + pattern[ancestor].start;
            real left = -own[place].upper * inverse, right = -own[place].lower * inverse;
            for (int k = 0; k <= place; k++) {
                row[k].lower = mad(left, own[k].lower, row[k].lower);
                row[k].upper = mad(right, own[k].upper, row[k].upper);
            }
        }
    }
}

STX_NOINLINE void solve_sparse(const MatrixRow *pattern, int dofs, const MatrixEntry *factor,
                               real *x) {
    for (int dof = dofs - 1; dof >= 0; dof--) {
        const MatrixEntry *own = factor + pattern[dof].start;
        real value = x[dof] * own[pattern[dof].depth].lower;
        FOR_ANCESTORS(ancestor, place, pattern, dof) {
            x[ancestor] = mad(-own[place].upper, value, x[ancestor]);
        }
    }
    for (int dof = 0; dof < dofs; dof++) {
        const MatrixEntry *own = factor + pattern[dof].start;
        real value = x[dof];
        FOR_ANCESTORS(ancestor, place, pattern, dof) {
            value = mad(-own[place].lower, x[ancestor], value);
        }
        x[dof] = value * own[pattern[dof].depth].lower;
    }
}

/* Subtracts a matrix times x from y. */
STX_NOINLINE void subtract_product(const MatrixRow *pattern, int dofs, const MatrixEntry *matrix,
                                   const real *x, real *y) {
    for (int dof = 0; dof < dofs; dof++) {
        const MatrixEntry *own = matrix + pattern[dof].start;
        real value = mad(-own[pattern[dof].depth].lower, x[dof], y[dof]), scale = x[dof];
        FOR_ANCESTORS(ancestor, place, pattern, dof) {
            value = mad(-own[place].lower, x[ancestor], value);
            y[ancestor] = mad(-own[place].upper, scale, y[ancestor]);
        }
        y[dof] = value;
    }
}
