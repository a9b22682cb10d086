/* SubADMM's adaptive penalty scales all of a world's penalties by one factor, which balances the
 * residuals of a constraint update:
 *
 *     primal = max |change of lambda| / beta    against    dual = max beta |change of z| / 2 m
 *
 * Under a heavy load the impulses creep up while little moves, so the penalties rise. Where they
 * only drag on a motion, they fall. m is the mean mass of a tree, or for a rotation or a joint its
 * own inertia, so the rule is the same for a gram and a tonne. */
#pragma once

#include "kernels/model/solver_constants.h"
#include "kernels/solvers/admm/subadmm.h"

/* AdmmResiduals holds the largest squared residuals so far. */
typedef struct AdmmResiduals {
    real primal, dual;
} AdmmResiduals;

STX_INLINE void accumulate_residuals(AdmmResiduals *largest, vec3 impulse, vec3 rhs_impulse,
                                     real penalty, real invweight) {
    real inverse = sel(less(ZERO, penalty), ONE / penalty, ZERO);
    vec3 primal = mul(impulse, inverse), dual = mul(sub(rhs_impulse, impulse), invweight);
    largest->primal = rmax(largest->primal, dot(primal, primal));
    largest->dual = rmax(largest->dual, dot(dual, dual));
}

typedef struct ConstraintImpulses {
    vec3 impulse, rhs_impulse[2];
} ConstraintImpulses;

STX_INLINE ConstraintImpulses impulses_of(const BodyConstraint *c) {
    ConstraintImpulses impulses = {c->impulse, {c->rhs_impulse[0], c->rhs_impulse[1]}};
    return impulses;
}

STX_INLINE void accumulate_constraint_residuals(AdmmResiduals *largest, const BodyConstraint *c,
                                                const ConstraintImpulses *old, real invweight) {
    vec3 change = sub(c->impulse, old->impulse);
    accumulate_residuals(largest, change, sub(c->rhs_impulse[0], old->rhs_impulse[0]), c->penalty,
                         invweight);
    if (c->link[1] != NONE)
        accumulate_residuals(largest, neg(change), sub(c->rhs_impulse[1], old->rhs_impulse[1]),
                             c->penalty, invweight);
}

/* Updates the constraints, and returns the residuals of the body constraints and of each joint
 * row's first entry. */
STX_NOINLINE AdmmResiduals update_and_measure(const Pack *p, real inverse_mass, mask live) {
    AdmmResiduals largest = {ZERO, ZERO};
    real alpha = splat(K(ADMM_RELAXATION));
    TEAM_FOR(index, *p->constraint_count) {
        const BodyConstraint *c = constraint_at(p, index);
        if (has_constraint_converged(p, index) || c->kind == CONTACT_TORSIONAL)
            continue;
        const BodyConstraint *torsion = torsion_of(p, index);
        ConstraintImpulses old = impulses_of(c), old_torsion = impulses_of(torsion ? torsion : c);
        update_slot(p, index, alpha, live);
        accumulate_constraint_residuals(
            &largest, c, &old, is_angular(c->kind) ? constraint_invweight(p, c) : inverse_mass);
        if (torsion)
            accumulate_constraint_residuals(&largest, torsion, &old_torsion,
                                            constraint_invweight(p, torsion));
    }
    TEAM_FOR(row, p->plan->count.rows) {
        if (has_converged(p, row_link(p, row)))
            continue;
        int entry = p->plan->rows[row].first_entry;
        real impulse = p->row_impulse[row], rhs_impulse = p->entry_work[entry].rhs_impulse;
        update_row(p, &p->plan->rows[row], row, alpha, live);
        accumulate_residuals(
            &largest, v3(p->coefficient[entry] * (p->row_impulse[row] - impulse), ZERO, ZERO),
            v3(p->entry_work[entry].rhs_impulse - rhs_impulse, ZERO, ZERO),
            p->entry_work[entry].penalty, entry_invweight(p, entry));
    }
    AdmmResiduals all = {team_max(p->reduce_buffer, largest.primal),
                         team_max(p->reduce_buffer, largest.dual)};
    return all;
}

