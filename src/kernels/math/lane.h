/* Defines the number types of the kernels. One source serves three targets:
 *
 *   CPU vectors   `real` holds LANES worlds; an `int` is shared by all of them.
 *   plain C       `real` is one number.
 *   CUDA          `real` is one number, and threadIdx.x picks the world.
 *
 * The build sets STX_SINGLE for single precision and STX_VECTOR_BYTES for vectors; with neither
 * this is plain double-precision C, which host code uses too.
 *
 * Masks come from less() and at_most() and combine with &, | and and_not(). A branch may test
 * any_lane() only to skip work that each lane's own mask would discard, or a world's bits would
 * depend on its neighbours. */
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

/* Returns -1 or 1. Zero of either sign gives 1. */
STX_INLINE real sign_of(real x) {
    return sel(less(x, ZERO), -ONE, ONE);
}

/* Returns the lanes where |x| < bound, which excludes NaN. */
STX_INLINE mask within(real x, scalar bound) {
    return less(rabs(x), splat(bound));
}
