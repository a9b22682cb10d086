/* Integrates by semi-implicit Euler: v += dv, and then q advances by h v. */
#pragma once

#include "kernels/data/validation.h"
#include "kernels/dynamics/actuation.h"
#include "kernels/dynamics/kinematics.h"
#include "kernels/math/compensated.h"

/* Adds to a position by compensated summation, so that position + compensation holds about twice
 * the digits of either. Without it, single precision loses every speed under 2 mm/s at 100 m from
 * the origin, and a joint that rounding holds still passes its speed on to whatever it carries. */
STX_INLINE void add_compensated(real *position, real *compensation, real travel, mask healthy) {
    real step = travel + *compensation, sum = *position + step;
    *compensation = sel(healthy, sum_error(*position, step, sum), *compensation);
    *position = sel(healthy, sum, *position);
}

STX_INLINE void advance_rotation(const Pack *p, real *words, const real *angular_velocity,
                                 mask healthy) {
    quat old = load_quat(words);
    quat q = quat_normalized(
        quat_product(old, quat_exp(mul(load3(angular_velocity), splat(p->timestep)))));
    store_quat(words, make_quat(sel(healthy, q.w, old.w), sel3(healthy, q.v, old.v)));
}

STX_INLINE void advance_joint(const Pack *p, const Joint *joint, const real *velocity,
                              mask healthy) {
    int linear_dofs = joint->type == JOINT_FREE ? 3 : joint->type != JOINT_BALL;
    ROLLED
    for (int k = 0; k < linear_dofs; k++)
        add_compensated(&p->qpos[joint->qpos + k], &p->qpos_compensation[joint->qpos + k],
                        p->timestep * velocity[joint->dof + k], healthy);
    if (linear_dofs != 1)
        advance_rotation(p, p->qpos + joint->qpos + linear_dofs,
                         velocity + joint->dof + linear_dofs, healthy);
}

/* An integral of a length along sites needs the frames, whose memory the solver has reused. */
STX_NOINLINE void advance_actuators(const Pack *p, mask healthy) {
    team_sync();
    if (p->plan->integrates_paths) {
        noinline_kinematics(p);
        measure_transmissions(p);
    }
    advance_activations(p, lanes_of(healthy));
}

/* Flags the worlds whose new velocity is out of range, and returns the lanes that are still
 * healthy. */
STX_INLINE mask flag_diverged(const Pack *p, mask healthy) {
    mask valid = all_lanes();
    TEAM_FOR(dof, p->plan->count.dofs) {
        valid &= within(p->qvel[dof] + p->dv[dof], K(MAX_VELOCITY));
    }
    return flag_invalid(p, healthy, valid, STX_WORLD_DIVERGED);
}

/* Advances the state, and returns the lanes that are still healthy. A world that diverges keeps its
 * last valid state. */
STX_STAGE mask integrate(const Pack *p, mask healthy) {
    healthy = flag_diverged(p, healthy);
    if (p->plan->count.acts)
        advance_actuators(in_memory(p), healthy);
    TEAM_FOR(index, p->plan->count.links) {
        const Link *link = &p->plan->links[index];
        FOR_RANGE(dof, link->dofs) {
            p->qvel[dof] = sel(healthy, p->qvel[dof] + p->dv[dof], p->qvel[dof]);
        }
        FOR_RANGE(joint, link->joints) {
            advance_joint(p, &p->plan->joints[joint], p->qvel, healthy);
        }
    }

    return healthy;
}

/* Doubles the masses for the midpoint rule, whose dv is that of half a step. Positions then advance
 * by h (v + dv), and springs keep their energy. */
STX_NOINLINE void double_masses(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        real *words = (real *)&p->inertia[link];
        UNROLLED
        for (int word = 0; word < WORDS(RigidInertia); word++)
            words[word] += words[word];
    }
    TEAM_FOR(dof, p->plan->count.dofs) {
        p->diagonal[dof] +=
            PARAM(p, DofParams, dof, armature) + PARAM(p, SpringParams, dof, min_inertia);
    }
}

/* Adds the second half of the midpoint rule's change of velocity, after integrate(). */
STX_NOINLINE void finish_midpoint_velocity(const Pack *p, mask healthy) {
    team_sync();
    TEAM_FOR(dof, p->plan->count.dofs) {
        p->qvel[dof] = sel(healthy, p->qvel[dof] + p->dv[dof], p->qvel[dof]);
    }
}
