/* Steps a pack of worlds with the kernels' own collision and solvers. */
#pragma once

#include "kernels/collision/link_pairs.h"
#include "kernels/pipeline/solve.h"
#include "kernels/pipeline/steps.h"

#ifdef STX_PACK_IS_BLOCK
#include "kernels/collision/near_pairs.h"
#endif

STX_INLINE bool collide_phase(const Pack *p, Steps *steps) {
    mask lanes = steps->healthy;
    int pass = 0;
    do
        collide(p, lanes, pass == 0, steps->separations);
    while (repeats_collision(p, pass++, &lanes));
    return end_collision(p, steps);
}

STX_INLINE bool solve_phase(const Pack *p, Steps *steps) {
    prepare_solve(p);
    steps->result = TARGET_NAME(solve)(p, steps->healthy);
    return true;
}

STX_NOINLINE void solve_positions(const Pack *p, mask healthy) {
    Pack pack = *p;
    pack.solves_positions = true;
    keep_in_memory(&pack);
    build_depenetration(&pack);
    TARGET_NAME(solve)(&pack, healthy);
}

STX_INLINE bool solve_positions_phase(const Pack *p, Steps *steps) {
    solve_positions(in_memory(p), steps->healthy);
    return true;
}

STX_INLINE void step_pack(const Pack *p, int counter_world) {
    const Job *job = p->job;
    Steps steps;
    if (!begin_steps(p, counter_world, &steps))
        return;
#ifndef __CUDACC__ /* A GPU's threads have no room for the cache. */
    SeparationCache separations;
    clear_separations(&separations);
    steps.separations = steps.left > 1 ? &separations : NULL;
#endif
    for (; steps.left > 0; steps.left--) {
#define X(name, condition)                                                                         \
    if ((condition) && !name##_phase(p, &steps))                                                   \
        break;
        STEP_PHASES(X)
#undef X
    }
    end_steps(p, counter_world, &steps);
}
