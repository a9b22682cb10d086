/* Fixes the floating-point mode while a pack runs, since a world's bits must not depend on the mode
 * that the caller has set. Single precision flushes denormals to zero, as the CUDA build does,
 * because decaying impulses reach them and they are slow. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#if defined __x86_64__
#include <xmmintrin.h>

typedef unsigned FloatMode;

static inline FloatMode enter_float_mode(bool flush_denormals) {
    const FloatMode nearest_without_traps = 0x1F80, flush = 0x8040;
    FloatMode before = _mm_getcsr();
    _mm_setcsr(nearest_without_traps | (flush_denormals ? flush : 0));
    return before;
}

static inline void leave_float_mode(FloatMode before) {
    _mm_setcsr(before);
}
#elif defined __aarch64__
typedef uint64_t FloatMode;

static inline void leave_float_mode(FloatMode before) {
    __asm__ volatile("msr fpcr, %0" : : "r"(before) : "memory");
}

static inline FloatMode enter_float_mode(bool flush_denormals) {
    FloatMode before = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(before));
    leave_float_mode(flush_denormals ? 1U << 24 : 0);
    return before;
}
#else
#include <fenv.h>

typedef fenv_t FloatMode;

static inline FloatMode enter_float_mode(bool flush_denormals) {
    (void)flush_denormals;
    FloatMode before;
    fegetenv(&before);
    fesetenv(FE_DFL_ENV);
    return before;
}

static inline void leave_float_mode(FloatMode before) {
    fesetenv(&before);
}
#endif
