/* Auto's second pass runs CANAL on the islands that SubADMM has left unconverged. Its cost is
 * bounded: it takes a fixed number of Newton steps at most, and only on islands that are cheap to
 * factor. Each island keeps its best iterate, by the measure of applied_error.h, and keeps
 * SubADMM's solution if no iterate beats that. */
#pragma once

#include "kernels/linear/build_rows.h"
#include "kernels/solvers/admm/backward_error.h"
#include "kernels/solvers/admm/newton_direction.h"
#include "kernels/solvers/rows/applied_error.h"

/* Judges the iterate w with the impulses P(y), and keeps it in each island where it is the best so
 * far. Returns the lanes in which an island is still short of the target. */
STX_NOINLINE mask keep_best(const RowSystem *s, mask lanes) {
    const Pack *p = &s->pack;
    TEAM_FOR(tree, p->plan->count.trees) {
        p->tree[tree].value[TREE_ERROR] = p->tree[tree].value[TREE_SCALED_ERROR] = ZERO;
    }
    TEAM_BLOCKS(b, s) {
        b->vector[VELOCITY] = neg(b->vector[CANAL_NEG_PROJECTION]);
    }
    team_sync();
    ErrorTest test = {ZERO, ZERO, no_lanes(), (scalar)s->options.tolerance, true};
    TEAM_BLOCKS(b, s) {
        real error =
            applied_error(s, b, VELOCITY, dof_vector(s, CANAL_W), dof_vector(s, CANAL_NEG_STEP));

        note_error(p, &test, block_link(p, b), error,
                   b->row == NONE ? constraint_allowance(p, constraint_at(p, b->contact))
                                  : dof_allowance(p, row_dof(p, b->row)));
    }
    spread_over_islands(p, TREE_ERROR);
    spread_over_islands(p, TREE_SCALED_ERROR);
    real worst = ZERO, any_better = ZERO;
    TEAM_FOR(tree, p->plan->count.trees) {
        real *value = p->tree[tree].value;
        mask chosen = lanes & less(ZERO, value[TREE_CHOSEN]);
        mask better = chosen & less(value[TREE_SCALED_ERROR], value[TREE_BEST_SCALED_ERROR]);
        value[TREE_IMPROVED] = sel(better, ONE, ZERO);
        value[TREE_BEST_ERROR] = sel(better, value[TREE_ERROR], value[TREE_BEST_ERROR]);
        value[TREE_BEST_SCALED_ERROR] =
            sel(better, value[TREE_SCALED_ERROR], value[TREE_BEST_SCALED_ERROR]);
        worst = rmax(worst, sel(chosen, value[TREE_BEST_SCALED_ERROR], ZERO));
        any_better = rmax(any_better, value[TREE_IMPROVED]);
    }
    if (pack_any(less(ZERO, system_max(s, any_better))))
        keep_solution(s, VELOCITY, dof_vector(s, CANAL_W), lanes, TREE_IMPROVED);
    return lanes & less(splat(K(AUTO_SECOND_PASS_TARGET)), system_max(s, worst));
}

/* Runs CANAL on the chosen islands, and returns each lane's number of Newton steps. Each lane ends
 * its outer iterations by itself, so that its steps do not depend on the other lanes. */
STX_NOINLINE real run_bounded_canal(const Pack *p, mask live) {
    RowSystem own;
    init_system(&own, p, live);
    own.included = TREE_CHOSEN;
    build_rows(&own);
    const RowSystem *s = system_in_memory(&own);
    mass_scale(s);
    Canal c = start_canal(s);
    LineSearch search = {AUTO_SEARCH_TRIALS, K(AUTO_SEARCH_SLOPE)};
    c.search = search;
    c.penalty = splat(K(AUTO_CANAL_PENALTY));
    real steps = ZERO;
    mask starts_outer = all_lanes();
    for (int step = 0; step < AUTO_NEWTON_STEPS && pack_any(live); step++) {
        if (pack_any(starts_outer)) {
            freeze_sliding(s, c.penalty, starts_outer);
            linearize_canal(s, c.penalty);
        }
        c.stepping = live;
        find_newton_direction(s, live);
        take_newton_step(s, &c);
        steps += sel(live, ONE, ZERO);
        CanalErrors errors = linearize_canal(s, c.penalty);
        live = keep_best(s, live);
        mask continues =
            c.stepping & less(c.steps, splat(AUTO_INNER_STEPS)) &
            less(rmax(K(CANAL_INNER_TOLERANCE) * errors.change, errors.rounding), errors.gradient);
        starts_outer = and_not(live, continues);
        update_multipliers(s, &c, errors, starts_outer);
    }
    return steps;
}

/* Returns the lanes that have an island for the second pass. */
STX_INLINE mask choose_islands(const Pack *p, mask failed) {
    if (!IS_LARGE) { /* A large world's last test has recorded each tree's error already. */
        ErrorTest test = start_test(p, (scalar)p->job->options.tolerance, true);
        test_constraints(p, &test, failed, false);
        spread_over_islands(p, TREE_SCALED_ERROR);
    }
    spread_over_islands(p, TREE_ERROR);
    TEAM_FOR(tree, p->plan->count.trees) {
        real *value = p->tree[tree].value;
        value[TREE_CHOSEN] = sel(failed & less(ONE, value[TREE_SCALED_ERROR]), ONE, ZERO);
        value[TREE_BEST_ERROR] = value[TREE_ERROR];
        value[TREE_BEST_SCALED_ERROR] = value[TREE_SCALED_ERROR];
    }
    Scratch scratch = make_scratch(p);
    FOR_LANES(lane, LANES > 1 ? lanes_of(failed) : 1) {
        Envelope e = make_envelope(p, &scratch, lane);
        lay_out_islands(&e);
    }
    return less(ZERO, largest_over_trees(p, TREE_CHOSEN));
}

STX_NOINLINE SolverResult second_pass(const Pack *p, SolverResult result, mask failed) {
    mask live = choose_islands(p, failed);
    if (!pack_any(live))
        return result;
    result.iterations += run_bounded_canal(p, live);
    result.residual = sel(live, largest_over_trees(p, TREE_BEST_ERROR), result.residual);
    result.converged |= live & at_most(largest_over_trees(p, TREE_BEST_SCALED_ERROR), ONE);
    return result;
}
