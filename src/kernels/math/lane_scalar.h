/* One world to a `real`: plain C and CUDA. Included by lane.h. */
#pragma once

#define LANES 1
typedef scalar real;
typedef int mask;

#define LANE(value, lane) (value)
#define FOR_LANES(lane, set) for (int lane = 0; lane < 1 && (set); lane++)

FN real splat(scalar x) {
    return x;
}

FN mask less(real a, real b) {
    return a < b;
}

FN mask at_most(real a, real b) {
    return a <= b;
}

FN mask except(mask a, mask b) {
    return a & (b ^ 1);
}

FN real sel(mask m, real a, real b) {
    return m ? a : b;
}

FN void store_if(real *place, mask m, real value) {
    if (m)
        *place = value;
}

FN LaneSet lanes_of(mask m) {
    return (LaneSet)m;
}

FN real load_first(const scalar *words, int count) {
    (void)count;
    return *words;
}

FN void store_first(scalar *words, int count, real value) {
    (void)count;
    *words = value;
}

FN void transpose_lanes(const real square[LANES]) {
    (void)square;
}

FN real root(real x) {
    return BY_PRECISION(sqrtf, sqrt)(x);
}

FN real rabs(real x) {
    return BY_PRECISION(fabsf, fabs)(x);
}

#ifdef __CUDACC__
FN real mad(real a, real b, real c) {
    return BY_PRECISION(fmaf, fma)(a, b, c);
}

FN real rmin(real a, real b) {
    return BY_PRECISION(fminf, fmin)(a, b);
}

FN real rmax(real a, real b) {
    return BY_PRECISION(fmaxf, fmax)(a, b);
}
#else
/* Fused only beside vector kernels that are, so that a model is the same on every machine. */
FN real mad(real a, real b, real c) {
#if defined STX_TARGET && (defined __FMA__ || defined __ARM_FEATURE_FMA)
    return BY_PRECISION(fmaf, fma)(a, b, c);
#else
    return a * b + c;
#endif
}

FN real rmin(real a, real b) {
    return a < b ? a : b;
}

FN real rmax(real a, real b) {
    return a > b ? a : b;
}
#endif
