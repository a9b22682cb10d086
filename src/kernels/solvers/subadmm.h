/* SubADMM: Lee, Lee, Park, Yun and Lee, "Variations of Augmented Lagrangian for Robotic
 * Multi-Contact Simulation", with a penalty for each constraint and over-relaxation.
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
#include "kernels/dynamics/tree.h"
#include "kernels/outcome.h"
#include "kernels/solvers/mismatch.h"
#include "kernels/solvers/revision.h"
#include "kernels/solvers/schedule.h"

#ifdef STX_PACK_IS_BLOCK
#include "kernels/cuda/errands.h"
#endif

/* y_s */
FN vec3 relaxed_side(const Pack *p, const Contact *c, ContactKind kind, int side, real alpha) {
    vec3 pushed = on_side(c->impulse, side);
    return add_scaled(add_scaled(c->push[side], pushed, splat(-2)),
                      side_mismatch(p, c, kind, side, pushed), alpha);
}

FN void store_rows(vec3 *rows, ContactKind kind, mask live, vec3 value) {
    store_if(&rows->x, live, value.x);
    if (kind == CONTACT_SMOOTH)
        return;
    store_if(&rows->y, live, value.y);
    store_if(&rows->z, live, value.z);
}

/* Where `kind` is a constant, the compiler drops the other kinds' work. */
FN void update_contact(const Pack *p, Contact *c, ContactKind kind, real load, real alpha,
                       mask live) {
    bool paired = c->link[1] != NONE;
    vec3 first = relaxed_side(p, c, kind, 0, alpha), second = zero3();
    vec3 x = add_scaled(neg(first), c->data.offset, -c->penalty);
    if (paired) {
        second = relaxed_side(p, c, kind, 1, alpha);
        x = mul(add(x, second), splat(K(0.5)));
    }
    vec3 impulse = project(p, c, kind, x, c->gain, load);
    store_rows(&c->impulse, kind, live, impulse);
    store_rows(&c->push[0], kind, live, add_scaled(first, impulse, splat(2)));
    if (paired)
        store_rows(&c->push[1], kind, live, add_scaled(second, impulse, splat(-2)));
}

/* A spin is updated with its contact, from the new load. */
FN void update_with_spin(const Pack *p, int index, Contact *c, real alpha, mask live) {
    if (c->kind == CONTACT_SMOOTH) {
        update_contact(p, c, CONTACT_SMOOTH, ZERO, alpha, live);
    } else if (c->kind == CONTACT_ROUGH) {
        update_contact(p, c, CONTACT_ROUGH, ZERO, alpha, live);
        Contact *spin = spin_of(p, index);
        if (spin)
            update_contact(p, spin, CONTACT_SPIN, contact_load(c), alpha, live);
    } else if (c->kind != CONTACT_SPIN) {
        update_contact(p, c, c->kind == CONTACT_PIN ? CONTACT_PIN : CONTACT_CLAMP, ZERO, alpha,
                       live);
    }
}

FN void update_slot(const Pack *p, int index, real alpha, mask live) {
#if defined __CUDACC__ && defined STX_LARGE
    Contact copy;
    if (p->plan->has_spins && contact_at(p, index)->kind == CONTACT_SPIN)
        return; /* another thread writes it */
    copy_chunks(&copy, contact_at(p, index), sizeof copy);
    update_with_spin(p, index, &copy, alpha, live);
    copy_chunks(contact_at(p, index), &copy, offsetof(Contact, penalty));
#else
    update_with_spin(p, index, contact_at(p, index), alpha, live);
#endif
}

FN real relaxed_row_side(const Pack *p, int side, int dof, real impulse, real alpha) {
    real pushed = p->coefficient[side] * impulse;
    return mad(row_side_mismatch(p, side, dof, pushed), alpha,
               mad(pushed, splat(-2), p->side[side].push));
}

FN void push_row_side(const Pack *p, int side, real relaxed, real impulse, mask live) {
    store_if(&p->side[side].push, live, mad(p->coefficient[side], impulse + impulse, relaxed));
}

