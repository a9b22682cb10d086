/* SubADMM: Lee, Lee, Park, Yun and Lee, "Variations of Augmented Lagrangian for Robotic
 * Multi-Contact Simulation", with a fixed penalty for each constraint and over-relaxation.
 *
 * A constraint has a side s on each link or dof that it pushes, with a copy z_s of that side's
 * velocity. With c_s the side's coefficient (1 and -1 for a contact) an iteration is
 *
 *     per constraint   y_s = beta z_s + alpha beta (J_s dv - z_s) - c_s lambda
 *                      lambda = T(-(sum c_s y_s + beta e) / (sum c_s^2 + beta R))
 *                      beta z_s = y_s + c_s lambda
 *     per tree         (A + sum beta J_s^T J_s) dv = b + sum J_s^T (beta z_s + c_s lambda)
 *
 * A side stores only its push, beta z_s + c_s lambda. After an update z and lambda obey the contact
 * law exactly, so if the solve then returns J_s dv = z_s the problem is solved. The largest such
 * mismatch is the stopping residual. A lane that has converged keeps its pushes, and so its dv. */
#pragma once

#include "kernels/dynamics/tree.h"
#include "kernels/solvers/penalties.h"
#include "kernels/state.h"

/* beta (J_s dv - z_s), given c_s lambda. */
FN vec3 side_mismatch(const Pack *p, const Contact *c, int side, vec3 pushed) {
    vec3 velocity = velocity_at(p->velocity[c->link[side]], c->data.point[side]);
    if (!c->frictional)
        velocity = v3(dot(velocity, c->data.normal), ZERO, ZERO);
    return add_scaled(sub(pushed, c->push[side]), velocity, c->penalty);
}

/* y_s */
FN vec3 relaxed_side(const Pack *p, const Contact *c, int side, vec3 pushed, real alpha) {
    return add_scaled(add_scaled(c->push[side], pushed, splat(-2)),
                      side_mismatch(p, c, side, pushed), alpha);
}

FN void store_rows(vec3 *rows, bool frictional, mask live, vec3 value) {
    if (frictional)
        *rows = sel3(live, value, *rows);
    else
        rows->x = sel(live, value.x, rows->x);
}

/* `frictional` is a constant at each call, so that the compiler drops the rows not in use. */
FN void update_contact(const Pack *p, Contact *c, bool frictional, real alpha, mask live) {
    bool paired = c->link[1] != NONE;
    vec3 first = relaxed_side(p, c, 0, c->impulse, alpha), second = zero3();
    vec3 x = add_scaled(neg(first), c->data.offset, -c->penalty);
    if (paired) {
        second = relaxed_side(p, c, 1, neg(c->impulse), alpha);
        x = mul(add(x, second), splat(K(0.5)));
    }
    vec3 impulse = frictional ? project_cone(x, c->data.normal, c->data.friction, c->gain)
                              : v3(rmax(x.x * c->gain, ZERO), ZERO, ZERO);
    store_rows(&c->impulse, frictional, live, impulse);
    store_rows(&c->push[0], frictional, live, add_scaled(first, impulse, splat(2)));
    if (paired)
        store_rows(&c->push[1], frictional, live, add_scaled(second, impulse, splat(-2)));
}

FN real row_side_mismatch(const Pack *p, int row, int side, real pushed) {
    real velocity = p->dv[p->plan->sides[side].dof];
    return mad(p->row_work[row].penalty, velocity, pushed - p->side_push[side]);
}

FN real relaxed_row_side(const Pack *p, int row, int side, real impulse, real alpha) {
    real pushed = p->coefficient[side] * impulse;
    return mad(row_side_mismatch(p, row, side, pushed), alpha,
               mad(pushed, splat(-2), p->side_push[side]));
}

