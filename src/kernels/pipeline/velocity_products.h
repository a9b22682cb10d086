/* Moves the velocity products n(v), the Coriolis and centrifugal forces, from the start of a step
 * to its midpoint. At the start they pump energy into a tree that turns fast. At the midpoint the
 * step is reversible, and keeps energy and momentum. With u(v) = -h A^-1 n(v), the solver's dv
 * becomes the fixed point of
 *
 *     dv' = dv - u(v) + u(v + dv' / 2)
 *
 * Each iteration is a pass of Newton-Euler and a tree solve, and Aitken's rule relaxes it. A steady
 * motion has dv = 0, and is left as it is.
 *
 * Trees that equalities couple iterate as one group. Their u includes the equalities' impulses,
 * with J u + h a(v) = 0 for the curvature a of constraints/equalities.h. */
#pragma once

#include "kernels/dynamics/turning.h"
#include "kernels/linear/equality_impulses.h"
#include "kernels/pipeline/recording.h"

enum { MIDPOINT_ITERATIONS = 24 };

/* The iteration ends once its residual is within these fractions of its correction and of the
 * speeds. A large correction would otherwise leave enough to pump energy in. */
#define MIDPOINT_TOLERANCE 0.01
#define MIDPOINT_SPEED_TOLERANCE 1e-4

/* Aitken's rule relaxes a step to no less than this. */
#define SMALLEST_RELAXATION 0.1

#define TREE_RELAXATION TREE_ALLOWANCE /* its group's relaxation, or 0 once that has converged */

/* Loops over the dofs of the group whose first tree is given. */
#define FOR_COUPLED_DOFS(dof, p, first)                                                            \
    for (int member = first; member != NONE; member = (p)->plan->couplings[member].next_tree)      \
        FOR_RANGE(dof, tree_dofs((p)->plan, member))

/* Returns twice the energy that a dof's servos take in the step. A spring's terms do not count. */
STX_INLINE real servo_loss(const Pack *p, int dof) {
    real damping = p->diagonal[dof] - PARAM(p, DofParams, dof, armature) -
                   PARAM(p, SpringParams, dof, min_inertia) -
                   p->timestep * PARAM(p, DofParams, dof, damping);
    if (p->plan->dofs[dof].has_spring)
        damping -= p->timestep * p->timestep * PARAM(p, DofForceParams, dof, stiffness);
    damping = rmax(damping, ZERO);
    FOR_RANGE(entry, p->plan->dofs[dof].row_entries) {
        int row = p->plan->row_entries[entry].row;
        const RowData *data = &p->row[row];
        if (p->plan->rows[row].kind == ROW_SERVO && p->plan->rows[row].second_entry == NONE)
            damping +=
                sel(less(data->low, p->row_impulse[row]) & less(p->row_impulse[row], data->high),
                    square(p->coefficient[entry]) / rmax(data->compliance, splat(K(1e-20))), ZERO);
    }
    return 2 * damping * square(p->qvel[dof]);
}

/* Returns the lanes in which a tree's dv needs the correction. */
STX_INLINE mask needs_midpoint(const Pack *p, int tree) {
    Range dofs = tree_dofs(p->plan, tree);
    const Chain *root = &p->plan->chains[tree];
    if ((root->is_single_body && !root->has_equality) || dofs.end - dofs.first < 2)
        return no_lanes();
    Turning turning = measure_turning(p, tree);
    if (!any_lane(gains_energy(p, &turning)))
        return no_lanes();
    FOR_TERMS(dof, dofs) {
        turning.loss += PRECOMPUTES_TERMS ? p->probe[dof] : servo_loss(p, dof);
    }
    return gains_energy(p, &turning);
}

/* Finds each link's velocity and its acceleration at constant joint speeds, as kinematics() does,
 * for the speeds v + `share` dv'. They go to `link_velocity` and `bias`. */
STX_INLINE void move_chain(const Pack *p, const Chain *chain, scalar share) {
    int parent = p->plan->links[chain->links.first].parent;
    vec6 velocity = parent == NONE ? zero6() : p->link_velocity[parent];
    vec6 acceleration = parent == NONE ? zero6() : p->bias[parent];
    FOR_RANGE(link, chain->links) {
        vec6 motion = zero6();
        FOR_RANGE(dof, p->plan->links[link].dofs) {
            const Joint *joint = &p->plan->joints[p->plan->dofs[dof].joint];
            motion = add_scaled6(motion, p->axis[dof],
                                 mad(p->midpoint[dof].change, splat(share), p->qvel[dof]));
            /* Three dofs that turn or shift together count as one motion. */
            if ((joint->type == JOINT_FREE || joint->type == JOINT_BALL) &&
                (dof - joint->dof) % 3 < 2)
                continue;
            acceleration = add_motion_cross(acceleration, velocity, motion);
            velocity = add6(velocity, motion);
            motion = zero6();
        }
        p->link_velocity[link] = velocity;
        p->bias[link] = acceleration;
    }
}

