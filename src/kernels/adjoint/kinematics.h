/* Differentiates the kinematics, in one pass from the leaves. A joint with the axes S adds s = S v
 * to its parent's velocity V, and V x s to its acceleration. A change of its position moves those
 * axes, and all that lies beyond them, rigidly.
 *
 * A free joint is three slides and then a ball. */
#pragma once

#include "kernels/adjoint/cotangents.h"

/* Returns the dofs that turn or shift together with one. */
STX_INLINE Range joint_motion_dofs(const Plan *plan, int dof) {
    const Joint *joint = &plan->joints[plan->dofs[dof].joint];
    bool has_three = joint->type == JOINT_FREE || joint->type == JOINT_BALL;
    int first = has_three ? dof - (dof - joint->dof) % 3 : dof;
    Range dofs = {first, first + (has_three ? 3 : 1)};
    return dofs;
}

STX_INLINE vec6 motion_of(const Pack *p, Range dofs, const real *speeds) {
    vec6 motion = zero6();
    FOR_RANGE(dof, dofs) {
        motion = add_scaled6(motion, p->axis[dof], speeds[dof]);
    }
    return motion;
}

/* Finds the links' motion under some speeds and their change, without gravity. */
STX_NOINLINE void move_links(const Pack *p, const real *speeds, const real *change,
                             LinkKinematics *links) {
    clear_words(&links[NONE], WORDS(LinkKinematics));
    for (int index = 0; index < p->plan->count.links; index++) {
        const Link *link = &p->plan->links[index];
        LinkKinematics own = links[link->parent];
        for (Range dofs = {0, link->dofs.first}; dofs.end < link->dofs.end;) {
            dofs = joint_motion_dofs(p->plan, dofs.end);
            vec6 motion = motion_of(p, dofs, speeds);
            own.acceleration = add_motion_cross(own.acceleration, own.velocity, motion);
            own.velocity = add6(own.velocity, motion);
        }
        own.change = add6(own.change, motion_of(p, link->dofs, change));
        links[index] = own;
    }
}

/* Sets each link's `z` to its motion under some joint speeds. */
STX_NOINLINE void move_by(const Adjoint *a, const real *speeds) {
    const Pack *p = a->p;
    a->links[NONE].z = zero6();
    for (int index = 0; index < p->plan->count.links; index++) {
        const Link *link = &p->plan->links[index];
        a->links[index].z = add6(a->links[link->parent].z, motion_of(p, link->dofs, speeds));
    }
}

STX_INLINE void clear_link_cotangents(const Adjoint *a) {
    for (int link = NONE; link < a->p->plan->count.links; link++) {
        LinkAdjoint *own = &a->links[link];
        own->of_z = own->of_pose = own->of.velocity = own->of.acceleration = own->of.change =
            zero6();
    }
}

/* A TreeMotion is the motion at which a pass differentiates. */
typedef struct TreeMotion {
    const real *speeds, *change;
    const LinkKinematics *links;
    const vec6 *of_axes; /* further cotangents of the dofs' axes, or NULL */
} TreeMotion;

/* Carries the links' cotangents to the positions, and to `of_speeds`. */
STX_NOINLINE void kinematics_adjoint(const Adjoint *a, const TreeMotion *motion, real *of_speeds) {
    const Pack *p = a->p;
    for (int index = p->plan->count.links - 1; index >= 0; index--) {
        const Link *link = &p->plan->links[index];
        const LinkAdjoint *own = &a->links[index];
        vec6 velocity = motion->links[index].velocity, of_pose = own->of_pose,
             of_velocity = own->of.velocity;
        for (Range dofs = {link->dofs.end, 0}; dofs.first > link->dofs.first;) {
            dofs = joint_motion_dofs(p->plan, dofs.first - 1);
            vec6 s = motion_of(p, dofs, motion->speeds);
            vec6 of_s = add_force_cross(of_velocity, sub6(s, velocity), own->of.acceleration);
            velocity = sub6(velocity, s);
            of_velocity = add_force_cross(of_velocity, s, own->of.acceleration);
            of_pose = add_force_cross(of_pose, s, of_s);
            of_pose = add_force_cross(of_pose, motion_of(p, dofs, a->z), own->of_z);
            of_pose = add_force_cross(of_pose, motion_of(p, dofs, motion->change), own->of.change);
            for (int dof = dofs.first; motion->of_axes && dof < dofs.end; dof++)
                of_pose = add_force_cross(of_pose, p->axis[dof], motion->of_axes[dof]);
            FOR_RANGE(dof, dofs) {
                of_speeds[dof] = add_dot6(of_speeds[dof], p->axis[dof], of_s);
                a->qpos[dof] = add_dot6(a->qpos[dof], p->axis[dof], of_pose);
            }
        }
        LinkAdjoint *parent = &a->links[link->parent];
        add_to6(&parent->of_pose, of_pose);
        add_to6(&parent->of_z, own->of_z);
        add_to6(&parent->of.velocity, of_velocity);
        add_to6(&parent->of.acceleration, own->of.acceleration);
        add_to6(&parent->of.change, own->of.change);
    }
}