FN void update_row(const Pack *p, int row, real alpha, mask live) {
    const RowData *data = &p->row[row];
    real old = p->row_impulse[row], sum = p->row_work[row].penalty * data->offset;
    FOR_SIDES(side, p, row) {
        sum = mad(p->coefficient[side], relaxed_row_side(p, row, side, old, alpha), sum);
    }
    real impulse = clamp(-sum * p->row_work[row].gain, data->low, data->high);
    FOR_SIDES(side, p, row) {
        real push = mad(p->coefficient[side], impulse + impulse,
                        relaxed_row_side(p, row, side, old, alpha));
        p->side_push[side] = sel(live, push, p->side_push[side]);
    }
    p->row_impulse[row] = sel(live, impulse, old);
}

STAGE void update_constraints(const Pack *p, scalar alpha, mask live) {
    if (any_lane(live)) {
        TEAM_FOR(index, *p->contact_count) {
            Contact *c = contact_at(p, index);
            if (c->frictional)
                update_contact(p, c, true, splat(alpha), live);
            else
                update_contact(p, c, false, splat(alpha), live);
        }
        TEAM_FOR(row, p->plan->count.rows) {
            update_row(p, row, splat(alpha), live);
        }
    }
    team_sync();
}

STAGE void solve_trees(const Pack *p) {
    tree_solve(p, p->dv, true);
}

STAGE real largest_mismatch(const Pack *p) {
    real worst = ZERO;
    TEAM_FOR(index, *p->contact_count) {
        const Contact *c = contact_at(p, index);
        vec3 error = side_mismatch(p, c, 0, c->impulse);
        real squared = dot(error, error);
        if (c->link[1] != NONE) {
            error = side_mismatch(p, c, 1, neg(c->impulse));
            squared = rmax(squared, dot(error, error));
        }
        worst = rmax(worst, squared * square(contact_invweight(p, c)));
    }
    TEAM_FOR(row, p->plan->count.rows) {
        FOR_SIDES(side, p, row) {
            real pushed = p->coefficient[side] * p->row_impulse[row];
            real error = row_side_mismatch(p, row, side, pushed) * row_invweight(p, row);
            worst = rmax(worst, square(error));
        }
    }
    return root(team_max(p->votes, worst));
}

FN void prepare_contact(const Pack *p, Contact *c) {
    real penalty = contact_penalty(p, c), sides = splat(c->link[1] == NONE ? 1 : 2);
    c->penalty = sel(lanes_mask(c->lanes), penalty, ZERO);
    c->gain = sides / mad(penalty, c->data.compliance, sides);
    c->push[0] = c->push[1] = zero3();
}

/* The coefficients of a row have unit length. */
FN void prepare_row(const Pack *p, int row) {
    real penalty = row_penalty(p, row);
    p->row_work[row].penalty = sel(row_is_active(p, row), penalty, ZERO);
    p->row_work[row].gain = ONE / mad(penalty, p->row[row].compliance, ONE);
    p->row_impulse[row] = row_warm_start(p, row);
    FOR_SIDES(side, p, row) {
        p->side_push[side] = ZERO;
    }
}

STAGE void prepare_constraints(const Pack *p) {
    TEAM_FOR(index, *p->contact_count) {
        prepare_contact(p, contact_at(p, index));
    }
    TEAM_FOR(row, p->plan->count.rows) {
        prepare_row(p, row);
    }
}

/* Starts from the last step's dv and impulses. The first update is not relaxed: it has no z yet. */
FN Outcome subadmm(const Pack *p, mask healthy) {
    const int cap = p->job->iterations;
    const scalar tolerance = (scalar)p->job->tolerance;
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
        bool checks = p->job->tolerance > 0 && ADMM_CHECKS_AT(iteration);
        if (!checks && iteration < cap)
            continue;
        real residual = largest_mismatch(p);
        outcome.residual = sel(live, residual, outcome.residual);
        outcome.iterations = sel(live, splat((scalar)iteration), outcome.iterations);
        live &= less(splat(tolerance * K(ADMM_STRICTNESS(iteration, cap))), residual);
        if (!pack_any(live))
            break;
    }
    outcome.converged = except(healthy, live);
    tree_read_roots(p, p->dv);
    return outcome;
}
