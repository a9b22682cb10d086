/* SubADMM is the subsystem-based ADMM of Lee, Lee, Park, Yun and Lee, "Variations of Augmented
 * Lagrangian for Robotic Multi-Contact Simulation", here with a penalty beta for each constraint
 * and over-relaxation by alpha.
 *
 * The index s runs over the sides of a body constraint, or the entries of a joint row. Each has a
 * copy z_s of its velocity, and a coefficient c_s, which is 1 or -1 for a side. An iteration is
 *
 *     per constraint   y_s = beta_s z_s + alpha beta_s (J_s dv - z_s) - c_s lambda
 *                      lambda = T(-(sum c_s y_s / beta_s + e) / (sum c_s^2 / beta_s + R))
 *                      beta_s z_s = y_s + c_s lambda
 *     per tree         (A + sum beta_s J_s^T J_s) dv = b + sum J_s^T (beta_s z_s + c_s lambda)
 *
 * z_s is stored only as part of rhs_impulse = beta_s z_s + c_s lambda. After a constraint update, z
 * and lambda obey the contact law exactly, so the problem is solved if the tree solve returns
 * J_s dv = z_s. The iteration stops on the test of backward_error.h. A lane that has converged
 * keeps its rhs_impulse, and so its dv. */
#pragma once

#include "kernels/data/solver_result.h"
#include "kernels/linear/aba.h"
#include "kernels/solvers/admm/backward_error.h"

#include "kernels/solvers/admm/merged_slots.h"
#include "kernels/solvers/admm/penalties.h"

/* Returns beta (dv - z_s) for a row entry, given its impulse c_s lambda. */
STX_INLINE real entry_residual(const Pack *p, int entry, int dof, real applied) {
    const RowEntryWork *work = &p->entry_work[entry];
    return mad(work->penalty, p->dv[dof], applied - work->rhs_impulse);
}

/* Returns y_s for a row entry. */
STX_INLINE real relaxed_entry(const Pack *p, int entry, int dof, real impulse, real alpha) {
    real applied = p->coefficient[entry] * impulse;
    return mad(entry_residual(p, entry, dof, applied), alpha,
               mad(applied, splat(-2), p->entry_work[entry].rhs_impulse));
}

STX_INLINE void store_entry_rhs(const Pack *p, int entry, real relaxed, real impulse, mask live) {
    store_if(&p->entry_work[entry].rhs_impulse, live,
             mad(p->coefficient[entry], impulse + impulse, relaxed));
}

/* Updates lambda and z of one joint row. The first entry is handled outside the loops, since most
 * rows have no other. */
STX_INLINE void update_row(const Pack *p, const JointRow *own, int row, real alpha, mask live) {
    int first = own->first_entry, second = own->second_entry;
    real old = p->row_impulse[row], relaxed = relaxed_entry(p, first, own->dof, old, alpha);
    real sum = mad(p->entry_work[first].lever, relaxed, p->row_work[row]);
    for (int entry = second; entry != NONE; entry = p->plan->row_entries[entry].next)
        sum = mad(p->entry_work[entry].lever,
                  relaxed_entry(p, entry, p->plan->row_entries[entry].dof, old, alpha), sum);
    real impulse = clamp(sum, p->row[row].low, p->row[row].high);
    store_entry_rhs(p, first, relaxed, impulse, live);
    for (int entry = second; entry != NONE; entry = p->plan->row_entries[entry].next)
        store_entry_rhs(p, entry,
                        relaxed_entry(p, entry, p->plan->row_entries[entry].dof, old, alpha),
                        impulse, live);
    store_if(&p->row_impulse[row], live, impulse);
}

STX_INLINE void update_body_constraints(const Pack *p, real alpha, mask live) {
#ifdef STX_LARGE_ON_CPU
    if (live)
        sweep_in_runs(p, SWEEP_UPDATE, alpha);
#else
    TEAM_FOR(index, any_lane(live) ? *p->constraint_count : 0) {
        if (is_constraint_live(p, index, live))
            update_slot(p, index, alpha, live);
    }
#endif
}

