/* Defines a solver's result in each lane, and records it in the batch's arrays. */
#pragma once

#include "kernels/data/access.h"

typedef struct SolverResult {
    real iterations, residual;
    mask converged;
} SolverResult;

/* Records a step's result in the healthy worlds, and advances their clocks. */
STX_STAGE void record_result(const Pack *p, const SolverResult *result, mask healthy) {
    LaneSet converged = lanes_of(result->converged);

    FOR_LANES(lane, TEAM_LEADER ? lanes_of(healthy) : 0) {
        scalar residual = LANE(result->residual, lane);
        int32_t iterations = (int32_t)LANE(result->iterations, lane);
        int32_t *missed_count = WORLD_ROW(p, int32_t, missed_steps, lane);
        int32_t missed = !(converged >> lane & 1);
        *missed_count += *missed_count < INT32_MAX ? missed : 0;
        double *totals = WORLD_ROW(p, double, totals, lane);
        *WORLD_ROW(p, double, time, lane) += p->plan->timestep;
        *WORLD_ROW(p, scalar, residual, lane) = residual;
        *WORLD_ROW(p, int32_t, iterations, lane) = iterations;
        totals[TOTAL_STEPS] += 1;
        totals[TOTAL_UNCONVERGED] += missed;
        totals[TOTAL_ITERATIONS] += iterations;
        totals[TOTAL_RESIDUAL] += residual;
        totals[TOTAL_WORST_RESIDUAL] = fmax(totals[TOTAL_WORST_RESIDUAL], (double)residual);
    }
}