/* The first side stands apart, since most rows have no other. */
FN void update_row(const Pack *p, const Row *own, int row, real alpha, mask live) {
    int first = own->first_side, second = own->second_side;
    real old = p->row_impulse[row], relaxed = relaxed_row_side(p, first, own->dof, old, alpha);
    real sum = mad(p->side[first].lever, relaxed, p->row_work[row]);
    for (int side = second; side != NONE; side = p->plan->sides[side].next)
        sum = mad(p->side[side].lever,
                  relaxed_row_side(p, side, p->plan->sides[side].dof, old, alpha), sum);
    real impulse = clamp(sum, p->row[row].low, p->row[row].high);
    push_row_side(p, first, relaxed, impulse, live);
    for (int side = second; side != NONE; side = p->plan->sides[side].next)
        push_row_side(p, side, relaxed_row_side(p, side, p->plan->sides[side].dof, old, alpha),
                      impulse, live);
    store_if(&p->row_impulse[row], live, impulse);
}

FN void update_contacts(const Pack *p, real alpha, mask live) {
#ifdef STX_PACK_IS_BLOCK
    run_errands(p, live,
                [=](const Pack *owner, int index) { update_slot(owner, index, alpha, true); });
#else
    TEAM_FOR(index, any_lane(live) ? *p->contact_count : 0) {
        if (is_contact_live(p, index, live))
            update_slot(p, index, alpha, live);
    }
#endif
}

STAGE void update_constraints(const Pack *p, scalar alpha, mask live) {
    update_contacts(p, splat(alpha), live);
    if (any_lane(live)) {
        const Row *rows = p->plan->rows;
        TEAM_FOR(row, p->plan->count.rows) {
            if (!is_settled(p, row_link(p, row)))
                update_row(p, &rows[row], row, splat(alpha), live);
        }
    }
    team_sync();
}

STAGE void solve_trees(const Pack *p, const Forest *forest) {
    tree_solve(p, forest);
}

FN void set_contact_penalty(Contact *c, real penalty) {
    real sides = splat(c->link[1] == NONE ? 1 : 2);
    c->penalty = penalty;
    c->gain = sides / mad(penalty, c->data.compliance, sides);
}

FN void prepare_contact(const Pack *p, int index) {
    Contact *c = contact_at(p, index);
    set_contact_penalty(c, sel(lanes_mask(c->lanes), contact_penalty(p, index), ZERO));
    c->push[0] = c->push[1] = zero3();
}

/* lambda, before its projection, is row_work plus each side's lever times its y. */
FN void set_row_penalty(const Pack *p, int row, real factor, mask lanes) {
    real gain = -ONE / mad(factor, p->row[row].compliance, row_invweight(p, row));
    p->row_work[row] = sel(lanes, gain * factor * p->row[row].offset, p->row_work[row]);
    FOR_SIDES(side, p, row) {
        SideWork *work = &p->side[side];
        real weight = side_invweight(p, side);
        work->penalty = sel(lanes, factor / weight, work->penalty);
        work->lever = sel(lanes, gain * weight * p->coefficient[side], work->lever);
    }
}

FN void prepare_row(const Pack *p, int row) {
    real invweight = row_invweight(p, row), factor = row_factor(p, row, invweight);
    p->row_impulse[row] = row_warm_start(p, row, invweight);
    p->row_work[row] = ZERO;
    FOR_SIDES(side, p, row) {
        SideWork idle = {ZERO, ZERO, ZERO};
        p->side[side] = idle;
    }
    set_row_penalty(p, row, factor, row_is_active(p, row));
}

STAGE void prepare_constraints(const Pack *p) {
#ifdef STX_PACK_IS_BLOCK
    deal_errands(p);
#endif
    TEAM_FOR(index, *p->contact_count) {
        prepare_contact(p, index);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        prepare_row(p, row);
    }
}

