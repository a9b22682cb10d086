/* SubADMM: Lee, Lee, Park, Yun and Lee, "Variations of Augmented Lagrangian for Robotic
 * Multi-Contact Simulation", with a fixed penalty for each constraint and over-relaxation.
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

#include "kernels/dynamics/tree.h"
#include "kernels/solvers/penalties.h"
#include "kernels/state.h"

/* beta (J_s dv - z_s), given c_s lambda. */
FN vec3 side_mismatch(const Pack *p, const Contact *c, ContactKind kind, int side, vec3 pushed) {
    vec3 velocity = side_rows(c, kind, side, p->velocity[c->link[side]]);
    return add_scaled(sub(pushed, c->push[side]), velocity, c->penalty);
}

/* y_s */
FN vec3 relaxed_side(const Pack *p, const Contact *c, ContactKind kind, int side, real alpha) {
    vec3 pushed = side ? neg(c->impulse) : c->impulse;
    return add_scaled(add_scaled(c->push[side], pushed, splat(-2)),
                      side_mismatch(p, c, kind, side, pushed), alpha);
}

FN void store_rows(vec3 *rows, ContactKind kind, mask live, vec3 value) {
    if (kind == CONTACT_SMOOTH)
        rows->x = sel(live, value.x, rows->x);
    else
        *rows = sel3(live, value, *rows);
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
FN void update_slot(const Pack *p, int index, real alpha, mask live) {
    Contact *c = contact_at(p, index);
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

FN real row_side_mismatch(const Pack *p, int side, real pushed) {
    const SideWork *work = &p->side[side];
    return mad(work->penalty, p->dv[p->plan->sides[side].dof], pushed - work->push);
}

FN real relaxed_row_side(const Pack *p, int side, real impulse, real alpha) {
    real pushed = p->coefficient[side] * impulse;
    return mad(row_side_mismatch(p, side, pushed), alpha,
               mad(pushed, splat(-2), p->side[side].push));
}

FN void push_row_side(const Pack *p, int side, real relaxed, real impulse, mask live) {
    SideWork *work = &p->side[side];
    work->push = sel(live, mad(p->coefficient[side], impulse + impulse, relaxed), work->push);
}

/* The first side stands apart, since most rows have no other. */
FN void update_row(const Pack *p, int row, real alpha, mask live) {
    const Side *sides = p->plan->sides;
    int first = p->plan->rows[row].first_side;
    real old = p->row_impulse[row], relaxed = relaxed_row_side(p, first, old, alpha);
    real sum = mad(p->side[first].lever, relaxed, p->row_work[row]);
    for (int side = sides[first].next; side != NONE; side = sides[side].next)
        sum = mad(p->side[side].lever, relaxed_row_side(p, side, old, alpha), sum);
    real impulse = clamp(sum, p->row[row].low, p->row[row].high);
    push_row_side(p, first, relaxed, impulse, live);
    for (int side = sides[first].next; side != NONE; side = sides[side].next)
        push_row_side(p, side, relaxed_row_side(p, side, old, alpha), impulse, live);
    p->row_impulse[row] = sel(live, impulse, old);
}

STAGE void update_constraints(const Pack *p, scalar alpha, mask live) {
    if (any_lane(live)) {
        TEAM_FOR(index, *p->contact_count) {
            if (!is_contact_settled(p, index))
                update_slot(p, index, splat(alpha), live);
        }
        TEAM_FOR(row, p->plan->count.rows) {
            if (!is_settled(p, row_link(p, row)))
                update_row(p, row, splat(alpha), live);
        }
    }
    team_sync();
}

STAGE void solve_trees(const Pack *p) {
    tree_solve(p, p->dv);
}

/* The speed that a contact's mismatch would cause. */
FN real squared_contact_error(const Pack *p, const Contact *c) {
    vec3 error = side_mismatch(p, c, c->kind, 0, c->impulse);
    real squared = dot(error, error);
    if (c->link[1] != NONE) {
        error = side_mismatch(p, c, c->kind, 1, neg(c->impulse));
        squared = rmax(squared, dot(error, error));
    }
    return squared * square(contact_invweight(p, c));
}

FN real side_error(const Pack *p, int side) {
    real pushed = p->coefficient[side] * p->row_impulse[p->plan->sides[side].row];
    return row_side_mismatch(p, side, pushed) * side_invweight(p, side);
}

/* Of the islands that have not settled. It notes those that pass the tolerance. */
STAGE real largest_mismatch(const Pack *p, scalar tolerance) {
    real worst = ZERO, allowed = splat(tolerance * tolerance);
    TEAM_FOR(index, *p->contact_count) {
        if (is_contact_settled(p, index))
            continue;
        const Contact *c = contact_at(p, index);
        real error = squared_contact_error(p, c);
        note_miss(p, c->link[0], less(allowed, error));
        worst = rmax(worst, error);
    }
    TEAM_FOR(side, p->plan->count.sides) {
        int link = row_link(p, p->plan->sides[side].row);
        real error = is_settled(p, link) ? ZERO : square(side_error(p, side));
        note_miss(p, link, less(allowed, error));
        worst = rmax(worst, error);
    }
    return root(team_max(p->votes, worst));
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
    TEAM_FOR(index, *p->contact_count) {
        prepare_contact(p, index);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        prepare_row(p, row);
    }
}

FN bool checks_at(const Pack *p, int iteration, int cap) {
    return iteration == cap || (p->job->method.tolerance > 0 && ADMM_CHECKS_AT(iteration));
}

/* Returns the lanes that go on. */
FN mask judge_subadmm(const Pack *p, Outcome *outcome, int iteration, int cap, mask live) {
    scalar tolerance = (scalar)p->job->method.tolerance * K(ADMM_STRICTNESS(iteration, cap));
    real residual = largest_mismatch(p, tolerance);
    settle_islands(p);
    outcome->residual = sel(live, residual, outcome->residual);
    outcome->iterations = sel(live, splat((scalar)iteration), outcome->iterations);
    return live & less(splat(tolerance), residual);
}

/* Starts from the last step's dv and impulses. The first update is not relaxed: it has no z yet. */
FN Outcome subadmm(const Pack *p, mask healthy, int cap) {
    find_islands(p);
    prepare_constraints(p);
    tree_fold_root_impulses(p);
    tree_propagate(p, p->dv);
    tree_factor(p);

    Outcome outcome = {ZERO, ZERO, no_lanes()};
    mask live = healthy;
    ROLLED
    for (int iteration = 1; iteration <= cap; iteration++) {
        update_constraints(p, iteration == 1 ? 1 : K(ADMM_RELAXATION), live);
        solve_trees(p);
        if (!checks_at(p, iteration, cap))
            continue;
        live = judge_subadmm(p, &outcome, iteration, cap, live);
        if (!pack_any(live))
            break;
    }
    outcome.converged = except(healthy, live);
    tree_read_roots(p, p->dv);
    return outcome;
}
