/* A step waits on latency, so a GPU's speed is the number of worlds that it holds at once. Shared
 * memory bounds that number, and registers bound the threads that those worlds share. A block is
 * one warp where possible, so that a hard world holds up few others. */
#include "host/backends/cuda_shape.h"

#include "host/backends/backend.h"

enum { MAX_WARPS = MAX_BLOCK_THREADS / WARP }; /* on a multiprocessor */

enum { MIN_FAST_CONTACTS = 4 }; /* contacts that a world keeps in shared memory */
enum { SHARED_UNIT = 128 };     /* bytes in which shared memory is allocated */

static int smaller(int64_t a, int64_t b) {
    return (int)(a < b ? a : b);
}

/* An odd number of chunks puts the worlds of a warp in different banks. */
static size_t stride_of(WorldSize size, int contacts) {
    return ((size.without_contacts + size.contact * (size_t)contacts) / CHUNK_BYTES | 1) *
           CHUNK_BYTES;
}

/* Returns the number of blocks that a multiprocessor has shared memory for. */
static int fitting_blocks(const CudaLimits *limits, int worlds, size_t stride) {
    size_t bytes = (size_t)worlds * stride + STATIC_SHARED_BYTES;
    if (bytes > limits->shared_per_block)
        return 0;
    return smaller(MAX_WARPS,
                   (int64_t)(limits->shared_per_multiprocessor /
                             round_up(bytes + limits->shared_reserved_per_block, SHARED_UNIT)));
}

LaunchConfig choose_shape(const CudaKernels *kernels, const CudaLimits *limits,
                          const Counts *counts, int worlds, int capacity) {
    WorldSize size = kernels->measure(counts, MAX_BLOCK_THREADS);
    size_t least = stride_of(size, smaller(MIN_FAST_CONTACTS, counts->max_contacts));
    int wanted = (worlds - 1) / limits->multiprocessors + 1, in_block = 1;
    /* Twice the worlds in a warp have half the team each, which pays only if many more then fit. */
    while (in_block < MAX_BLOCK_WORLDS && wanted > in_block * MAX_WARPS &&
           4 * fitting_blocks(limits, 2 * in_block, least) >= 3 * MAX_WARPS)
        in_block *= 2;
    int blocks = fitting_blocks(limits, in_block, least);
    LaunchConfig shape = {
        .worlds_per_block = in_block, .team = WARP / in_block, .in_global_memory = !blocks};
    blocks = smaller(blocks ? blocks : MAX_WARPS, (wanted - 1) / in_block + 1);
    while (in_block == 1 && 2 * shape.team * blocks <= MAX_BLOCK_THREADS)
        shape.team *= 2;
    shape.max_blocks = blocks * limits->multiprocessors;
    while (shape.fast_contacts < capacity &&
           (shape.in_global_memory ||
            fitting_blocks(limits, in_block, stride_of(size, shape.fast_contacts + 1)) >= blocks))
        shape.fast_contacts++;
    shape.stride = stride_of(size, shape.fast_contacts);
    shape.spill_stride = size.contact * (size_t)(capacity - shape.fast_contacts);
    return shape;
}

/* A block takes at most this many usual steps in a launch. One takes 0.1 to 5 ms, which leaves a
 * margin below the 2 s of a display's watchdog. */
enum { MAX_BLOCK_STEPS = 64 };

/* A usual step is one of SubADMM with at most this many iterations, and without SDFs. */
enum { MAX_USUAL_ITERATIONS = 100 };

/* A search of this many cells counts as one more such step. */
enum { CELLS_PER_STEP = 32 };

int steps_in_launch(const Job *job, int packs) {
    const Counts *counts = &job->plan.count;
    if (!solves_in_form(job->options.solver, FORM_TREE) ||
        job->options.iterations > MAX_USUAL_ITERATIONS || counts->has_sdf_pairs)
        return 1;
    int steps = MAX_BLOCK_STEPS / packs / (1 + counts->longest_search / CELLS_PER_STEP);
    return steps ? steps : 1;
}
