/* The build sets the instruction set, the precision and their name, STX_TARGET. */
#include "kernels/cpu/kernels.h"

#include "kernels/chores.h"
#include "kernels/solvers/solve.h"

static size_t pack_bytes(const Job *job) {
    return pack_layout(&job->plan.count, 1).contacts + sizeof(Contact) * (size_t)job->capacity +
           scratch_bytes(job);
}

static void run(const Job *job, void *memory, int first_world, Member member) {
    (void)member;
    Layout layout = pack_layout(&job->plan.count, 1);
    Pack pack = pack_open(job, &layout, memory, first_world);
    if (IS_CHORE(job->task))
        do_chore(&pack);
    else
        step_pack(&pack, first_world);
}

extern const CpuKernels STX_LARGE_KERNELS;
const CpuKernels ONE_WORLD(kernels) = {LANES, pack_bytes, run, &STX_LARGE_KERNELS};
