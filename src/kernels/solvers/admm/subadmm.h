/* SubADMM: Lee, Lee, Park, Yun and Lee, "Variations of Augmented Lagrangian for Robotic
 * Multi-BodyConstraint Simulation", with a penalty for each constraint and over-relaxation.
 *
 * A constraint has a side s on each link or dof that it pushes, with a copy z_s of that side's
 * velocity. With c_s the side's coefficient (1 and -1 for a contact) an iteration is
 *
 *     per constraint   y_s = beta_s z_s + alpha beta_s (J_s dv - z_s) - c_s lambda
 *                      lambda = T(-(sum c_s y_s / beta_s + e) / (sum c_s^2 / beta_s + R))
 *                      beta_s z_s = y_s + c_s lambda
 *     per tree         (A + sum beta_s J_s^T J_s) dv = b + sum J_s^T (beta_s z_s + c_s lambda)
 *
 * A side stores only its push, beta z_s + c_s lambda. After an update z and lambda obey the contact
 * law exactly, so if the solve then returns J_s dv = z_s the problem is solved. The largest such
 * mismatch is the stopping residual. A lane that has converged keeps its pushes, and so its dv. */
#pragma once

#include "kernels/constraints/projection.h"
#include "kernels/data/solver_result.h"
#include "kernels/linear/aba.h"
#include "kernels/solvers/admm/penalty_update.h"
#include "kernels/solvers/admm/primal_residual.h"
#include "kernels/solvers/admm/schedule.h"
#include "kernels/solvers/constants.h"

#ifdef STX_PACK_IS_BLOCK
#include "kernels/data/load_balance.h"
#endif

/* y_s */
STX_INLINE vec3 relaxed_side(const Pack *p, const BodyConstraint *c, BodyConstraintKind kind,
                             int side, real alpha) {
    vec3 pushed = on_side(c->impulse, side);
    return add_scaled(add_scaled(c->rhs_impulse[side], pushed, splat(-2)),
                      side_residual(p, c, kind, side, pushed), alpha);
}

STX_INLINE void store_rows(vec3 *rows, BodyConstraintKind kind, mask live, vec3 value) {
    store_if(&rows->x, live, value.x);
    if (kind == CONTACT_FRICTIONLESS)
        return;
    store_if(&rows->y, live, value.y);
    store_if(&rows->z, live, value.z);
}

/* Where `kind` is a constant, the compiler drops the other kinds' work. */
STX_INLINE void update_body_constraint(const Pack *p, BodyConstraint *c, BodyConstraintKind kind,
                                       real load, real alpha, mask live) {
    bool paired = c->link[1] != NONE;
    vec3 first = relaxed_side(p, c, kind, 0, alpha), second = zero3();
    vec3 x = add_scaled(neg(first), c->data.offset, -c->penalty);
    if (paired) {
        second = relaxed_side(p, c, kind, 1, alpha);
        x = mul(add(x, second), splat(K(0.5)));
    }
    vec3 impulse = project(p, c, kind, x, c->normal_scale, load);
    store_rows(&c->impulse, kind, live, impulse);
    store_rows(&c->rhs_impulse[0], kind, live, add_scaled(first, impulse, splat(2)));
    if (paired)
        store_rows(&c->rhs_impulse[1], kind, live, add_scaled(second, impulse, splat(-2)));
}

/* A spin is updated with its contact, from the new load. */
STX_INLINE void update_with_torsion(const Pack *p, int index, BodyConstraint *c, real alpha,
                                    mask live) {
    if (c->kind == CONTACT_FRICTIONLESS) {
        update_body_constraint(p, c, CONTACT_FRICTIONLESS, ZERO, alpha, live);
    } else if (c->kind == CONTACT_FRICTIONAL) {
        update_body_constraint(p, c, CONTACT_FRICTIONAL, ZERO, alpha, live);
        BodyConstraint *spin = torsion_of(p, index);
        if (spin)
            update_body_constraint(p, spin, CONTACT_TORSIONAL, contact_load(c), alpha, live);
    } else if (c->kind != CONTACT_TORSIONAL) {
        update_body_constraint(p, c, c->kind == EQ_POINT ? EQ_POINT : EQ_ORIENTATION, ZERO, alpha,
                               live);
    }
}

