/* The build sets the instruction set, the precision and the name STX_KERNELS. */
#include "kernels/cpu/kernels.h"

#include "kernels/solvers/solve.h"

static size_t pack_bytes(const Job *job) {
    return pack_layout(&job->plan.count, 1).contacts + sizeof(Contact) * (size_t)job->capacity;
}

static void run(const Job *job, void *memory, int first_world) {
    Layout layout = pack_layout(&job->plan.count, 1);
    Pack pack = pack_open(job, &layout, memory, first_world);
    run_pack(&pack, first_world);
}

const CpuKernels STX_KERNELS = {LANES, pack_bytes, run};
