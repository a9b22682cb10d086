/* SubADMM's adaptive penalty: one factor on all of a world's penalties, which over an update
 * balances
 *
 *     primal = max |change of lambda| / beta    against    dual = max beta |change of z| / 2 m
 *
 * Under a heavy load the impulses creep up while little moves, and the penalties rise. Where they
 * only drag on a motion, they fall. m is the mean mass of a tree, or for a rotation or a joint its
 * own inertia, so the rule is the same for a gram and a tonne. */
#pragma once

#include "kernels/solvers/subadmm.h"

/* Squared, so far. */
typedef struct Changes {
    real primal, dual;
} Changes;

FN void note_change(Changes *largest, vec3 impulse, vec3 push, real penalty, real invweight) {
    real inverse = sel(less(ZERO, penalty), ONE / penalty, ZERO);
    vec3 primal = mul(impulse, inverse), dual = mul(sub(push, impulse), invweight);
    largest->primal = rmax(largest->primal, dot(primal, primal));
    largest->dual = rmax(largest->dual, dot(dual, dual));
}

typedef struct Pushes {
    vec3 impulse, push[2];
} Pushes;

FN Pushes pushes_of(const Contact *c) {
    Pushes pushes = {c->impulse, {c->push[0], c->push[1]}};
    return pushes;
}

FN void note_contact_change(Changes *largest, const Contact *c, const Pushes *old, real invweight) {
    vec3 change = sub(c->impulse, old->impulse);
    note_change(largest, change, sub(c->push[0], old->push[0]), c->penalty, invweight);
    if (c->link[1] != NONE)
        note_change(largest, neg(change), sub(c->push[1], old->push[1]), c->penalty, invweight);
}

/* An update that returns the changes of contacts and of rows' first sides. */
OUTLINED Changes update_and_measure(const Pack *p, real inverse_mass, mask live) {
    Changes largest = {ZERO, ZERO};
    real alpha = splat(K(ADMM_RELAXATION));
    TEAM_FOR(index, *p->contact_count) {
        const Contact *c = contact_at(p, index);
        if (is_contact_settled(p, index) || c->kind == CONTACT_SPIN)
            continue;
        const Contact *spin = spin_of(p, index);
        Pushes old = pushes_of(c), old_spin = pushes_of(spin ? spin : c);
        update_slot(p, index, alpha, live);
        note_contact_change(&largest, c, &old,
                            is_angular(c->kind) ? contact_invweight(p, c) : inverse_mass);
        if (spin)
            note_contact_change(&largest, spin, &old_spin, contact_invweight(p, spin));
    }
    TEAM_FOR(row, p->plan->count.rows) {
        if (is_settled(p, row_link(p, row)))
            continue;
        int side = p->plan->rows[row].first_side;
        real impulse = p->row_impulse[row], push = p->side[side].push;
        update_row(p, &p->plan->rows[row], row, alpha, live);
        note_change(&largest,
                    v3(p->coefficient[side] * (p->row_impulse[row] - impulse), ZERO, ZERO),
                    v3(p->side[side].push - push, ZERO, ZERO), p->side[side].penalty,
                    side_invweight(p, side));
    }
    Changes all = {team_max(p->votes, largest.primal), team_max(p->votes, largest.dual)};
    return all;
}

OUTLINED void scale_penalties(const Pack *p, real factor, mask lanes) {
    TEAM_FOR(index, *p->contact_count) {
        Contact *c = contact_at(p, index);
        if (!is_contact_settled(p, index))
            change_contact_penalty(c, c->penalty * factor, lanes);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        if (!is_settled(p, row_link(p, row)))
            change_row_penalty(p, row, row_factor_now(p, row) * factor, lanes);
    }
    team_sync();
    tree_factor(p);
}

FN real inverse_tree_mass(const Pack *p) {
    real total = splat(K(1e-20));
#ifdef STX_LARGE
    total += team_sum(p, &p->inertia->mass, NULL, WORDS(RigidInertia), p->plan->count.links);
#else
    for (int link = 0; link < p->plan->count.links; link++)
        total += p->inertia[link].mass;
#endif
    return (scalar)p->plan->count.trees / total;
}

/* Takes an update, and returns the world's new factor. */
FN real adapt_penalties(const Pack *p, real factor, mask live) {
    Changes changes = update_and_measure(p, inverse_tree_mass(p), live);
    real ratio = 2 * root(changes.primal / rmax(changes.dual, splat(K(1e-30))));
    mask lanes =
        live & less(ZERO, changes.primal) &
        (less(splat(K(ADMM_IMBALANCE)), ratio) | less(ratio, splat(K(1 / ADMM_IMBALANCE))));
    real wanted = clamp(factor * clamp(root(ratio), splat(K(0.1)), splat(10)),
                        splat(K(ADMM_LEAST_FACTOR)), splat(K(ADMM_MOST_FACTOR)));
    if (pack_any(lanes))
        scale_penalties(p, wanted / factor, lanes);
    return sel(lanes, wanted, factor);
}

/* Goes on from an outcome of subadmm(), in the live lanes, up to iteration `cap`. Auto goes past
 * its first share of those only under a heavy load, which has driven the penalties up. */
OUTLINED Outcome adaptive_subadmm(const Pack *p, Outcome outcome, mask live, int done, int cap,
                                  real *last_factor) {
    real factor = ONE;
    outcome.converged = except(outcome.converged, live);
    mask started = live;
    Forest forest = open_forest(p->plan);
    for (int iteration = done + 1; iteration <= cap && pack_any(live); iteration++) {
        if (iteration % ADMM_ADAPTATION_PERIOD == 1)
            factor = adapt_penalties(p, factor, live);
        else
            update_constraints(p, K(ADMM_RELAXATION), live);
        solve_trees(p, &forest);
        bool may_give_up =
            iteration == AUTO_ADAPTIVE_ITERATIONS && p->job->method.solver == SOLVER_AUTO;
        /* A lane's last test must be a whole one, or its residual would hang on its neighbours. */
        if (iteration == next_check(&p->job->method, iteration - 1, cap))
            live = judge_subadmm(p, &outcome, iteration, may_give_up ? iteration : cap, live);
        if (may_give_up) {
            mask gives_up = live & less(factor, splat(K(AUTO_HEAVY_FACTOR)));
            started = except(started, gives_up);
            live = except(live, gives_up);
        }
    }
    outcome.converged |= except(started, live);
    *last_factor = factor;
    tree_read_roots(p);
    return outcome;
}
