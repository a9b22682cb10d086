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

/* Lists the columns, and returns the number of entries. */
STX_INLINE int finish_pattern(SparsePattern pattern) {
    int entries = 0;
    for (int dof = 0; dof < pattern.dofs; dof++) {
        MatrixRow *row = &pattern.rows[dof];
        row->depth = row->parent == NONE ? 0 : pattern.rows[row->parent].depth + 1;
        row->start = entries;
        for (int k = 0; k < row->depth; k++)
            pattern.columns[entries++] = pattern.columns[pattern.rows[row->parent].start + k];
        pattern.columns[entries++] = dof;
    }
    return entries;
}

/* Adds to the entry of a dof's row at an ancestor's column, and to its mirror image. */
STX_INLINE void add_to_entry(SparsePattern pattern, MatrixEntry *matrix, int dof, int ancestor,
                             real lower, real upper) {
    MatrixEntry *entry = &matrix[pattern.rows[dof].start + pattern.rows[ancestor].depth];
    entry->lower += lower;
    entry->upper += upper;
}

/* Factors in place. Each diagonal entry becomes the inverse of its pivot. */
STX_NOINLINE void factor_sparse(SparsePattern pattern, MatrixEntry *matrix) {
    for (int dof = pattern.dofs - 1; dof >= 0; dof--) {
        MatrixRow row = pattern.rows[dof];
        MatrixEntry *own = matrix + row.start;
        real inverse = own[row.depth].lower = ONE / own[row.depth].lower;
        for (int place = 0; place < row.depth; place++) {
            MatrixEntry *other = matrix + pattern.rows[pattern.columns[row.start + place]].start;
            real left = -own[place].upper * inverse, right = -own[place].lower * inverse;
            for (int k = 0; k <= place; k++) {
                other[k].lower = mad(left, own[k].lower, other[k].lower);
                other[k].upper = mad(right, own[k].upper, other[k].upper);
            }
        }
    }
}

STX_NOINLINE void solve_sparse(SparsePattern pattern, const MatrixEntry *factor, real *x) {
    for (int dof = pattern.dofs - 1; dof >= 0; dof--) {
        MatrixRow row = pattern.rows[dof];
        real value = x[dof] * factor[row.start + row.depth].lower;
        for (int k = row.start + row.depth - 1; k >= row.start; k--)
            x[pattern.columns[k]] = mad(-factor[k].upper, value, x[pattern.columns[k]]);
    }
    for (int dof = 0; dof < pattern.dofs; dof++) {
        MatrixRow row = pattern.rows[dof];
        real value = x[dof];
        for (int k = row.start; k < row.start + row.depth; k++)
            value = mad(-factor[k].lower, x[pattern.columns[k]], value);
        x[dof] = value * factor[row.start + row.depth].lower;
    }
}

/* Subtracts a matrix times x from y. */
STX_NOINLINE void subtract_product(SparsePattern pattern, const MatrixEntry *matrix, const real *x,
                                   real *y) {
    for (int dof = 0; dof < pattern.dofs; dof++) {
        MatrixRow row = pattern.rows[dof];
        real value = mad(-matrix[row.start + row.depth].lower, x[dof], y[dof]), scale = x[dof];
        for (int k = row.start; k < row.start + row.depth; k++) {
            int column = pattern.columns[k];
            value = mad(-matrix[k].lower, x[column], value);
            y[column] = mad(-matrix[k].upper, scale, y[column]);
        }
        y[dof] = value;
    }
}
