/* The dense helpers are plain loops, which sum in the order of the indices. */
#include "host/support/dense.h"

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
