/* Runs a pack through a job's steps, and keeps its state in working memory from the first to the
 * last. The kernels and the reference share these phases, and each has its own for collision and
 * solving. A phase returns false if the pack can go no further. */
#pragma once

#include "kernels/collision/separation_cache.h"
#include "kernels/pipeline/phases.h"

typedef struct Steps {
    SolverResult result;
    mask healthy;
    LaneSet validated;            /* the lanes that were healthy at the start */
    int left;                     /* the number of steps that remain */
    SeparationCache *separations; /* may be NULL */
} Steps;

/* Returns where a pack that lacks capacity records its remaining steps. The pack stops as a whole,
 * so the count is in the row of `counter_world`: the first world of the pack, or on CUDA of the
 * block. */
STX_INLINE int32_t *pack_steps_left(const Job *job, int counter_world) {
    return (int32_t *)job->fields[FIELD_steps_left] + counter_world;
}

/* Returns false if the job concerns none of the pack's worlds. */
STX_INLINE bool begin_steps(const Pack *p, int counter_world, Steps *steps) {
    const Job *job = p->job;
    Steps start = {{ZERO, ZERO, no_lanes()},
                   no_lanes(),
                   0,
                   job->task == TASK_RESUME ? *pack_steps_left(job, counter_world) : job->steps,
                   NULL};
    *steps = start;
    STX_ASSERT(task_advances(job->task) || steps->left == 1);
    if (job->chosen && !pack_any(lanes_mask(chosen_lanes(p))))
        return false;
    gather_state(p);
    steps->healthy = validate_worlds(p);
    steps->validated = lanes_of(steps->healthy);
    gather_warm_start(p, task_solves(job->task));
    return true;
}

STX_INLINE bool assemble_phase(const Pack *p, Steps *steps) {
    assemble_mechanisms(p, steps->healthy);
    return true;
}

/* Ends the collision phase, unless the pack has to wait for more capacity. */
STX_INLINE bool end_collision(const Pack *p, Steps *steps) {
    if (!handle_overflow(p, &steps->healthy))
        return false;
    complete_problem(p);
    return true;
}

/* Only a GPU receives problems from another backend, so a SIMD build has no import. */
STX_INLINE bool import_phase(const Pack *p, Steps *steps) {
    (void)p, (void)steps;
#if LANES == 1
    import_problem(p);
#endif
    STX_ASSERT(LANES == 1);
    return LANES == 1;
}

STX_INLINE bool finish_phase(const Pack *p, Steps *steps) {
    steps->healthy = finish_step(p, &steps->result, steps->healthy, steps->left == 1);
    return true;
}

STX_INLINE void end_steps(const Pack *p, int counter_world, const Steps *steps) {
    if (!task_advances(p->job->task))
        return;
    scatter_state(p, steps->validated);
    if (TEAM_LEADER && p->first_world == counter_world)
        *pack_steps_left(p->job, counter_world) = steps->left;
}