STX_STAGE void update_constraints(const Pack *p, scalar alpha, mask live) {
    update_body_constraints(p, splat(alpha), live);
    if (any_lane(live)) {
        const JointRow *rows = p->plan->rows;
        TEAM_FOR(row, p->plan->count.rows) {
            if (!has_converged(p, row_link(p, row)))
                update_row(p, &rows[row], row, splat(alpha), live);
        }
    }
    team_sync();
}

STX_STAGE void solve_trees(const Pack *p, const Forest *forest) {
    Forest own = *forest;
    own.has_side_impulses = true;
    tree_solve(p, IS_GPU + IS_LARGE > 0 ? &own : forest);
}

/* Sets a row's penalties, and precomputes its update: before its projection, lambda is row_work
 * plus the sum of each entry's lever times its y_s. */
STX_INLINE void set_row_penalty(const Pack *p, int row, real factor, mask lanes) {
    real scale = -ONE / mad(factor, p->row[row].compliance, row_invweight(p, row));
    p->row_work[row] = sel(lanes, scale * factor * p->row[row].offset, p->row_work[row]);
    FOR_ROW_ENTRIES(entry, p, row) {
        RowEntryWork *work = &p->entry_work[entry];
        real invweight = entry_invweight(p, entry);
        work->penalty = sel(lanes, factor / invweight, work->penalty);
        work->lever = sel(lanes, scale * invweight * p->coefficient[entry], work->lever);
    }
}

STX_INLINE void prepare_row(const Pack *p, int row) {
    real invweight = row_invweight(p, row), factor = row_factor(p, row, invweight);
    p->row_impulse[row] = row_warm_start(p, row, invweight);
    p->row_work[row] = ZERO;
    FOR_ROW_ENTRIES(entry, p, row) {
        RowEntryWork cleared = {ZERO, ZERO, ZERO};
        p->entry_work[entry] = cleared;
    }
    set_row_penalty(p, row, factor, row_is_active(p, row));
}

STX_STAGE void prepare_constraints(const Pack *p) {
    reopen_islands(p);
    count_inactive_contacts(p, false);

#ifdef STX_LARGE_ON_CPU
    sweep_in_runs(p, SWEEP_PREPARE, ZERO);
#else
    TEAM_FOR(index, *p->constraint_count) {
        prepare_body_constraint(p, index);
    }
#endif

    TEAM_FOR(row, p->plan->count.rows) {
        prepare_row(p, row);
    }
    team_sync();
    start_side_impulses(p);
}

STX_INLINE real current_row_factor(const Pack *p, int row) {
    int first = p->plan->rows[row].first_entry;
    return p->entry_work[first].penalty * entry_invweight(p, first);
}

/* Changes a joint row's penalties, and keeps each z_s as it is. */
STX_INLINE void change_row_penalty(const Pack *p, int row, real factor, mask lanes) {
    real current = current_row_factor(p, row);
    lanes &= row_is_active(p, row) & less(K(16 * EPSILON) * current, rabs(factor - current));
    if (!any_lane(lanes))
        return;
    real ratio = factor / current;
    set_row_penalty(p, row, factor, lanes);
    FOR_ROW_ENTRIES(entry, p, row) {
        real applied = p->coefficient[entry] * p->row_impulse[row],
             rhs_impulse = p->entry_work[entry].rhs_impulse;
        p->entry_work[entry].rhs_impulse =
            sel(lanes, mad(rhs_impulse - applied, ratio, applied), rhs_impulse);
    }
}

