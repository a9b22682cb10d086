/* The ladder of auto, for the worlds that SubADMM's first pass has left short: CANAL for a world of
 * few dofs, and otherwise the adaptive penalty. Each world climbs by its own residual alone. A pile
 * does not climb: no method brings one to the tolerance in a time that anyone would wait.
 *
 * The first answer stays unless the second converges or is far better. Where constraints contradict
 * each other, a stronger method only winds their impulses up. */
#pragma once

#include "kernels/constraints/saved_solution.h"
#include "kernels/linear/build_rows.h"
#include "kernels/solvers/admm/adaptive.h"
#include "kernels/solvers/admm/tolerance.h"
#include "kernels/solvers/constants.h"
#include "kernels/solvers/rows/solvers.h"

/* By how much estimates pass the slack that their speeds give, at most. */
typedef struct Excess {
    real in_large_islands, elsewhere;
} Excess;

STX_INLINE void note_excess(const Pack *p, Excess *worst, int link, real excess) {
    if (is_in_large_island(p, link)) {
        worst->in_large_islands = rmax(worst->in_large_islands, excess);
    } else {
        worst->elsewhere = rmax(worst->elsewhere, excess);
        note_miss(p, link, less(splat((scalar)p->job->options.tolerance), excess));
    }
}

typedef struct Misses {
    mask in_large_islands, elsewhere;
} Misses;

/* The lanes that miss the tolerance even with their slack. It leaves only the islands unsettled
 * that a second pass is to take. */
STX_NOINLINE Misses still_missing(const Pack *p, const VelocityScale *scale, mask lanes) {
    Excess worst = {ZERO, ZERO};
    TEAM_FOR(index, *p->constraint_count) {
        const BodyConstraint *c = constraint_at(p, index);
        note_excess(p, &worst, c->link[0],
                    square_root(squared_constraint_error(p, c)) -
                        constraint_relative_tolerance(p, scale, c));
    }
    TEAM_FOR(side, p->plan->count.row_entries) {
        int row = p->plan->row_entries[side].row;
        note_excess(p, &worst, row_link(p, row),
                    rabs(entry_error(p, side)) - row_relative_tolerance(p, scale, row));
    }
    real tolerance = splat((scalar)p->job->options.tolerance);
    Misses misses = {no_lanes(),
                     lanes & less(tolerance, team_max(p->reduce_buffer, worst.elsewhere))};
    if (IS_LARGE)
        misses.in_large_islands =
            lanes & less(tolerance, team_max(p->reduce_buffer, worst.in_large_islands));
    mark_converged_islands(p);
    return misses;
}

STX_INLINE mask is_better(const SolverResult *second, real to_beat, mask lanes) {
    return lanes & (second->converged | less(second->residual, to_beat));
}

STX_INLINE SolverResult try_canal(const Pack *p, const VelocityScale *scale, real to_beat,
                                  mask lanes) {
    RowSystem s;
    build_system(&s, p, lanes);
    s.options.iterations = AUTO_CANAL_ITERATIONS;
    s.patience = AUTO_CANAL_PATIENCE;
    s.result.residual = to_beat;
    TEAM_BLOCKS(b, &s) {
        b->relative_tolerance =
            b->row == NONE ? constraint_relative_tolerance(p, scale, constraint_at(p, b->contact))
                           : row_relative_tolerance(p, scale, b->row);
    }
    TARGET_NAME(solve_canal)(&s);
    return s.result;
}

/* The estimate grows with the penalties, and so does what it has to beat. */
STX_INLINE SolverResult try_adapting(const Pack *p, const VelocityScale *scale, real *to_beat,
                                     mask lanes) {
    real factor = ONE;
    SavedSolution saved = saved_solution(p, true);
    SolverResult second = {ZERO, ZERO, no_lanes()};
    swap_solution(p, &saved, no_lanes());
    second = adaptive_subadmm(p, second, lanes, 0, AUTO_HEAVY_ITERATIONS, &factor);
    *to_beat *= rmax(factor, ONE);
    second.converged =
        and_not(lanes, still_missing(p, scale, and_not(lanes, second.converged)).elsewhere);
    swap_solution(p, &saved, and_not(lanes, is_better(&second, *to_beat, lanes)));
    return second;
}

/* A small world has been judged with its slack already. */
STX_INLINE Misses find_misses(const Pack *p, VelocityScale *scale, mask unconverged) {
    if (!IS_LARGE && p->job->options.updates_penalty) {
        Misses misses = {no_lanes(), unconverged};
        return misses;
    }
    measure_velocity_scales(p, false, scale);
    find_heavy_islands(p);
    return still_missing(p, scale, unconverged);
}

STX_NOINLINE SolverResult run_fallback(const Pack *p, SolverResult first, mask healthy) {
    VelocityScale *scale = velocity_scales(p);
    Misses misses = find_misses(p, scale, and_not(healthy, first.converged));
    mask missing = misses.elsewhere;
    first.converged = and_not(healthy, missing | misses.in_large_islands);
    if (!pack_any(missing))
        return first;
    real to_beat = K(FALLBACK_IMPROVEMENT) *
                   (IS_LARGE ? primal_residual(p, UNBOUNDED, no_lanes()) : first.residual);
    SolverResult second = !IS_LARGE && is_small_world(&p->plan->count)
                              ? try_canal(p, scale, to_beat, missing)
                              : try_adapting(p, scale, &to_beat, missing);
    mask improves = and_not(is_better(&second, to_beat, missing), misses.in_large_islands);
    SolverResult both = {first.iterations + second.iterations,
                         sel(improves, second.residual, first.residual),
                         first.converged | and_not(second.converged, misses.in_large_islands)};
    return both;
}
