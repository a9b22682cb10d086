/* Sparse matrices in CXSparse's compressed columns, and vectors, that live in an arena. A function
 * that returns NULL has marked the arena as exhausted, and takes NULL for a matrix likewise. */
#pragma once

#define NCOMPLEX /* or it would define I and complex */
#include <cs.h>

#include "host/support/arena.h"
#include "host/support/dense.h"

typedef cs_di Sparse;

#define FOR_ENTRIES(entry, matrix, column)                                                         \
    for (int entry = (matrix)->p[column]; entry < (matrix)->p[(column) + 1]; entry++)

double *new_vector(Arena *arena, int length);

/* The largest magnitude, or NaN if there is one. */
double largest_entry(const double *x, int length);

/* With no columns yet, and room for these. */
Sparse *sparse_open(Arena *arena, int rows, int most_columns, size_t most_entries);

/* Appends an empty column, and an entry to the last column. */
void sparse_add_column(Sparse *matrix);
void sparse_add_entry(Sparse *matrix, int row, double value);

/* Moves a result of CXSparse's into the arena. */
Sparse *sparse_adopt(Arena *arena, Sparse *matrix);

/* Its diagonal is its array `x`. */
Sparse *sparse_identity(Arena *arena, int size);

int sparse_entries(const Sparse *matrix);
double column_dot(const Sparse *matrix, int column, const double *x);

/* y += s column */
void add_column(double *y, const Sparse *matrix, int column, double s);

/* y += s M x */
void add_sparse_product(double *y, const Sparse *matrix, const double *x, double s);

/* y = M^T x */
void transposed_product(double *y, const Sparse *matrix, const double *x);
