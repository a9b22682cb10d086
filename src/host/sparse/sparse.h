/* Keeps vectors, and matrices in CXSparse's compressed columns, in an arena. A function that
 * returns NULL has marked the arena as exhausted. sparse_adopt() treats a NULL matrix in the same
 * way. */
#pragma once

#define NCOMPLEX /* without this, cs.h would define I and complex */
#include <cs.h>

#include "host/support/arena.h"
#include "host/support/dense.h"

typedef cs_di Sparse;

#define FOR_ENTRIES(entry, matrix, column)                                                         \
    for (int entry = (matrix)->p[column]; entry < (matrix)->p[(column) + 1]; entry++)

double *new_vector(Arena *arena, int length);

/* Returns the largest magnitude, or NaN if any entry is NaN. */
double largest_entry(const double *x, int length);

/* Returns a matrix with no columns yet, and room for the given numbers of columns and entries. */
Sparse *sparse_create(Arena *arena, int rows, int max_columns, size_t max_entries);

/* These two append an empty column, and an entry to the last column. */
void sparse_add_column(Sparse *matrix);
void sparse_add_entry(Sparse *matrix, int row, double value);

/* Moves a matrix that CXSparse allocated into the arena. */
Sparse *sparse_adopt(Arena *arena, Sparse *matrix);

/* Returns an identity matrix, whose array `x` is its diagonal. */
Sparse *sparse_identity(Arena *arena, int size);

int sparse_entries(const Sparse *matrix);
double column_dot(const Sparse *matrix, int column, const double *x);

/* Adds s times a column to y. */
void add_column(double *y, const Sparse *matrix, int column, double s);

/* Adds s M x to y. */
void add_sparse_product(double *y, const Sparse *matrix, const double *x, double s);

/* Sets y = M^T x. */
void transposed_product(double *y, const Sparse *matrix, const double *x);
