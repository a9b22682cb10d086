/* Defines a vector of eight numbers of one world, for the CPU's builds that have one lane. */
#pragma once

#include "kernels/math/lane.h"

#ifndef __CUDACC__
#ifdef __FMA__
#include <immintrin.h>
#endif

typedef scalar Octet __attribute__((vector_size(8 * sizeof(scalar)), aligned(sizeof(scalar))));

#define OCTET_AT(words) (*(const Octet *)(words))

/* Adds the products of eight numbers and an operand to a sum. Single precision fuses them wherever
 * mad() does. */
STX_INLINE void add_products(Octet *sum, const scalar *words, const Octet *operand) {
#if defined STX_SINGLE && defined __FMA__
    *sum = _mm256_fmadd_ps(OCTET_AT(words), *operand, *sum);
#elif defined STX_SINGLE && defined __ARM_FEATURE_FMA
    for (int k = 0; k < 8; k++)
        (*sum)[k] = mad(words[k], (*operand)[k], (*sum)[k]);
#else
    *sum += OCTET_AT(words) * *operand;
#endif
}
#endif
