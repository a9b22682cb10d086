/* Defines the number types of the kernels. One source serves three targets:
 *
 *   CPU vectors   `real` holds LANES worlds; an `int` is shared by all of them.
 *   plain C       `real` is one number.
 *   CUDA          `real` is one number, and threadIdx.x picks the world.
 *
 * The build sets STX_SINGLE for single precision and STX_VECTOR_BYTES for vectors; with neither
 * this is plain double-precision C, which host code uses too.
 *
 * An `integer` has an unsigned 32-bit number for each world. Masks come from less() and at_most()
 * and combine with &, | and and_not(). A branch may test any_lane() only to skip work that each
 * lane's own mask would discard, or a world's bits would depend on its neighbours. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/base/compiler.h"

#ifdef STX_SINGLE
typedef float scalar;
#define BY_PRECISION(for_single, for_double) for_single
#else
typedef double scalar;
#define BY_PRECISION(for_single, for_double) for_double
#endif

/* K() must wrap every literal, since a vector of floats refuses a double operand. */
#define K(x) ((scalar)(x))

/* Bit l of a LaneSet stands for lane l. */
typedef uint32_t LaneSet;

#ifdef STX_VECTOR_BYTES
#include "kernels/math/lane_vector.h"
#else
#include "kernels/math/lane_scalar.h"
#endif

#define ZERO splat(0)
#define ONE splat(1)
#define UNBOUNDED K(1e30) /* a finite stand-in for infinity */
#define EPSILON BY_PRECISION(0x1p-23, 0x1p-52)

/* WORDS() is the number of reals in a struct of reals. */
#define WORDS(type) ((int)sizeof(type) / (int)sizeof(real))

STX_INLINE bool any_lane(mask m) {
    return lanes_of(m) != 0;
}

STX_INLINE mask all_lanes(void) {
    return less(ZERO, ONE);
}

STX_INLINE mask no_lanes(void) {
    return less(ONE, ZERO);
}

STX_INLINE real clamp(real x, real low, real high) {
    return rmin(rmax(x, low), high);
}

STX_INLINE real square(real x) {
    return x * x;
}

/* Returns 1 or 0, without a branch. */
STX_INLINE real one_if(mask m) {
#if LANES > 1
    return sel(m, ONE, ZERO);
#else
    return (real)m;
#endif
}

/* Returns -1 or 1. Zero of either sign gives 1. */
STX_INLINE real sign_of(real x) {
    return sel(less(x, ZERO), -ONE, ONE);
}

/* Returns the lanes where |x| < bound, which excludes NaN. */
STX_INLINE mask within(real x, scalar bound) {
    return less(rabs(x), splat(bound));
}

STX_INLINE integer splat_integer(uint32_t n) {
    integer zero = {0};
    return zero + n;
}

/* Returns the lanes in which two whole numbers are equal. */
STX_INLINE mask are_equal(real a, real b) {
    return within(a - b, K(0.5));
}

/* Returns the lanes whose `count` includes an index. */
STX_INLINE mask includes(real count, int index) {
    return less(splat((scalar)index), count);
}

STX_INLINE int first_lane(mask m) {
    STX_ASSERT(any_lane(m));
#if LANES > 1
    return __builtin_ctz(lanes_of(m));
#else
    (void)m;
    return 0;
#endif
}

/* Returns the index that the first lane `left` holds, and moves all lanes that hold it to `same`.
 * Lanes that index an array differently take their turns in this way. */
STX_INLINE int take_index(real indices, mask *left, mask *same) {
    scalar index = LANE(indices, first_lane(*left));
    *same = LANES > 1 ? *left & are_equal(indices, splat(index)) : *left;
    *left = LANES > 1 ? and_not(*left, *same) : no_lanes();
    return (int)index;
}

/* Copies a struct of `count` reals in some lanes. */
STX_INLINE void store_words_if(void *target, mask m, const void *values, int count) {
    UNROLLED
    for (int word = 0; word < count; word++)
        store_if((real *)target + word, m, ((const real *)values)[word]);
}
