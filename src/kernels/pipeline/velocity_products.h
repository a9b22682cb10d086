/* Moves the velocity products n(v), the Coriolis and centrifugal forces, from the start of a step
 * to its midpoint. At the start they pump energy into a tree that turns fast. At the midpoint the
 * step is reversible, and keeps energy and momentum. With u(v) = -h A^-1 n(v), the solver's dv
 * becomes the fixed point of
 *
 *     dv' = dv - u(v) + u(v + dv' / 2)
 *
 * Each iteration is a pass of Newton-Euler and a tree solve, and Aitken's rule relaxes it. A steady
 * motion has dv = 0, and is left as it is. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/dynamics/turning.h"
#include "kernels/linear/aba.h"

enum { MIDPOINT_ITERATIONS = 24 };

/* The iteration ends at a residual of this fraction of its correction. */
#define MIDPOINT_TOLERANCE 0.01

/* Aitken's rule relaxes a step to no less than this. */
#define SMALLEST_RELAXATION 0.1

#define TREE_RELAXATION TREE_ALLOWANCE /* its relaxation, or 0 once it has converged */

/* Returns twice the energy that a dof's servos take in the step. A spring's terms do not count. */
STX_INLINE real servo_loss(const Pack *p, int dof) {
    real damping = p->diagonal[dof] - PARAM(p, DofParams, dof, armature) -
                   PARAM(p, SpringParams, dof, min_inertia) -
                   p->timestep * PARAM(p, DofParams, dof, damping);
    if (p->plan->dofs[dof].has_spring)
        damping -= p->timestep * p->timestep * PARAM(p, SpringParams, dof, stiffness);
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
    if (p->plan->chains[tree].is_single_body || dofs.end - dofs.first < 2)
        return no_lanes();
    Turning turning = measure_turning(p, tree);
    if (!any_lane(gains_energy(p, &turning)))
        return no_lanes();
    FOR_RANGE(dof, dofs) {
        turning.loss += servo_loss(p, dof);
    }
    return and_not(gains_energy(p, &turning), predicts_midpoint(p, tree));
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

/* Sets dv to u(v + `share` dv'). */
STX_NOINLINE void respond_to_velocity_products(const Pack *p, scalar share) {
    for (int level = 0; level < p->plan->count.levels; level++) {
        TEAM_RANGE(chain, p->plan->levels[level].first, p->plan->levels[level].end) {
            move_chain(p, &p->plan->chains[chain], share);
        }
        team_sync();
    }
    TEAM_FOR(link, p->plan->count.links) {
        vec6 velocity = p->link_velocity[link], momentum = momentum_of(&p->inertia[link], velocity);
        vec6 force = momentum_of(&p->inertia[link], p->bias[link]);
        force.w = add_cross(add_cross(force.w, velocity.w, momentum.w), velocity.v, momentum.v);
        force.v = add_cross(force.v, velocity.w, momentum.v);
        /* The midpoint integrator has doubled the masses. */
        p->bias[link] = mul6(force, splat(-p->timestep * end_weight(p->job)));
    }
    team_sync();
    Forest forest = make_forest(p->plan);
    tree_solve(p, &forest);
    tree_read_roots(p);
}

/* Factors A without any constraint, and keeps the solver's dv. */
STX_INLINE void start_midpoint(const Pack *p) {
    reopen_islands(p);
    TEAM_FOR(tree, p->plan->count.trees) {
        p->tree[tree].value[TREE_RELAXATION] = sel(needs_midpoint(p, tree), ONE, ZERO);
    }
    TEAM_FOR(link, p->plan->count.links) {
        p->first_side[link] = NONE;
    }
    TEAM_FOR(entry, p->plan->count.row_entries) {
        p->entry_work[entry].penalty = p->entry_work[entry].rhs_impulse = ZERO;
    }
    TEAM_FOR(dof, p->plan->count.dofs) {
        MidpointWork work = {p->dv[dof], p->dv[dof], ZERO, ZERO};
        p->midpoint[dof] = work;
        p->impulse[dof] = ZERO;
    }
    team_sync();
    tree_factor(p);
    respond_to_velocity_products(p, 0);
    TEAM_FOR(dof, p->plan->count.dofs) {
        p->midpoint[dof].explicit_part = p->dv[dof];
    }
}

STX_INLINE real midpoint_residual(const Pack *p, int dof) {
    const MidpointWork *work = &p->midpoint[dof];
    return (work->solved - work->change) + (p->dv[dof] - work->explicit_part);
}

/* Takes one relaxed step of a tree's iteration, and returns its relaxation. */
STX_INLINE real iterate_midpoint(const Pack *p, int tree, bool is_first) {
    real *relaxation = &p->tree[tree].value[TREE_RELAXATION];
    mask live = less(ZERO, *relaxation);
    if (!any_lane(live))
        return ZERO;
    real along = ZERO, spread = splat(K(1e-30)), error = ZERO, allowed = ZERO;
    FOR_RANGE(dof, tree_dofs(p->plan, tree)) {
        const MidpointWork *work = &p->midpoint[dof];
        real mass = ONE / PARAM(p, DofWeight, dof, invweight), residual = midpoint_residual(p, dof);
        along = mad(mass * work->residual, work->residual - residual, along);
        spread = mad(mass, square(work->residual - residual), spread);
        error = mad(mass, square(residual), error);
        allowed = mad(mass,
                      square(K(MIDPOINT_TOLERANCE) * (work->change - work->solved)) +
                          square(K(EPSILON) * p->qvel[dof]),
                      allowed);
    }
    real step =
        is_first ? ONE : clamp(*relaxation * along / spread, splat(K(SMALLEST_RELAXATION)), ONE);
    FOR_RANGE(dof, tree_dofs(p->plan, tree)) {
        MidpointWork *work = &p->midpoint[dof];
        work->residual = midpoint_residual(p, dof);
        store_if(&work->change, live, mad(step, work->residual, work->change));
    }
    *relaxation = sel(and_not(live, at_most(error, allowed)),
                      rmax(step, splat(K(SMALLEST_RELAXATION))), ZERO);
    return *relaxation;
}

/* Gives a tree its new dv. A tree that turns too fast for the iteration keeps the solver's, as a
 * last resort, and is slowed until the velocity products add no energy. */
STX_INLINE void end_midpoint(const Pack *p, int tree) {
    mask failed = less(ZERO, p->tree[tree].value[TREE_RELAXATION]);
    Range dofs = tree_dofs(p->plan, tree);
    real before = ZERO, without = ZERO, with = splat(K(1e-30));
    FOR_RANGE(dof, dofs) {
        if (!any_lane(failed) || p->plan->dofs[dof].slides)
            continue;
        real mass = ONE / PARAM(p, DofWeight, dof, invweight),
             speed = p->qvel[dof] + p->midpoint[dof].solved;
        before = mad(mass, square(p->qvel[dof]), before);
        without = mad(mass, square(speed - p->midpoint[dof].explicit_part), without);
        with = mad(mass, square(speed), with);
    }
    real slowing = square_root(rmin(rmax(before, without) / with, ONE)) - ONE;
    FOR_RANGE(dof, dofs) {
        const MidpointWork *work = &p->midpoint[dof];
        real slowed = p->plan->dofs[dof].slides
                          ? work->solved
                          : mad(slowing, p->qvel[dof] + work->solved, work->solved);
        p->dv[dof] = sel(failed, slowed, work->change);
    }
}

STX_NOINLINE void iterate_velocity_products(Pack pack) {
    const Pack *p = &pack;
    start_midpoint(p);
    for (int iteration = 0; iteration < MIDPOINT_ITERATIONS; iteration++) {
        respond_to_velocity_products(p, K(0.5) / end_weight(p->job));
        real unsettled = ZERO;
        TEAM_FOR(tree, p->plan->count.trees) {
            unsettled = rmax(unsettled, iterate_midpoint(p, tree, iteration == 0));
        }
        team_sync();
        if (!pack_any(less(ZERO, team_max(p->reduce_buffer, unsettled))))
            break;
    }
    TEAM_FOR(tree, p->plan->count.trees) {
        end_midpoint(p, tree);
    }
    team_sync();
}

/* Corrects dv in the trees that need it. This uses up the problem. */
STX_STAGE void correct_velocity_products(const Pack *p, mask healthy) {
    real needed = ZERO;
    TEAM_FOR(tree, p->plan->count.trees) {
        needed = sel(needs_midpoint(p, tree), ONE, needed);
    }
    if (pack_any(healthy & less(ZERO, team_max(p->reduce_buffer, needed))))
        iterate_velocity_products(*p);
}
