/* Differentiates the integration of the positions; see dynamics/integrate.h. A change of a
 * quaternion is a turn in the body's own axes, as its speeds are. */
#pragma once

#include "kernels/adjoint/cotangents.h"
#include "kernels/adjoint/rotations.h"

/* Returns the index among a joint's dofs of the first that turns a quaternion, or NONE. */
STX_INLINE int first_turning_dof(const Joint *joint) {
    return joint->type == JOINT_FREE ? 3 : joint->type == JOINT_BALL ? 0 : NONE;
}

/* Returns the rotation vector of three dofs in this step. */
STX_INLINE vec3 step_rotation(const Adjoint *a, int dof) {
    vec3 change = add(load3(a->record.dv + dof), load3(a->record.correction + dof));
    return mul(add(load3(a->p->qvel + dof), change), splat(a->p->timestep));
}

/* Adds a derivative by the numbers of the next qpos to the cotangent `next`. */
STX_NOINLINE void add_qpos_cotangent(const Adjoint *a, const real *of_qpos) {
    const Pack *p = a->p;
    for (int index = 0; index < p->plan->count.joints; index++) {
        const Joint *joint = &p->plan->joints[index];
        int turning = first_turning_dof(joint);
        for (int k = 0; k < (turning == NONE ? 1 : turning); k++)
            a->next[joint->dof + k] += of_qpos[joint->qpos + k];
        if (turning == NONE)
            continue;
        quat next = quat_normalized(quat_product(load_quat(p->qpos + joint->qpos + turning),
                                                 quat_exp(step_rotation(a, joint->dof + turning))));
        add_to3(
            a->next + joint->dof + turning,
            mul(quat_product(quat_conjugate(next), load_quat(of_qpos + joint->qpos + turning)).v,
                splat(K(0.5))));
    }
}

/* Takes the cotangent of the next quaternion, and returns those of this one and of the next speeds.
 */
STX_INLINE vec6 advance_rotation_adjoint(const Adjoint *a, int dof, vec3 of_next) {
    vec3 rotation = step_rotation(a, dof);
    return v6(rotate(quat_matrix(quat_exp(rotation)), of_next),
              mul(quat_exp_adjoint(rotation, of_next), splat(a->p->timestep)));
}

/* Sets the cotangents of the positions, the speeds and dv from `next`. */
STX_NOINLINE void integrate_adjoint(const Adjoint *a) {
    const Pack *p = a->p;
    int dofs = p->plan->count.dofs;
    for (int dof = 0; dof < dofs; dof++) {
        a->qpos[dof] = a->next[dof];
        a->dv[dof] = p->timestep * a->next[dof];
    }
    for (int index = 0; index < p->plan->count.joints; index++) {
        const Joint *joint = &p->plan->joints[index];
        int dof = joint->dof + first_turning_dof(joint);
        if (first_turning_dof(joint) == NONE ||
            !any_lane(less(ZERO, max_abs3(load3(a->next + dof)))))
            continue;
        vec6 of = advance_rotation_adjoint(a, dof, load3(a->next + dof));
        store3(a->qpos + dof, of.w);
        store3(a->dv + dof, of.v);
    }
    for (int dof = 0; dof < dofs; dof++)
        a->qvel[dof] = a->dv[dof] += a->next[dofs + dof];
}
