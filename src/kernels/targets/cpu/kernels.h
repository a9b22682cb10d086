/* The step as the CPU runs it, one pack at a time. */
#pragma once

#include <stddef.h>

#include "kernels/model/large_world.h"

typedef struct CpuKernels {
    int lanes;
    size_t (*pack_bytes)(const Job *job);
    /* With a team of more than one, every thread of an OpenMP region calls it. */
    void (*run)(const Job *job, void *memory, int first_world, ThreadRank thread);
    const struct CpuKernels *large; /* those that round alike, for large worlds */
} CpuKernels;

/* kernels.c is built once for each of these and each precision. The last column tests the CPU. */
#ifdef __x86_64__
#define X86_TARGETS(X)                                                                             \
    X(avx512, __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&           \
                  __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("fma"))             \
    X(avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))                       \
    X(scalar, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))                     \
    X(sse2, true)
#else
#define X86_TARGETS(X)
#endif
#define CPU_TARGETS(X) X86_TARGETS(X) X(portable, true)

/* Weak, since a build may leave some out. */
#define X(name, supported)                                                                         \
    __attribute__((weak)) extern const CpuKernels name##_single_kernels, name##_double_kernels;
CPU_TARGETS(X)
#undef X