STX_INLINE void update_slot(const Pack *p, int index, real alpha, mask live) {
#if defined __CUDACC__ && defined STX_LARGE
    BodyConstraint copy;
    if (p->plan->has_torsion && constraint_at(p, index)->kind == CONTACT_TORSIONAL)
        return; /* another thread writes it */
    copy_chunks(&copy, constraint_at(p, index), sizeof copy);
    update_with_torsion(p, index, &copy, alpha, live);
    copy_chunks(constraint_at(p, index), &copy, offsetof(BodyConstraint, penalty));
#else
    update_with_torsion(p, index, constraint_at(p, index), alpha, live);
#endif
}

STX_INLINE real relaxed_entry(const Pack *p, int side, int dof, real impulse, real alpha) {
    real pushed = p->coefficient[side] * impulse;
    return mad(entry_residual(p, side, dof, pushed), alpha,
               mad(pushed, splat(-2), p->entry_work[side].rhs_impulse));
}

STX_INLINE void store_entry_rhs(const Pack *p, int side, real relaxed, real impulse, mask live) {
    store_if(&p->entry_work[side].rhs_impulse, live,
             mad(p->coefficient[side], impulse + impulse, relaxed));
}

/* The first side stands apart, since most rows have no other. */
STX_INLINE void update_row(const Pack *p, const JointRow *own, int row, real alpha, mask live) {
    int first = own->first_entry, second = own->second_entry;
    real old = p->row_impulse[row], relaxed = relaxed_entry(p, first, own->dof, old, alpha);
    real sum = mad(p->entry_work[first].lever, relaxed, p->row_work[row]);
    for (int side = second; side != NONE; side = p->plan->row_entries[side].next)
        sum = mad(p->entry_work[side].lever,
                  relaxed_entry(p, side, p->plan->row_entries[side].dof, old, alpha), sum);
    real impulse = clamp(sum, p->row[row].low, p->row[row].high);
    store_entry_rhs(p, first, relaxed, impulse, live);
    for (int side = second; side != NONE; side = p->plan->row_entries[side].next)
        store_entry_rhs(p, side, relaxed_entry(p, side, p->plan->row_entries[side].dof, old, alpha),
                        impulse, live);
    store_if(&p->row_impulse[row], live, impulse);
}

STX_INLINE void update_body_constraints(const Pack *p, real alpha, mask live) {
#ifdef STX_PACK_IS_BLOCK
    run_work_items(p, live,
                   [=](const Pack *owner, int index) { update_slot(owner, index, alpha, true); });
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
    tree_solve(p, forest);
}

STX_INLINE void set_constraint_penalty(BodyConstraint *c, real penalty) {
    real sides = splat(c->link[1] == NONE ? 1 : 2);
    c->penalty = penalty;
    c->normal_scale = sides / mad(penalty, c->data.compliance, sides);
}

STX_INLINE void prepare_body_constraint(const Pack *p, int index) {
    BodyConstraint *c = constraint_at(p, index);
    set_constraint_penalty(c, sel(lanes_mask(c->lanes), constraint_penalty(p, index), ZERO));
    c->rhs_impulse[0] = c->rhs_impulse[1] = zero3();
}

/* lambda, before its projection, is row_work plus each side's lever times its y. */
STX_INLINE void set_row_penalty(const Pack *p, int row, real factor, mask lanes) {
    real gain = -ONE / mad(factor, p->row[row].compliance, row_invweight(p, row));
    p->row_work[row] = sel(lanes, gain * factor * p->row[row].offset, p->row_work[row]);
    FOR_ROW_ENTRIES(side, p, row) {
        RowEntryWork *work = &p->entry_work[side];
        real weight = entry_invweight(p, side);
        work->penalty = sel(lanes, factor / weight, work->penalty);
        work->lever = sel(lanes, gain * weight * p->coefficient[side], work->lever);
    }
}

STX_INLINE void prepare_row(const Pack *p, int row) {
    real invweight = row_invweight(p, row), factor = row_factor(p, row, invweight);
    p->row_impulse[row] = row_warm_start(p, row, invweight);
    p->row_work[row] = ZERO;
    FOR_ROW_ENTRIES(side, p, row) {
        RowEntryWork idle = {ZERO, ZERO, ZERO};
        p->entry_work[side] = idle;
    }
    set_row_penalty(p, row, factor, row_is_active(p, row));
}

STX_STAGE void prepare_constraints(const Pack *p) {
    SET_HOLDS_FRAMES(p, false);
#ifdef STX_PACK_IS_BLOCK
    distribute_work(p);
#endif
    TEAM_FOR(index, *p->constraint_count) {
        prepare_body_constraint(p, index);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        prepare_row(p, row);
    }
}

