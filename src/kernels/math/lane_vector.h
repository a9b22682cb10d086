/* Makes a `real` a SIMD vector of worlds. Only lane.h includes it. */
#pragma once

#include <string.h>

#define LANES (STX_VECTOR_BYTES / BY_PRECISION(4, 8))
typedef scalar real __attribute__((vector_size(STX_VECTOR_BYTES)));

typedef uint32_t integer __attribute__((vector_size(4 * LANES)));
typedef int32_t signed_integer __attribute__((vector_size(4 * LANES)));

#define LANE(value, lane) (value)[lane]
#define FOR_LANES(lane, set)                                                                       \
    for (int lane##_left = (int)((set) & ((1U << LANES) - 1)), lane = 0;                           \
         lane##_left && (lane = __builtin_ctz((unsigned)lane##_left), true);                       \
         lane##_left &= lane##_left - 1)

#ifndef STX_PORTABLE
#include <immintrin.h>
#if STX_VECTOR_BYTES == 64
#define X86(operation) BY_PRECISION(_mm512_##operation##_ps, _mm512_##operation##_pd)
#elif STX_VECTOR_BYTES == 32
#define X86(operation) BY_PRECISION(_mm256_##operation##_ps, _mm256_##operation##_pd)
#else
#define X86(operation) BY_PRECISION(_mm_##operation##_ps, _mm_##operation##_pd)
#endif
#endif

typedef BY_PRECISION(int32_t, int64_t) real_bits __attribute__((vector_size(STX_VECTOR_BYTES)));

/* Returns x in every lane. x - 0 folds to a broadcast; x + 0 would not, because of negative
 * zero. */
STX_INLINE real splat(scalar x) {
    return x - (real){0};
}

STX_INLINE real rabs(real x) {
    return (real)((real_bits)x & BY_PRECISION(INT32_MAX, INT64_MAX));
}

#if STX_VECTOR_BYTES == 64
typedef BY_PRECISION(__mmask16, __mmask8) mask;

STX_INLINE mask less(real a, real b) {
    return BY_PRECISION(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ));
}

STX_INLINE mask at_most(real a, real b) {
    return BY_PRECISION(_mm512_cmp_ps_mask(a, b, _CMP_LE_OQ), _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ));
}

STX_INLINE real sel(mask m, real a, real b) {
    return X86(mask_blend)(m, b, a);
}

STX_INLINE void store_if(real *target, mask m, real value) {
    X86(mask_store)(target, m, value);
}

STX_INLINE LaneSet lanes_of(mask m) {
    return m;
}

STX_INLINE mask lanes_mask(LaneSet set) {
    return (mask)set;
}

STX_INLINE real load_first(const scalar *words, int count) {
    return X86(maskz_loadu)((mask)((1U << count) - 1), words);
}

STX_INLINE void store_first(scalar *words, int count, real value) {
    X86(mask_storeu)(words, (mask)((1U << count) - 1), value);
}
#else
/* A mask has 32-bit words in either precision. SSE2 cannot compare wider ones, and gcc 12 crashes
 * where it would have to. */
typedef int32_t mask __attribute__((vector_size(STX_VECTOR_BYTES)));

STX_INLINE mask less(real a, real b) {
    return (mask)(a < b);
}

STX_INLINE mask at_most(real a, real b) {
    return (mask)(a <= b);
}

STX_INLINE real sel(mask m, real a, real b) {
#if STX_VECTOR_BYTES == 32
    return X86(blendv)(b, a, (real)m);
#else
    return (real)((m & (mask)a) | (~m & (mask)b));
#endif
}

STX_INLINE void store_if(real *target, mask m, real value) {
    *target = sel(m, value, *target);
}

STX_INLINE LaneSet lanes_of(mask m) {
#ifdef X86
    return (LaneSet)X86(movemask)((real)m);
#else
    LaneSet set = 0;
    for (int lane = 0; lane < LANES; lane++)
        set |= (LaneSet)(((real_bits)m)[lane] & 1) << lane;
    return set;
#endif
}

STX_INLINE mask lanes_mask(LaneSet set) {
    static const int32_t BITS[2][8] = {{1, 2, 4, 8, 16, 32, 64, 128}, {1, 1, 2, 2, 4, 4, 8, 8}};
    mask bits;
    memcpy(&bits, BITS[BY_PRECISION(0, 1)], sizeof bits);
    return (bits & (int32_t)set) == bits;
}

STX_INLINE real load_first(const scalar *words, int count) {
    real value = {0};
    if (count == LANES)
        memcpy(&value, words, sizeof value);
    for (int lane = 0; lane < count % LANES; lane++)
        value[lane] = words[lane];
    return value;
}

STX_INLINE void store_first(scalar *words, int count, real value) {
    if (count == LANES)
        memcpy(words, &value, sizeof value);
    for (int lane = 0; lane < count % LANES; lane++)
        words[lane] = value[lane];
}
#endif

/* These convert numbers from 0 to 2^31, and round towards zero. */
STX_INLINE integer to_integer(real x) {
    return (integer) __builtin_convertvector(x, signed_integer);
}

STX_INLINE real to_real(integer n) {
    return __builtin_convertvector((signed_integer)n, real);
}