STX_STAGE void update_penalties(const Pack *p, mask live) {
    count_inactive_contacts(p, true);
    TEAM_FOR(row, p->plan->count.rows) {
        if (updates_row_penalty(p, row) && !has_converged(p, row_link(p, row)))
            change_row_penalty(p, row, updated_row_factor(p, row), live);
    }
#ifdef STX_LARGE_ON_CPU
    restart_sums(p);
    sweep_in_runs(p, SWEEP_PENALTIES, ZERO);
    team_sync();
#else
    TEAM_FOR(index, *p->constraint_count) {
        if (is_constraint_live(p, index, live))
            update_constraint_penalty(p, index, live);
    }
    team_sync();
    store_all_side_impulses(p);
#endif
}

/* Tests for convergence after an iteration, and returns the lanes that continue. */
STX_INLINE mask check_convergence(const Pack *p, SolverResult *result, int iteration,
                                  int max_iterations, mask live) {
    const SolverOptions *options = &p->job->options;
    bool is_early = iteration == 1 && max_iterations > 1;
    measure_allowances(p, is_early ? 0 : (scalar)options->relative_tolerance);
    ErrorTest test = start_test(p, test_tolerance(options, iteration, max_iterations), IS_LARGE);
    if (options->solver == SOLVER_AUTO && !is_early)
        test.adopts = live;
    test_constraints(p, &test, live, is_early);
    mark_converged_islands(p);
    result->residual =
        sel(live, IS_LARGE ? largest_over_trees(p, TREE_ERROR) : test.error, result->residual);
    result->iterations = sel(live, splat((scalar)iteration), result->iterations);
    result->converged |= live & at_most(test.excess, ZERO);
    return live & less(ZERO, test.excess);
}

/* Returns whether the present dv would drive a contact of an unconverged island too deep. */
STX_NOINLINE bool overlaps_deeply(const Pack *p) {
    real worst = ZERO;
    TEAM_FOR(index, *p->constraint_count) {
        const BodyConstraint *c = constraint_at(p, index);
        if (!is_contact(c->kind) || has_converged(p, c->link[0]))
            continue;
        real speed = mad(c->data.compliance, contact_load(c),
                         dot(add(constraint_velocity(p, c), c->data.offset), row_normal(c)));
        worst = rmax(worst, -p->timestep * speed / PARAM(p, SizeParams, c->pair[0], radius));
    }
    return any_lane(less(splat(K(AUTO_OVERLAP_STEP)), team_max(p->reduce_buffer, worst)));
}

/* Solves from the previous step's dv and impulses. The first update is not over-relaxed, since
 * there is no z yet. */
STX_INLINE SolverResult subadmm(const Pack *pack, mask healthy, int max_iterations) {
    tree_fold_root_impulses(pack);
    tree_propagate(pack, pack->dv);
    MergedSlots merged;
    const Pack *p = start_merging(&merged, pack);
    prepare_constraints(p);

    const SolverOptions *options = &p->job->options;
    Forest forest = make_forest(p->plan);
    SolverResult result = {ZERO, ZERO, no_lanes()};
    mask live = healthy;
    int factor_at = 1, check_at = next_check(options, 0, max_iterations);
    ROLLED
    for (int iteration = 1; iteration <= max_iterations; iteration++) {
        update_constraints(p, iteration == 1 ? 1 : K(ADMM_RELAXATION), live);
        if (iteration == factor_at) {
            if (iteration > 1)
                update_penalties(p, live);
            tree_factor(p);
            factor_at = next_penalty_update(options, iteration, max_iterations);
        }
        solve_trees(p, &forest);
        if (iteration < check_at)
            continue;
        live = check_convergence(p, &result, iteration, max_iterations, live);
        if (!pack_any(live))
            break;
        retire_worlds(&merged, live);
        if (IS_LARGE && iteration == max_iterations && iteration < options->extended_iterations &&
            overlaps_deeply(in_memory(p))) {
            max_iterations += 2 * AUTO_PERIOD;
            factor_at = iteration + 1;
        }
        check_at = next_check(options, iteration, max_iterations);
    }

    tree_read_roots(p);
    end_merging(&merged);
    return result;
}
