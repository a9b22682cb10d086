/* Makes a `real` one number, for plain C and CUDA. Only lane.h includes it. */
#pragma once

#define LANES 1
typedef scalar real;
typedef int mask;
typedef uint32_t integer;

#define LANE(value, lane) (value)
#define FOR_LANES(lane, set) for (int lane = 0; lane < 1 && (set); lane++)

STX_INLINE real splat(scalar x) {
    return x;
}

STX_INLINE mask less(real a, real b) {
    return a < b;
}

STX_INLINE mask at_most(real a, real b) {
    return a <= b;
}

STX_INLINE mask lanes_mask(LaneSet set) {
    return set != 0;
}

STX_INLINE mask and_not(mask a, mask b) {
    return a & (b ^ 1);
}

STX_INLINE real sel(mask m, real a, real b) {
    return m ? a : b;
}

STX_INLINE void store_if(real *target, mask m, real value) {
    if (m)
        *target = value;
}

STX_INLINE LaneSet lanes_of(mask m) {
    return (LaneSet)m;
}

STX_INLINE real load_first(const scalar *words, int count) {
    (void)count;
    return *words;
}

STX_INLINE void store_first(scalar *words, int count, real value) {
    (void)count;
    *words = value;
}

STX_INLINE void transpose_lanes(const real tile[LANES]) {
    (void)tile;
}

STX_INLINE real every_third(const scalar *words, int offset) {
    return words[offset];
}

STX_INLINE integer to_integer(real x) {
    return (integer)(int32_t)x;
}

STX_INLINE real to_real(integer n) {
    return (real)(int32_t)n;
}

STX_INLINE real lane_numbers(void) {
    return 0;
}

STX_INLINE real max_over_lanes(real x) {
    return x;
}

STX_INLINE real square_root(real x) {
    return BY_PRECISION(sqrtf, sqrt)(x);
}

STX_INLINE real rabs(real x) {
    return BY_PRECISION(fabsf, fabs)(x);
}

#ifdef __CUDACC__
STX_INLINE real mad(real a, real b, real c) {
    return BY_PRECISION(fmaf, fma)(a, b, c);
}

STX_INLINE real rmin(real a, real b) {
    return BY_PRECISION(fminf, fmin)(a, b);
}

STX_INLINE real rmax(real a, real b) {
    return BY_PRECISION(fmaxf, fmax)(a, b);
}
#else
/* Returns a b + c. Only a kernel target with FMA fuses it, to match its vector kernels. Host code
 * never does, so that a compiled model is the same on every machine. */
STX_INLINE real mad(real a, real b, real c) {
#if defined STX_TARGET && (defined __FMA__ || defined __ARM_FEATURE_FMA)
    return BY_PRECISION(fmaf, fma)(a, b, c);
#else
    return a * b + c;
#endif
}

STX_INLINE real rmin(real a, real b) {
    return a < b ? a : b;
}

STX_INLINE real rmax(real a, real b) {
    return a > b ? a : b;
}
#endif