/* These return 0, 1, 2 and so on. gcc would build a vector lane by lane in each call. */
STX_INLINE real_bits lane_indices(void) {
    static const BY_PRECISION(int32_t, int64_t)
        INDICES[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    real_bits indices;
    memcpy(&indices, INDICES, sizeof indices);
    return indices;
}

STX_INLINE real lane_numbers(void) {
    return __builtin_convertvector(lane_indices(), real);
}

/* Picks lanes from a and then b, by a constant `order`. */
STX_INLINE real shuffle(real a, real b, real_bits order) {
#ifdef __clang__ /* Clang lacks gcc's builtin, but recognises the shuffle in this loop. */
    real both = {0};
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        both[lane] = (order[lane] < LANES ? a : b)[order[lane] % LANES];
    return both;
#else
    return __builtin_shuffle(a, b, order);
#endif
}

/* A LaneOrder has the index of a lane in each lane. */
typedef real_bits LaneOrder;

/* Returns lane order[l] of x in each lane l. */
STX_INLINE real permute(real x, LaneOrder order) {
#if STX_VECTOR_BYTES == 64
    return X86(permutexvar)((__m512i)order, x);
#elif STX_VECTOR_BYTES == 32 && defined STX_SINGLE
    return _mm256_permutevar8x32_ps(x, (__m256i)order);
#else
    return shuffle(x, x, order & (LANES - 1));
#endif
}

/* Does the same, but returns zero in each lane whose index is -1. */
STX_INLINE real permute_or_zero(real x, LaneOrder order) {
#if STX_VECTOR_BYTES == 64
    return X86(permutex2var)(x, (__m512i)order, splat(0));
#else
    return (real)((real_bits)permute(x, order) & (order >= 0));
#endif
}

STX_INLINE int count_lanes(LaneSet set) {
    return __builtin_popcount(set);
}

/* Gives the lanes of a set consecutive places from `first` on, and returns the next place. Each
 * place gets its lane in `sources`, and each lane gets its place, or -1, in `places`. */
STX_INLINE int compact_lanes(LaneSet set, int first, LaneOrder *sources, LaneOrder *places) {
    *places = lane_indices() | -1;
    FOR_LANES(lane, set) {
        (*sources)[first] = lane;
        (*places)[lane] = first++;
    }
    return first;
}

/* AVX2 shuffles quickly only within each half of a vector. Other vectors count as one part. */
enum { PART_LANES = STX_VECTOR_BYTES == 32 ? LANES / 2 : LANES };

/* Returns the lanes of a and b alternately, starting at lane `first` of each part. */
STX_INLINE real interleave(real a, real b, int first) {
    real_bits own = lane_indices() & (PART_LANES - 1);
    return shuffle(a, b, lane_indices() - own + first + (own >> 1) + (own & 1) * LANES);
}

/* Returns one component of LANES vectors of three words, which lie end to end. */
STX_INLINE real every_third(const scalar *words, int offset) {
    real_bits place = 3 * lane_indices() + offset,
              is_late = -(place / LANES / 2); /* gcc would not fold a comparison. */
    real early =
        shuffle(load_first(words, LANES), load_first(words + LANES, LANES), place & ~is_late);
    return shuffle(early, load_first(words + 2 * (ptrdiff_t)LANES, LANES),
                   (lane_indices() & ~is_late) | ((place - LANES) & is_late));
}

/* Swaps lane j of real i with lane i of real j. Each perfect shuffle rotates the bits of a word's
 * index by one, so log2(PART_LANES) shuffles transpose the parts, which then swap places. */
STX_INLINE void transpose_lanes(real tile[LANES]) {
    UNROLLED
    for (int span = 1; span < PART_LANES; span *= 2) {
        real before[LANES];
        UNROLLED
        for (int i = 0; i < LANES; i++)
            before[i] = tile[i];
        UNROLLED
        for (int i = 0; i < LANES; i++) {
            int from = i - i % PART_LANES + i % PART_LANES / 2;
            tile[i] =
                interleave(before[from], before[from + PART_LANES / 2], i % 2 * PART_LANES / 2);
        }
    }
    real_bits first_halves = lane_indices() + (lane_indices() & PART_LANES);
    UNROLLED
    for (int i = PART_LANES; i < LANES; i++) {
        real upper = tile[i - PART_LANES];
        tile[i - PART_LANES] = shuffle(upper, tile[i], first_halves);
        tile[i] = shuffle(upper, tile[i], first_halves + PART_LANES);
    }
}

STX_INLINE mask and_not(mask a, mask b) {
    return a & ~b;
}

#ifdef X86
STX_INLINE real square_root(real x) {
    return X86(sqrt)(x);
}

STX_INLINE real rmin(real a, real b) {
    return X86(min)(a, b);
}

STX_INLINE real rmax(real a, real b) {
    return X86(max)(a, b);
}
#else
STX_INLINE real square_root(real x) {
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = BY_PRECISION(sqrtf, sqrt)(x[lane]);
    return x;
}

STX_INLINE real rmin(real a, real b) {
    return sel(less(a, b), a, b);
}

STX_INLINE real rmax(real a, real b) {
    return sel(less(b, a), a, b);
}
#endif

/* Returns the largest lane in every lane. */
STX_INLINE real max_over_lanes(real x) {
    UNROLLED
    for (int span = 1; span < LANES; span *= 2)
        x = rmax(x, shuffle(x, x, lane_indices() ^ span));
    return x;
}

/* Returns a b + c, rounded once wherever the hardware can. */
STX_INLINE real mad(real a, real b, real c) {
#if defined X86 && defined __FMA__
    return X86(fmadd)(a, b, c);
#elif defined __ARM_FEATURE_FMA
    for (int lane = 0; lane < LANES; lane++)
        c[lane] = BY_PRECISION(fmaf, fma)(a[lane], b[lane], c[lane]);
    return c;
#else
    return a * b + c;
#endif
}