/* These two keep each z as it is. */
FN void change_contact_penalty(Contact *c, real penalty, mask lanes) {
    real ratio = penalty / c->penalty;
    lanes &= less(ZERO, c->penalty);
    set_contact_penalty(c, sel(lanes, penalty, c->penalty));
    for (int side = 0; side < 2 && c->link[side] != NONE; side++) {
        vec3 pushed = on_side(c->impulse, side);
        c->push[side] =
            sel3(lanes, add_scaled(pushed, sub(c->push[side], pushed), ratio), c->push[side]);
    }
}

FN real row_factor_now(const Pack *p, int row) {
    int first = p->plan->rows[row].first_side;
    return p->side[first].penalty * side_invweight(p, first);
}

FN void change_row_penalty(const Pack *p, int row, real factor, mask lanes) {
    real ratio = factor / row_factor_now(p, row);
    lanes &= row_is_active(p, row);
    set_row_penalty(p, row, factor, lanes);
    FOR_SIDES(side, p, row) {
        real pushed = p->coefficient[side] * p->row_impulse[row], push = p->side[side].push;
        p->side[side].push = sel(lanes, mad(push - pushed, ratio, pushed), push);
    }
}

STAGE void revise_penalties(const Pack *p, mask live) {
    TEAM_FOR(index, *p->contact_count) {
        Contact *c = contact_at(p, index);
        if (is_contact_live(p, index, live) && is_contact_revised(c))
            change_contact_penalty(c, revised_contact_penalty(p, c), live);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        if (is_row_revised(p, row))
            change_row_penalty(p, row, revised_row_factor(p, row), live);
    }
    team_sync();
}

/* Returns the lanes that go on. */
FN mask judge_subadmm(const Pack *p, Outcome *outcome, int iteration, int cap, mask live) {
    scalar tolerance = (scalar)p->job->method.tolerance * K(ADMM_STRICTNESS(iteration, cap));
    real residual = largest_mismatch(p, tolerance, iteration < cap ? live : no_lanes());
    settle_islands(p);
    outcome->residual = sel(live, residual, outcome->residual);
    outcome->iterations = sel(live, splat((scalar)iteration), outcome->iterations);
    return live & less(splat(tolerance), residual);
}

/* The same from the iteration at which auto first allows for slack. */
FN mask judge_with_slack(const Pack *p, Outcome *outcome, int iteration, int cap, mask live) {
    Pace *pace = open_pace(p);
    if (iteration == AUTO_FIRST_SLACK || iteration == cap)
        measure_pace(p, iteration == cap, pace);
    Estimate estimate = estimate_with_slack(p, pace, live);
    outcome->residual = sel(live, estimate.whole, outcome->residual);
    outcome->iterations = sel(live, splat((scalar)iteration), outcome->iterations);
    return live & less(splat((scalar)p->job->method.tolerance), estimate.beyond_slack);
}

/* Starts from the last step's dv and impulses. The first update is not relaxed: it has no z yet. */
FN Outcome subadmm(const Pack *p, mask healthy, int cap) {
    find_islands(p);
    prepare_constraints(p);
    tree_fold_root_impulses(p);
    tree_propagate(p, p->dv);

    const Method *method = &p->job->method;
    Forest forest = open_forest(p->plan);
    Outcome outcome = {ZERO, ZERO, no_lanes()};
    mask live = healthy;
    int factoring = 1, check = next_check(method, 0, cap);
    ROLLED
    for (int iteration = 1; iteration <= cap; iteration++) {
        update_constraints(p, iteration == 1 ? 1 : K(ADMM_RELAXATION), live);
        if (iteration == factoring) {
            if (!IS_LARGE && iteration > 1)
                revise_penalties(p, live);
            tree_factor(p);
            factoring = next_revision(method, iteration, cap);
        }
        solve_trees(p, &forest);
        if (iteration < check)
            continue;
        live = !IS_LARGE && allows_slack(method, iteration, cap)
                   ? judge_with_slack(p, &outcome, iteration, cap, live)
                   : judge_subadmm(p, &outcome, iteration, cap, live);
        if (!pack_any(live))
            break;
        check = next_check(method, iteration, cap);
    }
    outcome.converged = except(healthy, live);
    tree_read_roots(p);
    return outcome;
}
