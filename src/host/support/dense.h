/* These helpers work on vectors and row-major matrices in double precision, for code that is plain
 * rather than fast. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define ROW(matrix, index, width) ((matrix) + (ptrdiff_t)(index) * (ptrdiff_t)(width))

void dense_zero(double *x, ptrdiff_t n);
void dense_copy(double *to, const double *from, ptrdiff_t n);
double dense_dot(const double *x, const double *y, int n);

/* Computes y += s x. */
void dense_add_scaled(double *y, const double *x, double s, int n);
