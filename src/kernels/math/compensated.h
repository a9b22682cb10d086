/* Error-free transformations, which carry the rounding error of a sum or a product in a second
 * number (Dekker, "A Floating-Point Technique for Extending the Available Precision"). */
#pragma once

#include "kernels/math/lane.h"

/* Returns a + b - sum exactly, by Knuth's two-sum. */
STX_INLINE real sum_error(real a, real b, real sum) {
    real taken = sum - a;
    return (a - (sum - taken)) + (b - taken);
}

/* Returns the leading half of a number's digits. */
STX_INLINE real high_half(real x) {
    real scaled = x * K(sizeof(scalar) == sizeof(float) ? 0x1p12 + 1 : 0x1p27 + 1);
    return scaled - (scaled - x);
}

/* Adds a b to `sum`, and what that rounds away to `low`. */
STX_INLINE void add_exact_product(real *sum, real *low, real a, real b) {
    real a1 = high_half(a), a2 = a - a1, b1 = high_half(b), b2 = b - b1;
    real product = a * b, next = *sum + product;
    *low += (((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2) + sum_error(*sum, product, next);
    *sum = next;
}