STX_NOINLINE void scale_penalties(const Pack *p, real factor, mask lanes) {
    TEAM_FOR(index, *p->constraint_count) {
        BodyConstraint *c = constraint_at(p, index);
        if (!has_constraint_converged(p, index))
            change_constraint_penalty(c, c->penalty * factor, lanes);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        if (!has_converged(p, row_link(p, row)))
            change_row_penalty(p, row, current_row_factor(p, row) * factor, lanes);
    }
    team_sync();
    tree_factor(p);
}

STX_INLINE real inverse_tree_mass(const Pack *p) {
    real total = splat(K(1e-20));
#ifdef STX_LARGE
    total += team_sum(p, &p->inertia->mass, NULL, WORDS(RigidInertia), p->plan->count.links);
#else
    for (int link = 0; link < p->plan->count.links; link++)
        total += p->inertia[link].mass;
#endif
    return (scalar)p->plan->count.trees / total;
}

/* The primal residual gets this weight in the ratio of the residuals. */
#define ADMM_PRIMAL_WEIGHT 2 /* factor */

/* One adaptation multiplies the penalties by at least this. */
#define ADMM_MIN_RESCALING 0.1 /* factor */

/* One adaptation multiplies the penalties by at most this. */
#define ADMM_MAX_RESCALING 10 /* factor */

/* Updates the constraints, rescales the penalties if the residuals are out of balance, and returns
 * the world's new factor. */
STX_INLINE real adapt_penalties(const Pack *p, real factor, mask live) {
    AdmmResiduals residuals = update_and_measure(p, inverse_tree_mass(p), live);
    real ratio =
        ADMM_PRIMAL_WEIGHT * square_root(residuals.primal / rmax(residuals.dual, splat(K(1e-30))));
    mask lanes =
        live & less(ZERO, residuals.primal) &
        (less(splat(K(ADMM_IMBALANCE)), ratio) | less(ratio, splat(K(1 / ADMM_IMBALANCE))));
    real wanted = clamp(
        factor * clamp(square_root(ratio), splat(K(ADMM_MIN_RESCALING)), splat(ADMM_MAX_RESCALING)),
        splat(K(ADMM_MIN_FACTOR)), splat(K(ADMM_MAX_FACTOR)));
    if (pack_any(lanes))
        scale_penalties(p, wanted / factor, lanes);
    return sel(lanes, wanted, factor);
}

/* Continues from a result of subadmm() in the live lanes, from iteration `done` up to
 * `max_iterations`. Auto goes beyond AUTO_ADAPTIVE_ITERATIONS only under a heavy load, which has
 * driven the penalties up. */
STX_NOINLINE SolverResult adaptive_subadmm(const Pack *p, SolverResult result, mask live, int done,
                                           int max_iterations, real *last_factor) {
    real factor = ONE;
    result.converged = and_not(result.converged, live);
    mask started = live;
    Forest forest = make_forest(p->plan);
    for (int iteration = done + 1; iteration <= max_iterations && pack_any(live); iteration++) {
        if (iteration % ADMM_ADAPTATION_PERIOD == 1)
            factor = adapt_penalties(p, factor, live);
        else
            update_constraints(p, K(ADMM_RELAXATION), live);
        solve_trees(p, &forest);
        bool may_give_up =
            iteration == AUTO_ADAPTIVE_ITERATIONS && p->job->options.solver == SOLVER_AUTO;
        /* A lane's last test must not exit early, or its residual would depend on the other
         * lanes. */
        if (iteration == next_check(&p->job->options, iteration - 1, max_iterations))
            live = check_subadmm_convergence(p, &result, iteration,
                                             may_give_up ? iteration : max_iterations, live);
        if (may_give_up) {
            mask gives_up = live & less(factor, splat(K(AUTO_HEAVY_FACTOR)));
            started = and_not(started, gives_up);
            live = and_not(live, gives_up);
        }
    }
    result.converged |= and_not(started, live);
    *last_factor = factor;
    tree_read_roots(p);
    return result;
}
