/* Steps a pack on the CPU. The build sets the instruction set, the precision and the name of that
 * combination, STX_TARGET. */
#include "kernels/targets/cpu/kernels.h"

#include "kernels/pipeline/step_packed.h"
#include "kernels/targets/cpu/entries.h"

static size_t pack_bytes(const Job *job) {
    return pack_layout(&job->plan.count, 1).contacts +
           sizeof(BodyConstraint) * (size_t)job->capacity + scratch_bytes(job);
}

static void run(const Job *job, void *memory, int first_world, ThreadRank thread) {
    (void)thread;
    Layout layout = pack_layout(&job->plan.count, 1);
    Pack pack = make_pack(job, &layout, memory, first_world);
    if (is_query(job->task))
        TARGET_NAME(run_query)(&pack);
    else if (job->task == TASK_ADJOINT)
        TARGET_NAME(run_adjoint)(&pack);
    else
        step_pack(&pack, first_world);
}

extern const CpuKernels STX_LARGE_KERNELS;
const CpuKernels TARGET_NAME(kernels) = {LANES, pack_bytes, run, &STX_LARGE_KERNELS,
                                         TARGET_NAME(trace)};
