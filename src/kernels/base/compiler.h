/* Defines inlining, linkage and assertions, for C on the CPU and for CUDA. */
#pragma once

#include <stddef.h>

/* STX_INLINE functions are always inlined. An STX_STAGE is inlined on CUDA alone, so that profiles
 * on the CPU show it. STX_NOINLINE is for large functions that seldom run; they take a pack through
 * in_memory(). STX_HOST_DEVICE functions can be called from the host too. */
#ifdef __CUDACC__
#define STX_INLINE static __device__ __forceinline__
#define STX_STAGE STX_INLINE
#define STX_NOINLINE static __device__ __noinline__ __attribute__((unused))
#define STX_HOST_DEVICE static inline __host__ __device__ __attribute__((unused))
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#else
/* Forced inlining makes a sanitized kernel take four times as long to compile. */
#ifdef STX_NO_FORCED_INLINING
#define STX_INLINE static inline __attribute__((unused))
#else
#define STX_INLINE static inline __attribute__((always_inline, unused))
#endif
#define STX_STAGE static __attribute__((noinline, unused))
#define STX_NOINLINE STX_STAGE
#define STX_HOST_DEVICE static inline __attribute__((unused))
#define UNROLLED _Pragma("GCC unroll 16")
#define ROLLED _Pragma("GCC unroll 1")
#endif

#ifdef __CUDACC__
enum { IS_GPU = 1 };
#else
enum { IS_GPU = 0 };
#endif

/* In the packed build for CUDA, a pack is a thread block. */
#if defined __CUDACC__ && !defined STX_LARGE
#define STX_PACK_IS_BLOCK
#endif

#if defined STX_LARGE && !defined __CUDACC__
#define STX_LARGE_ON_CPU
#endif

#ifdef STX_PACK_IS_BLOCK
enum { IS_BLOCK = 1 };
#else
enum { IS_BLOCK = 0 };
#endif

/* A GPU's thread stalls at the first use of a load. Its loops over global memory therefore load
 * this many items before they use any. */
enum { LOADS_IN_FLIGHT = IS_GPU ? 4 : 1 };
#define FOR_LOADS(k)                                                                               \
    UNROLLED                                                                                       \
    for (int k = 0; k < LOADS_IN_FLIGHT; k++)

/* On a GPU, neighbouring threads read structs that lie far apart. Alignment lets each thread load a
 * chunk of this many bytes at a time. */
enum { CHUNK_BYTES = 16 };
#ifdef __CUDACC__
#define WIDE_ALIGNMENT alignas(CHUNK_BYTES)
#else
#define WIDE_ALIGNMENT
#endif

STX_HOST_DEVICE size_t round_up_to(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

#define PASTE(first, second) first##_##second
#define EXPAND_AND_PASTE(first, second) PASTE(first, second)

/* The CPU compiles each C file of the kernels once for each target, so TARGET_NAME() prefixes their
 * external names with STX_TARGET. CUDA includes those files in one translation unit, where an
 * STX_EXTERN function is STX_NOINLINE and an STX_EXTERN_STAGE is inlined. */
#ifdef STX_TARGET
#define TARGET_NAME(name) EXPAND_AND_PASTE(STX_TARGET, name)
#define STX_EXTERN __attribute__((visibility("hidden")))
#define STX_EXTERN_STAGE STX_EXTERN
#else
#define TARGET_NAME(name) name
#define STX_EXTERN STX_NOINLINE
#define STX_EXTERN_STAGE STX_STAGE
#endif

/* An assertion states an invariant of the code, and never guards against a user's input. Only debug
 * builds for the CPU evaluate it. */
#if defined STX_ASSERTIONS && !defined __CUDACC__
#include <assert.h>
#define STX_CHECKS_ASSERTIONS
#define STX_ASSERT(condition) assert(condition)
#else
#define STX_ASSERT(condition) ((void)0)
#endif
