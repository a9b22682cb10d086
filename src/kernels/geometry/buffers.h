/* Declares the colliders' large arrays. They are on the stack on the CPU. A GPU's driver reserves
 * the deepest stack for every thread that the card could hold, whether or not it runs. There the
 * arrays are therefore in the working memory, and only models that use them pay for them. */
#pragma once

#include "kernels/math/lane.h"
#include "kernels/model/plan.h"

/* Each row gives a buffer and its length in reals. One buffer holds one array at a time. */
/* clang-format off */
#define CONVEX_BUFFERS(X) \
    X(convex_candidates, 240) \
    X(inner_candidates,  80) \
    X(edge_candidates,   40) \
    X(clipped_edges,     72) \
    X(hfield_polygon,    36) \
    X(recorded_candidates, 240)
#define SDF_BUFFERS(X) \
    X(sdf_candidates,    960) \
    X(sdf_contacts,      960) \
    X(vertex_samples,    320) \
    X(minima,            132) \
    X(convex_query,      80) \
    X(sdf_shapes,        64)
/* clang-format on */

#ifdef __CUDACC__
struct ColliderBuffers {
#define X(name, length) real name[length];
    CONVEX_BUFFERS(X)
    SDF_BUFFERS(X)
#undef X
};

/* Returns the bytes of one thread's buffers. */
STX_HOST_DEVICE size_t collider_buffer_bytes(const Counts *counts) {
    return counts->has_sdf_pairs      ? sizeof(ColliderBuffers)
           : counts->has_convex_pairs ? offsetof(ColliderBuffers, sdf_candidates)
                                      : 0;
}

struct BlockBuffers {
    char *first;
    size_t stride;
};

/* NOLINTNEXTLINE(bugprone-dynamic-static-initializers): shared memory has no initialiser. */
static __shared__ BlockBuffers block_buffers;

/* Gives the block its part of the grid's buffers. One thread calls this, before a barrier. */
STX_INLINE void place_collider_buffers(const Counts *counts, char *memory) {
    size_t stride = collider_buffer_bytes(counts), block = blockIdx.y * gridDim.x + blockIdx.x;
    block_buffers = {memory + stride * block * blockDim.x * blockDim.y, stride};
}

STX_INLINE ColliderBuffers *own_buffers(void) {
    size_t thread = threadIdx.y * blockDim.x + threadIdx.x;
    return reinterpret_cast<ColliderBuffers *>(block_buffers.first + block_buffers.stride * thread);
}

#define DECLARE_ARRAY(type, name, length, buffer)                                                  \
    static_assert(sizeof(type[length]) <= sizeof(ColliderBuffers::buffer), "the buffer is short"); \
    type *name = reinterpret_cast<type *>(own_buffers()->buffer)
#else
#define DECLARE_ARRAY(type, name, length, buffer) type name[length]
#endif
