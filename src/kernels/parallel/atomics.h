/* Provides the operations on a word that several threads of a team may change at once. */
#pragma once

#include "kernels/math/lane.h"

#ifdef __CUDACC__
STX_INLINE int atomic_add(int *counter, int count) {
    return atomicAdd(counter, count);
}

STX_INLINE int atomic_swap(int *word, int value) {
    return atomicExch(word, value);
}

STX_INLINE bool atomic_cas(int *word, int expected, int value) {
    return atomicCAS(word, expected, value) == expected;
}

STX_INLINE void atomic_write(int *word, int value) {
    *static_cast<volatile int *>(word) = value;
}

STX_INLINE int atomic_read(const int *word) {
    return *static_cast<const volatile int *>(word);
}

STX_INLINE void atomic_max(int *shared_maximum, int value) {
    atomicMax(shared_maximum, value);
}

/* Raises a number that is not negative. Such numbers are ordered as their bits are. */
STX_INLINE void atomic_raise(scalar *word, scalar value) {
    if (!(value > *static_cast<volatile scalar *>(word)))
        return;
#ifdef STX_SINGLE
    atomicMax(reinterpret_cast<int *>(word), __float_as_int(value));
#else
    atomicMax(reinterpret_cast<long long *>(word), __double_as_longlong(value));
#endif
}
#else
/* NOLINTBEGIN(readability-non-const-parameter): the builtins write through them. */
#ifdef STX_LARGE
STX_INLINE int atomic_add(int *counter, int count) {
    return __atomic_fetch_add(counter, count, __ATOMIC_RELAXED);
}

STX_INLINE int atomic_swap(int *word, int value) {
    return __atomic_exchange_n(word, value, __ATOMIC_RELAXED);
}

STX_INLINE bool atomic_cas(int *word, int expected, int value) {
    return __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

/* Raises a number that is not negative. */
STX_INLINE void atomic_raise(scalar *word, scalar value) {
    scalar seen = 0;
    __atomic_load(word, &seen, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange(word, &seen, &value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
    }
}
#else /* A pack has a single thread on the CPU, and needs no locked instructions. */
STX_INLINE int atomic_add(int *counter, int count) {
    return (*counter += count) - count;
}

STX_INLINE int atomic_swap(int *word, int value) {
    int old = *word;
    *word = value;
    return old;
}

STX_INLINE bool atomic_cas(int *word, int expected, int value) {
    bool is_expected = *word == expected;
    *word = is_expected ? value : *word;
    return is_expected;
}

STX_INLINE void atomic_raise(scalar *word, scalar value) {
    *word = *word < value ? value : *word;
}
#endif

STX_INLINE void atomic_write(int *word, int value) {
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

STX_INLINE int atomic_read(const int *word) {
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

/* Raises a word that other teams may share too. */
STX_INLINE void atomic_max(int *shared_maximum, int value) {
    int seen = atomic_read(shared_maximum);
    while (seen < value && !__atomic_compare_exchange_n(shared_maximum, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}
/* NOLINTEND(readability-non-const-parameter) */
#endif

/* Acts as atomic_raise() in each lane. */
STX_INLINE void raise_lanes(real *word, real value) {
#if LANES > 1
    *word = rmax(value, *word);
#else
    atomic_raise(word, value);
#endif
}
