/* How a solver fared in each lane, and the batch's record of that. */
#pragma once

#include "kernels/data/access.h"

typedef struct SolverResult {
    real iterations, residual;
    mask converged;
} SolverResult;

STX_STAGE void record_result(const Pack *p, const SolverResult *result, mask healthy) {
    LaneSet converged = lanes_of(result->converged);
    real *ctrl_change = &p->ctrl_change[CTRL_CHANGE_TIMER];
    if (TEAM_LEADER)
        *ctrl_change = sel(healthy, rmax(*ctrl_change - p->timestep, ZERO), *ctrl_change);
    FOR_LANES(lane, TEAM_LEADER ? lanes_of(healthy) : 0) {
        scalar residual = LANE(result->residual, lane);
        int32_t iterations = (int32_t)LANE(result->iterations, lane);
        int32_t *misses = WORLD_ROW(p, int32_t, missed_steps, lane);
        int32_t missed = !(converged >> lane & 1);
        *misses += *misses < INT32_MAX ? missed : 0;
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
