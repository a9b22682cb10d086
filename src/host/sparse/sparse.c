/* Allocates sparse matrices in an arena, and multiplies with them. */
#include "host/sparse/sparse.h"
#include "kernels/base/compiler.h"

#include <math.h>
#include <string.h>

double *new_vector(Arena *arena, int length) {
    return ARENA_ARRAY(arena, double, length);
}

double largest_entry(const double *x, int length) {
    double largest = 0;
    for (int i = 0; i < length; i++)
        if (fabs(x[i]) > largest || isnan(x[i]))
            largest = fabs(x[i]);
    return largest;
}

Sparse *sparse_create(Arena *arena, int rows, int max_columns, size_t max_entries) {
    if (max_entries > INT_MAX) {
        arena->exhausted = true;
        return NULL;
    }
    Sparse *matrix = ARENA_ARRAY(arena, Sparse, 1);
    int *starts = ARENA_ARRAY(arena, int, (size_t)max_columns + 1);
    int *indices = ARENA_ARRAY(arena, int, max_entries);
    double *values = ARENA_ARRAY(arena, double, max_entries);
    if (!matrix || !starts || !indices || !values)
        return NULL;
    *matrix = (Sparse){
        .nzmax = (int)max_entries, .m = rows, .p = starts, .i = indices, .x = values, .nz = -1};
    return matrix;
}

void sparse_add_column(Sparse *matrix) {
    matrix->p[matrix->n + 1] = matrix->p[matrix->n];
    matrix->n++;
}

void sparse_add_entry(Sparse *matrix, int row, double value) {
    int entry = matrix->p[matrix->n]++;
    STX_ASSERT(entry < matrix->nzmax && row >= 0 && row < matrix->m);
    matrix->i[entry] = row;
    matrix->x[entry] = value;
}

Sparse *sparse_adopt(Arena *arena, Sparse *matrix) {
    if (!matrix) {
        arena->exhausted = true;
        return NULL;
    }
    size_t entries = (size_t)sparse_entries(matrix);
    Sparse *copy = sparse_create(arena, matrix->m, matrix->n, entries);
    if (copy) {
        copy->n = matrix->n;
        memcpy(copy->p, matrix->p, ((size_t)matrix->n + 1) * sizeof(int));
        memcpy(copy->i, matrix->i, entries * sizeof(int));
        memcpy(copy->x, matrix->x, entries * sizeof(double));
    }
    cs_di_spfree(matrix);
    return copy;
}

Sparse *sparse_identity(Arena *arena, int size) {
    Sparse *matrix = sparse_create(arena, size, size, (size_t)size);
    for (int i = 0; matrix && i < size; i++) {
        sparse_add_column(matrix);
        sparse_add_entry(matrix, i, 1);
    }
    return matrix;
}

int sparse_entries(const Sparse *matrix) {
    return matrix->p[matrix->n];
}

double column_dot(const Sparse *matrix, int column, const double *x) {
    double sum = 0;
    FOR_ENTRIES(entry, matrix, column) {
        sum += matrix->x[entry] * x[matrix->i[entry]];
    }
    return sum;
}

void add_column(double *y, const Sparse *matrix, int column, double s) {
    if (s == 0)
        return;
    FOR_ENTRIES(entry, matrix, column) {
        y[matrix->i[entry]] += s * matrix->x[entry];
    }
}

void add_sparse_product(double *y, const Sparse *matrix, const double *x, double s) {
    for (int column = 0; column < matrix->n; column++)
        add_column(y, matrix, column, s * x[column]);
}

void transposed_product(double *y, const Sparse *matrix, const double *x) {
    for (int column = 0; column < matrix->n; column++)
        y[column] = column_dot(matrix, column, x);
}
