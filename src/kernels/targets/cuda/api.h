/* This is the interface that the CUDA library offers the host library, which loads it on demand.
 * The CUDA library only moves memory and launches kernels; the host library makes every decision.
 *
 * Functions return NULL on success, and otherwise an error message. None changes the caller's
 * current device, and those that take a stream return before their work is done, except wait(). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stiction/device.h>

#include "kernels/model/cuda_sizes.h"
#include "kernels/targets/cuda/large_api.h"

typedef struct CudaLimits {
    int multiprocessors;
    int double_slowdown; /* how many times slower its arithmetic is in double precision */
    size_t shared_per_block, shared_per_multiprocessor, shared_reserved_per_block;
} CudaLimits;

/* These are the bytes of a world without its contacts, of one contact, and of each thread's
 * buffers for collision. */
typedef struct WorldSize {
    size_t without_contacts, contact, buffers;
} WorldSize;

/* A launch of packed worlds gives each world `stride` bytes for its arrays and its first
 * `fast_contacts`. They are in shared memory, or in `memory` if `in_global_memory` is set. The
 * other contacts are in `spill`. `memory`, `spill` and `scratch` are indexed by position in the
 * grid, whose blocks take one pack after another. */
typedef struct LaunchConfig {
    int worlds_per_block, team;
    int fast_contacts;
    size_t stride;
    bool in_global_memory;
    char *memory; /* global memory, which is used only if `in_global_memory` is set */
    char *spill;
    size_t spill_stride;
    char *scratch;
    size_t scratch_stride;
    char *buffers; /* see geometry/buffers.h */
    int max_blocks;
    int chunk; /* Launches that run at once have different chunks, each with its own memory. */
} LaunchConfig;

typedef struct CudaKernels {
    WorldSize (*measure)(const Counts *counts, int team);
    size_t (*measure_scratch)(const Job *job);
    CudaFault (*prepare)(int device, const CudaLimits *limits);
    CudaFault (*launch)(int device, const Job *job, const LaunchConfig *shape, void *stream);
    CudaFault (*trace)(int device, const Job *job, const ImageQuery *images, void *stream);
    const LargeKernels *large;
} CudaKernels;

typedef struct CudaApi {
    int version;
    CudaFault (*count)(int *devices);
    /* Sets `device` to that of the stream, or else, if it is negative, to the current one. */
    CudaFault (*find_device)(void *stream, int *device);
    CudaFault (*describe)(int device, stx_device *description, CudaLimits *limits);
    CudaFault (*allocate)(int device, size_t bytes, bool pinned, void **memory);
    void (*release)(int device, bool pinned, void *memory);
    CudaFault (*create_stream)(int device, void **stream);
    void (*destroy_stream)(int device, void *stream);
    CudaFault (*clear)(int device, void *memory, size_t bytes, void *stream);
    CudaFault (*copy)(int device, void *to, const void *from, size_t bytes, void *stream);
    /* Allocates `memory` if it is NULL, and copies any bytes `from` the host to it at once. It uses
     * none of the caller's streams, so it may be called while one is being captured. */
    CudaFault (*install)(int device, void **memory, const void *from, size_t bytes);
    CudaFault (*copy_rows)(int device, RowCopy rows, void *stream);
    CudaFault (*wait)(int device, void *stream);
    /* Makes later work on `stream` wait for what `earlier` holds now. */
    CudaFault (*order_after)(int device, void *stream, void *earlier);
    const CudaKernels *single_kernels, *double_kernels;
    const CudaLibraries *libraries;
} CudaApi;

/* The version includes the size of a Job, since the two libraries must come from one build. */
#define CUDA_API_VERSION                                                                           \
    ((STX_VERSION_MAJOR << 26 | STX_VERSION_MINOR << 19 | STX_VERSION_PATCH << 13) +               \
     (int)sizeof(Job))
