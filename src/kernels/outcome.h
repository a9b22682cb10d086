/* How a solver fared in each lane, and the batch's record of that. */
#pragma once

#include "kernels/access.h"

typedef struct Outcome {
    real iterations, residual;
    mask converged;
} Outcome;

STAGE void record_outcome(const Pack *p, const Outcome *outcome, mask healthy) {
    LaneSet converged = lanes_of(outcome->converged);
    real *unrest = &p->unrest[UNREST_LEFT];
    if (TEAM_LEADER)
        *unrest = sel(healthy, rmax(*unrest - p->timestep, ZERO), *unrest);
    FOR_LANES(lane, TEAM_LEADER ? lanes_of(healthy) : 0) {
        scalar residual = LANE(outcome->residual, lane);
        int32_t iterations = (int32_t)LANE(outcome->iterations, lane);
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
