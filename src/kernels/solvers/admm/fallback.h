/* Runs auto's fallback solver on the worlds that SubADMM's first pass has left unconverged: CANAL
 * for a world of few dofs, and otherwise the adaptive penalty. Each world's own residual alone
 * decides whether it falls back. A large island never does, since no solver brings one to the
 * tolerance in a practical time.
 *
 * The first solution stays unless the second converges or is far better. Where constraints
 * contradict each other, a stronger solver only inflates their impulses. */
#pragma once

#include "kernels/constraints/saved_solution.h"
#include "kernels/linear/build_rows.h"
#include "kernels/model/solver_constants.h"
#include "kernels/solvers/admm/adaptive.h"
#include "kernels/solvers/admm/tolerance.h"
#include "kernels/solvers/rows/solvers.h"

/* Excess holds the largest amounts by which error estimates exceed their relative tolerances. */
typedef struct Excess {
    real in_large_islands, elsewhere;
} Excess;

STX_INLINE void accumulate_excess(const Pack *p, Excess *worst, int link, real excess) {
    if (is_in_large_island(p, link)) {
        worst->in_large_islands = rmax(worst->in_large_islands, excess);
    } else {
        worst->elsewhere = rmax(worst->elsewhere, excess);
        flag_island_if(p, link, less(splat((scalar)p->job->options.tolerance), excess));
    }
}

typedef struct FailedLanes {
    mask in_large_islands, elsewhere;
} FailedLanes;

/* Returns the lanes that fail the tolerance even with the relative tolerance added. Afterwards,
 * only the islands that the fallback solver should take are unconverged. */
STX_NOINLINE FailedLanes test_relative_tolerance(const Pack *p, const VelocityScale *scale,
                                                 mask lanes) {
    Excess worst = {ZERO, ZERO};
    TEAM_FOR(index, *p->constraint_count) {
        const BodyConstraint *c = constraint_at(p, index);
        accumulate_excess(p, &worst, c->link[0],
                          square_root(squared_constraint_error(p, c)) -
                              constraint_relative_tolerance(p, scale, c));
    }
    TEAM_FOR(entry, p->plan->count.row_entries) {
        int row = p->plan->row_entries[entry].row;
        accumulate_excess(p, &worst, row_link(p, row),
                          rabs(entry_error(p, entry)) - row_relative_tolerance(p, scale, row));
    }
    real tolerance = splat((scalar)p->job->options.tolerance);
    FailedLanes failed = {no_lanes(),
                          lanes & less(tolerance, team_max(p->reduce_buffer, worst.elsewhere))};
    if (IS_LARGE)
        failed.in_large_islands =
            lanes & less(tolerance, team_max(p->reduce_buffer, worst.in_large_islands));
    mark_converged_islands(p);
    return failed;
}

STX_INLINE mask is_better(const SolverResult *second, real to_beat, mask lanes) {
    return lanes & (second->converged | less(second->residual, to_beat));
}

STX_INLINE SolverResult try_canal(const Pack *p, const VelocityScale *scale, real to_beat,
                                  mask lanes) {
    RowSystem s;
    build_system(&s, p, lanes);
    s.options.iterations = AUTO_CANAL_ITERATIONS;
    s.max_stalled_iterations = AUTO_CANAL_MAX_STALLED;
    s.result.residual = to_beat;
    TEAM_BLOCKS(b, &s) {
        b->relative_tolerance =
            b->row == NONE ? constraint_relative_tolerance(p, scale, constraint_at(p, b->contact))
                           : row_relative_tolerance(p, scale, b->row);
    }
    TARGET_NAME(solve_canal)(&s);
    return s.result;
}

/* Runs the adaptive penalty, and keeps its solution where that is better. The error estimate grows
 * with the penalties, so `to_beat` is scaled up likewise. */
STX_INLINE SolverResult try_adaptive_penalty(const Pack *p, const VelocityScale *scale,
                                             real *to_beat, mask lanes) {
    real factor = ONE;
    SavedSolution saved = saved_solution(p, true);
    SolverResult second = {ZERO, ZERO, no_lanes()};
    swap_solution(p, &saved, no_lanes());
    second = adaptive_subadmm(p, second, lanes, 0, AUTO_HEAVY_ITERATIONS, &factor);
    *to_beat *= rmax(factor, ONE);
    second.converged = and_not(
        lanes, test_relative_tolerance(p, scale, and_not(lanes, second.converged)).elsewhere);
    swap_solution(p, &saved, and_not(lanes, is_better(&second, *to_beat, lanes)));
    return second;
}

/* Returns the lanes that need the fallback solver. A first pass with penalty updates has applied
 * the relative tolerance already. */
STX_INLINE FailedLanes find_failed_lanes(const Pack *p, VelocityScale *scale, mask unconverged) {
    if (!IS_LARGE && p->job->options.updates_penalty) {
        FailedLanes failed = {no_lanes(), unconverged};
        return failed;
    }
    measure_velocity_scales(p, false, scale);
    find_heavy_islands(p);
    return test_relative_tolerance(p, scale, unconverged);
}

STX_NOINLINE SolverResult run_fallback(const Pack *p, SolverResult first, mask healthy) {
    VelocityScale *scale = velocity_scales(p);
    FailedLanes failed = find_failed_lanes(p, scale, and_not(healthy, first.converged));
    mask retried = failed.elsewhere;
    first.converged = and_not(healthy, retried | failed.in_large_islands);
    if (!pack_any(retried))
        return first;
    real to_beat = K(FALLBACK_IMPROVEMENT) *
                   (IS_LARGE ? primal_residual(p, UNBOUNDED, no_lanes()) : first.residual);
    SolverResult second = !IS_LARGE && is_small_world(&p->plan->count)
                              ? try_canal(p, scale, to_beat, retried)
                              : try_adaptive_penalty(p, scale, &to_beat, retried);
    mask improves = and_not(is_better(&second, to_beat, retried), failed.in_large_islands);
    SolverResult both = {first.iterations + second.iterations,
                         sel(improves, second.residual, first.residual),
                         first.converged | and_not(second.converged, failed.in_large_islands)};
    return both;
}
