/* Computes auto's relative tolerance: a fraction of the speeds near a constraint, which is added to
 * the absolute tolerance. A millimetre a second is nothing to a running robot, but topples a stack.
 * All of those speeds are relative ones, so a stack is held as tightly on a moving cart as on the
 * floor. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/data/prefetch.h"
#include "kernels/data/scratch.h"
#include "kernels/model/solver_constants.h"

STX_INLINE real dof_lever(const Pack *p, int dof) {
    return splat(K(p->plan->joints[p->plan->dofs[dof].joint].type == JOINT_SLIDE ? 1 : AUTO_LEVER));
}

STX_INLINE real joint_speed(const Pack *p, int dof) {
    bool is_free = p->plan->joints[p->plan->dofs[dof].joint].type == JOINT_FREE;
    return is_free ? ZERO : rabs(p->qvel[dof]) * dof_lever(p, dof);
}

/* Returns the round-off of the impulses on a link, as a speed. Under a heavy load, no solver gets
 * below that. */
STX_INLINE real link_rounding(const Pack *p, int link) {
    real largest = ZERO;
    prefetch_link_constraints(p, link);
    for (int entry = p->first_side[link]; entry != NONE;) {
        const BodyConstraint *c = constraint_at(p, entry >> 1);
        largest = rmax(largest, max_abs3(c->impulse) * constraint_invweight(p, c));
        entry = c->next[entry & 1];
    }
    return largest * K(AUTO_ROUNDING);
}

/* Sets the velocity scale of a tree's links, whose speed is that of the tree's fastest joint. New
 * controls leave errors that change sign with them and do not accumulate. The `final` test, which
 * decides on the fallback solver, is therefore looser after the controls change. */
STX_INLINE void measure_tree_scale(const Pack *p, Range links, bool final, VelocityScale *scale) {
    real mass = ZERO, speed = ZERO;
    bool is_actuated = false;
    FOR_RANGE(link, links) {
        mass += p->inertia[link].mass;
        FOR_RANGE(dof, p->plan->links[link].dofs) {
            speed = rmax(speed, joint_speed(p, dof));
            is_actuated |= p->plan->dofs[dof].drives.end > p->plan->dofs[dof].drives.first;
        }
    }
    if (final && is_actuated)
        speed = sel(less(ZERO, p->ctrl_change[CTRL_CHANGE_TIMER]),
                    K(CTRL_CHANGE_FACTOR) * rmax(speed, splat(K(CTRL_CHANGE_MIN_SPEED))), speed);
    FOR_RANGE(link, links) {
        VelocityScale own = {speed, link_rounding(p, link),
                             mass * (K(AUTO_HEAVY_LOAD) * p->timestep)};
        scale[link] = own;
    }
}

STX_STAGE void measure_velocity_scales(const Pack *p, bool final, VelocityScale *scale) {
    TEAM_FOR(tree, p->plan->count.trees) {
        measure_tree_scale(p, tree_links(p->plan, tree), final, scale);
    }
    team_sync();
}

/* Returns the relative tolerance of a body constraint. Joint speeds are ignored if the impulse
 * exceeds about ten times the tree's weight, since residual error under such a load accumulates as
 * penetration. */
STX_INLINE real constraint_relative_tolerance(const Pack *p, const VelocityScale *scale,
                                              const BodyConstraint *c) {
    real speed = ZERO, rounding = ZERO, load = norm(c->impulse);
    mask heavy = no_lanes();
    for (int side = 0; side < 2 && c->link[side] != NONE; side++) {
        const VelocityScale *own = &scale[c->link[side]];
        speed = rmax(speed, own->speed);
        rounding = rmax(rounding, own->rounding);
        heavy |= less(own->heavy_impulse, load);
    }
    speed = sel(heavy, ZERO, speed) * K(is_angular(c->kind) ? 1 / AUTO_LEVER : 1);
    return (rmax(speed, norm(c->data.offset)) + rounding) *
           (scalar)p->job->options.relative_tolerance;
}

STX_INLINE real row_relative_tolerance(const Pack *p, const VelocityScale *scale, int row) {
    int dof = row_dof(p, row);
    return scale[p->plan->dofs[dof].link].speed / dof_lever(p, dof) *
           (scalar)p->job->options.relative_tolerance;
}