/* These two keep each z as it is. */
STX_INLINE void change_constraint_penalty(BodyConstraint *c, real penalty, mask lanes) {
    real ratio = penalty / c->penalty;
    lanes &= less(ZERO, c->penalty);
    set_constraint_penalty(c, sel(lanes, penalty, c->penalty));
    for (int side = 0; side < 2 && c->link[side] != NONE; side++) {
        vec3 pushed = on_side(c->impulse, side);
        c->rhs_impulse[side] =
            sel3(lanes, add_scaled(pushed, sub(c->rhs_impulse[side], pushed), ratio),
                 c->rhs_impulse[side]);
    }
}

STX_INLINE real row_factor_now(const Pack *p, int row) {
    int first = p->plan->rows[row].first_entry;
    return p->entry_work[first].penalty * entry_invweight(p, first);
}

STX_INLINE void change_row_penalty(const Pack *p, int row, real factor, mask lanes) {
    real ratio = factor / row_factor_now(p, row);
    lanes &= row_is_active(p, row);
    set_row_penalty(p, row, factor, lanes);
    FOR_ROW_ENTRIES(side, p, row) {
        real pushed = p->coefficient[side] * p->row_impulse[row],
             rhs_impulse = p->entry_work[side].rhs_impulse;
        p->entry_work[side].rhs_impulse =
            sel(lanes, mad(rhs_impulse - pushed, ratio, pushed), rhs_impulse);
    }
}

STX_STAGE void update_penalties(const Pack *p, mask live) {
    TEAM_FOR(index, *p->constraint_count) {
        BodyConstraint *c = constraint_at(p, index);
        if (is_constraint_live(p, index, live) && has_contact_update(c))
            change_constraint_penalty(c, updated_contact_penalty(p, c), live);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        if (has_row_update(p, row))
            change_row_penalty(p, row, updated_row_factor(p, row), live);
    }
    team_sync();
}

/* Returns the lanes that go on. */
STX_INLINE mask check_subadmm_convergence(const Pack *p, SolverResult *result, int iteration,
                                          int cap, mask live) {
    scalar tolerance = (scalar)p->job->options.tolerance * K(ADMM_STRICTNESS(iteration, cap));
    real residual = primal_residual(p, tolerance, iteration < cap ? live : no_lanes());
    mark_converged_islands(p);
    result->residual = sel(live, residual, result->residual);
    result->iterations = sel(live, splat((scalar)iteration), result->iterations);
    return live & less(splat(tolerance), residual);
}

/* The same from the iteration at which auto first allows for slack. */
STX_INLINE mask check_relative_convergence(const Pack *p, SolverResult *result, int iteration,
                                           int cap, mask live) {
    VelocityScale *scale = velocity_scales(p);
    if (iteration == AUTO_FIRST_RELATIVE_TEST || iteration == cap)
        measure_velocity_scales(p, iteration == cap, scale);
    Estimate estimate = estimate_error(p, scale, live);
    result->residual = sel(live, estimate.whole, result->residual);
    result->iterations = sel(live, splat((scalar)iteration), result->iterations);
    return live & less(splat((scalar)p->job->options.tolerance), estimate.excess);
}

/* Starts from the last step's dv and impulses. The first update is not relaxed: it has no z yet. */
STX_INLINE SolverResult subadmm(const Pack *p, mask healthy, int cap) {
    find_islands(p);
    prepare_constraints(p);
    tree_fold_root_impulses(p);
    tree_propagate(p, p->dv);

    const SolverOptions *options = &p->job->options;
    Forest forest = make_forest(p->plan);
    SolverResult result = {ZERO, ZERO, no_lanes()};
    mask live = healthy;
    int factoring = 1, check = next_check(options, 0, cap);
    ROLLED
    for (int iteration = 1; iteration <= cap; iteration++) {
        update_constraints(p, iteration == 1 ? 1 : K(ADMM_RELAXATION), live);
        if (iteration == factoring) {
            if (!IS_LARGE && iteration > 1)
                update_penalties(p, live);
            tree_factor(p);
            factoring = next_penalty_update(options, iteration, cap);
        }
        solve_trees(p, &forest);
        if (iteration < check)
            continue;
        live = !IS_LARGE && uses_relative_tolerance(options, iteration, cap)
                   ? check_relative_convergence(p, &result, iteration, cap, live)
                   : check_subadmm_convergence(p, &result, iteration, cap, live);
        if (!pack_any(live))
            break;
        check = next_check(options, iteration, cap);
    }
    result.converged = and_not(healthy, live);
    tree_read_roots(p);
    return result;
}
