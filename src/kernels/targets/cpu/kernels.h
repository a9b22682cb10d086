/* The host runs the CPU's kernels through this interface, one pack at a time. */
#pragma once

#include <stddef.h>

#include "kernels/model/large_world.h"

typedef struct CpuKernels {
    int lanes;
    size_t (*pack_bytes)(const Job *job);
    /* Runs a job on one pack. In a team, every thread of the OpenMP region calls it. */
    void (*run)(const Job *job, void *memory, int first_world, ThreadRank thread);
    const struct CpuKernels *large; /* the kernels for large worlds that round as these do */
    /* Does one piece of tracing. Only the kernels of packed worlds have it, and serve all others.
     */
    void (*trace)(const Job *job, const ImageQuery *images, int world, int piece);
} CpuKernels;

/* The kernels are built once for each of these targets and each precision. The second column tests
 * whether this CPU can run the target. */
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

/* The symbols are weak, since a build may leave some targets out. */
#define X(name, supported)                                                                         \
    __attribute__((weak)) extern const CpuKernels name##_single_kernels, name##_double_kernels;
CPU_TARGETS(X)
#undef X
