/* Fits as many worlds and contacts into a block's shared memory as occupancy allows. */
#include "host/backends/cuda_shape.h"

#include "host/backends/backend.h"

enum { TEAM = MAX_BLOCK_THREADS / WARP }; /* threads for each world in a full block */
enum { MIN_FAST_CONTACTS = 8 };           /* a block shrinks to keep this many in shared memory */
enum { MAX_FAST_CONTACTS = 32 };          /* contacts of a world in shared memory */
enum { SMALL_BLOCK = WARP / TEAM };       /* fewer worlds would leave a warp's lanes empty */

/* An odd number of words puts the worlds of a warp in different banks of shared memory. */
static size_t stride_of(WorldSize size, int64_t contacts) {
    return ((size.without_contacts + size.contact * (size_t)contacts) / size.word | 1) * size.word;
}

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* Returns the most contacts that fit in shared memory without lowering the number of resident
 * blocks. */
static int count_fast_contacts(const CudaLimits *limits, WorldSize size, size_t worlds,
                               int min_contacts) {
    size_t reserved = limits->shared_reserved_per_block;
    size_t blocks =
        limits->shared_per_multiprocessor / (worlds * stride_of(size, min_contacts) + reserved);
    size_t room = limits->shared_per_multiprocessor / (blocks ? blocks : 1) - reserved;
    room = room < limits->shared_per_block ? room : limits->shared_per_block;
    int contacts = min_contacts;
    while (contacts < MAX_FAST_CONTACTS && worlds * stride_of(size, contacts + 1) <= room)
        contacts++;
    return contacts;
}

LaunchConfig choose_shape(const CudaKernels *kernels, const CudaLimits *limits,
                          const Counts *counts, int worlds, int capacity) {
    int min_contacts = (int)smaller(MIN_FAST_CONTACTS, counts->max_contacts);
    LaunchConfig shape = {.worlds_per_block = WARP, .team = TEAM};
    while (shape.worlds_per_block > SMALL_BLOCK &&
           worlds <= shape.worlds_per_block / 2 * limits->multiprocessors)
        shape.worlds_per_block /= 2;
    WorldSize size = kernels->measure(counts, shape.team);
    while ((size_t)shape.worlds_per_block * stride_of(size, min_contacts) >
           limits->shared_per_block) {
        if (shape.worlds_per_block == 1) {
            shape.in_global_memory = true;
            shape.fast_contacts = capacity;
            shape.stride = stride_of(size, capacity);
            return shape;
        }
        shape.worlds_per_block /= 2;
        if (shape.worlds_per_block < SMALL_BLOCK)
            size = kernels->measure(counts, shape.team *= 2);
    }
    shape.fast_contacts = (int)smaller(
        count_fast_contacts(limits, size, (size_t)shape.worlds_per_block, min_contacts), capacity);
    shape.stride = stride_of(size, shape.fast_contacts);
    shape.spill_stride = size.contact * (size_t)(capacity - shape.fast_contacts);
    return shape;
}

int resident_blocks(const CudaLimits *limits, const LaunchConfig *shape) {
    /* The step takes nearly all the registers that a thread can have. */
    int64_t blocks = MAX_BLOCK_THREADS / (shape->worlds_per_block * shape->team);
    size_t shared = shape->in_global_memory ? 0 : shape->stride * (size_t)shape->worlds_per_block;
    size_t fitting =
        limits->shared_per_multiprocessor / size_sum(shared + limits->shared_reserved_per_block, 1);
    return limits->multiprocessors * (int)(fitting ? smaller(blocks, (int64_t)fitting) : 1);
}