/* Returns an equality's curvature at the motion that move_chain() found. That of a joint row stays
 * as the solver had it, and an equality that was relinearised needs none. */
STX_INLINE vec3 equality_curvature(const Pack *p, int index) {
    const BodyConstraint *c = constraint_of(p, index);
    vec3 curvature = zero3();
    if (!c || p->job->options.relinearized != RELINEARIZE_NONE)
        return curvature;
    for (int side = 0; side < 2 && c->link[side] != NONE; side++) {
        vec6 velocity = p->link_velocity[c->link[side]];
        vec3 own = side_rows(c, c->kind, side, p->bias[c->link[side]]);
        if (!is_angular(c->kind))
            own = add_cross(own, velocity.w, velocity_at(velocity, c->data.point[side]));
        curvature = side ? sub(curvature, own) : own;
    }
    return curvature;
}

/* Sets dv to u(v + `share` dv') under the equalities' present impulses, and finds their residuals.
 */
STX_NOINLINE void respond_to_velocity_products(const Pack *p, scalar share) {
    for (int level = 0; level < p->plan->count.levels; level++) {
        TEAM_RANGE(chain, p->plan->levels[level].first, p->plan->levels[level].end) {
            move_chain(p, &p->plan->chains[chain], share);
        }
        team_sync();
    }
    /* The midpoint integrator has doubled the masses. */
    real duration = splat(p->timestep * end_weight(p->job));
    TEAM_FOR(index, equality_count(p)) {
        p->equality_work[index].residual = mul(equality_curvature(p, index), duration);
    }
    team_sync();
    TEAM_FOR(link, p->plan->count.links) {
        vec6 velocity = p->link_velocity[link], momentum = momentum_of(&p->inertia[link], velocity);
        vec6 force =
            add_force_cross(momentum_of(&p->inertia[link], p->bias[link]), velocity, momentum);
        p->bias[link] = mul6(force, -duration);
    }
    team_sync();
    TEAM_FOR(tree, p->plan->count.trees) {
        FOR_EQUALITIES(index, p, tree) {
            apply_equality_impulse(p, index, p->equality_work[index].impulse);
        }
    }
    team_sync();
    Forest forest = make_forest(p->plan);
    tree_solve(p, &forest);
    tree_read_roots(p);
    TEAM_FOR(index, equality_count(p)) {
        EqualityWork *work = &p->equality_work[index];
        work->residual = add(sub(work->residual, work->first_residual),
                             equality_velocity(p, index, work->impulse));
    }
    team_sync();
}

/* Sets dv to u(v + `share` dv'). */
STX_NOINLINE void respond_with_equalities(const Pack *p, scalar share) {
    respond_to_velocity_products(p, share);
    if (!p->plan->count.equalities)
        return;
    TEAM_FOR(tree, p->plan->count.trees) {
        p->tree[tree].value[TREE_RESIDUAL] = p->tree[tree].value[TREE_RELAXATION];
    }
    solve_equality_impulses(p);
    respond_to_velocity_products(p, share);
}

/* Returns the lanes in which a tree is the first of a group that needs the correction. */
STX_INLINE mask group_needs_midpoint(const Pack *p, int tree) {
    mask needs = no_lanes();
    if (p->plan->couplings[tree].first_tree != tree)
        return needs;
    for (; tree != NONE; tree = p->plan->couplings[tree].next_tree)
        needs |= needs_midpoint(p, tree);
    return needs;
}

/* Factors A without any constraint, and keeps the solver's dv. */
STX_INLINE void start_midpoint(const Pack *p) {
    reopen_islands(p);
    TEAM_FOR(tree, p->plan->count.trees) {
        p->tree[tree].value[TREE_RELAXATION] = sel(group_needs_midpoint(p, tree), ONE, ZERO);
    }
    if (PRECOMPUTES_TERMS)
        team_sync();
    TEAM_FOR(index, equality_count(p)) {
        join_equality_points(p, index);
        p->equality_work[index].impulse = p->equality_work[index].first_residual = zero3();
    }
    TEAM_FOR(link, p->plan->count.links) {
        p->first_side[link] = NONE;
    }
    TEAM_FOR(entry, p->plan->count.row_entries) {
        p->entry_work[entry].penalty = p->entry_work[entry].rhs_impulse = ZERO;
    }
    TEAM_FOR(dof, p->plan->count.dofs) {
        MidpointWork work = {{p->dv[dof], p->dv[dof], ZERO, ZERO}};
        p->midpoint[dof] = work;
        p->impulse[dof] = ZERO;
    }
    team_sync();
    tree_factor(p);
    respond_with_equalities(p, 0);
    TEAM_FOR(index, equality_count(p)) {
        p->equality_work[index].first_residual = p->equality_work[index].residual;
    }
    TEAM_FOR(dof, p->plan->count.dofs) {
        p->midpoint[dof].explicit_part = p->dv[dof];
    }
}

