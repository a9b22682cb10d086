#include "host/support/dense.h"

#include <math.h>

void dense_zero(double *x, ptrdiff_t n) {
    for (ptrdiff_t i = 0; i < n; i++)
        x[i] = 0;
}

void dense_copy(double *to, const double *from, ptrdiff_t n) {
    for (ptrdiff_t i = 0; i < n; i++)
        to[i] = from[i];
}

double dense_dot(const double *x, const double *y, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

void dense_add_scaled(double *y, const double *x, double s, int n) {
    if (s == 0)
        return;
    for (int i = 0; i < n; i++)
        y[i] += s * x[i];
}

void dense_add_outer(double *matrix, const double *x, const double *y, double s, int n) {
    for (int i = 0; i < n; i++)
        dense_add_scaled(ROW(matrix, i, n), y, s * x[i], n);
}

bool cholesky_factor(double *matrix, int n) {
    for (int i = 0; i < n; i++) {
        double *row = ROW(matrix, i, n);
        for (int j = 0; j < i; j++)
            row[j] = (row[j] - dense_dot(row, ROW(matrix, j, n), j)) / ROW(matrix, j, n)[j];
        double pivot = row[i] - dense_dot(row, row, i);
        if (!(pivot > 0))
            return false;
        row[i] = sqrt(pivot);
    }
    return true;
}

void cholesky_solve(const double *factor, double *x, int n) {
    for (int i = 0; i < n; i++)
        x[i] = (x[i] - dense_dot(ROW(factor, i, n), x, i)) / ROW(factor, i, n)[i];
    for (int i = n - 1; i >= 0; i--) {
        x[i] /= ROW(factor, i, n)[i];
        dense_add_scaled(x, ROW(factor, i, n), -x[i], i);
    }
}