STX_INLINE real midpoint_residual(const Pack *p, int dof) {
    const MidpointWork *work = &p->midpoint[dof];
    return (work->solved - work->change) + (p->dv[dof] - work->explicit_part);
}

/* Takes one relaxed step of a group's iteration, and returns its relaxation. */
STX_INLINE real iterate_midpoint(const Pack *p, int tree, bool is_first) {
    real *relaxation = &p->tree[tree].value[TREE_RELAXATION];
    mask live = less(ZERO, *relaxation);
    if (!any_lane(live))
        return ZERO;
    real along = ZERO, spread = splat(K(1e-30)), error = ZERO, correction = ZERO, speed = ZERO;
    FOR_COUPLED_DOFS(dof, p, tree) {
        const MidpointWork *work = &p->midpoint[dof];
        real mass = ONE / PARAM(p, DofWeight, dof, invweight), residual = midpoint_residual(p, dof);
        along = mad(mass * work->residual, work->residual - residual, along);
        spread = mad(mass, square(work->residual - residual), spread);
        error = mad(mass, square(residual), error);
        correction = mad(mass, square(work->change - work->solved), correction);
        speed = mad(mass, square(p->qvel[dof]) + square(work->solved), speed);
    }
    real allowed =
        clamp(K(MIDPOINT_TOLERANCE * MIDPOINT_TOLERANCE) * correction, K(EPSILON * EPSILON) * speed,
              K(MIDPOINT_SPEED_TOLERANCE * MIDPOINT_SPEED_TOLERANCE) * speed);
    real step =
        is_first ? ONE : clamp(*relaxation * along / spread, splat(K(SMALLEST_RELAXATION)), ONE);
    FOR_COUPLED_DOFS(dof, p, tree) {
        MidpointWork *work = &p->midpoint[dof];
        work->residual = midpoint_residual(p, dof);
        store_if(&work->change, live, mad(step, work->residual, work->change));
    }
    *relaxation = sel(and_not(live, at_most(error, allowed)),
                      rmax(step, splat(K(SMALLEST_RELAXATION))), ZERO);
    return *relaxation;
}

/* Gives a group its new dv. A group that turns too fast for the iteration keeps the solver's, as a
 * last resort, and is slowed until the velocity products add no energy. */
STX_INLINE void end_midpoint(const Pack *p, int tree) {
    mask failed = less(ZERO, p->tree[tree].value[TREE_RELAXATION]);
    real before = ZERO, without = ZERO, with = splat(K(1e-30));
    FOR_COUPLED_DOFS(dof, p, tree) {
        if (!any_lane(failed) || p->plan->dofs[dof].slides)
            continue;
        real mass = ONE / PARAM(p, DofWeight, dof, invweight),
             speed = p->qvel[dof] + p->midpoint[dof].solved;
        before = mad(mass, square(p->qvel[dof]), before);
        without = mad(mass, square(speed - p->midpoint[dof].explicit_part), without);
        with = mad(mass, square(speed), with);
    }
    real slowing = square_root(rmin(rmax(before, without) / with, ONE)) - ONE;
    FOR_COUPLED_DOFS(dof, p, tree) {
        const MidpointWork *work = &p->midpoint[dof];
        real slowed = p->plan->dofs[dof].slides
                          ? work->solved
                          : mad(slowing, p->qvel[dof] + work->solved, work->solved);
        p->dv[dof] = sel(failed, slowed, work->change);
    }
}

STX_NOINLINE void iterate_velocity_products(const Pack *p) {
    start_midpoint(p);
    if (records(p))
        record_correction_start(p, TREE_RELAXATION, equality_count(p));
    for (int iteration = 0; iteration < MIDPOINT_ITERATIONS; iteration++) {
        respond_with_equalities(p, K(0.5) / end_weight(p->job));
        real unsettled = ZERO;
        TEAM_FOR(tree, p->plan->count.trees) {
            unsettled = rmax(unsettled, iterate_midpoint(p, tree, iteration == 0));
        }
        team_sync();
        if (!pack_any(less(ZERO, team_max(p->reduce_buffer, unsettled))))
            break;
    }
    TEAM_FOR(tree, p->plan->count.trees) {
        if (p->plan->couplings[tree].first_tree == tree)
            end_midpoint(p, tree);
    }
    if (records(p))
        record_correction_end(p, equality_count(p));
    team_sync();
}

/* Corrects dv in the trees that need it. This uses up the problem. */
STX_STAGE void correct_velocity_products(const Pack *p, mask healthy) {
    if (PRECOMPUTES_TERMS) {
        TEAM_FOR(dof, p->plan->count.dofs) {
            p->midpoint[dof].turning = dof_turning(p, dof);
            p->probe[dof] = servo_loss(p, dof);
        }
        team_sync();
    }
    real needed = ZERO;
    TEAM_FOR(tree, p->plan->count.trees) {
        needed = sel(needs_midpoint(p, tree), ONE, needed);
    }
    if (pack_any(healthy & less(ZERO, team_max(p->reduce_buffer, needed))))
        iterate_velocity_products(in_memory(p));
}
