/* Differentiates the impulses on the dofs, whose cotangent is z, and the diagonal of A; see
 * dynamics/joint_forces.h. */
#pragma once

#include "kernels/adjoint/actuation.h"
#include "kernels/constraints/joint_rows.h"

STX_INLINE void spring_deflection_adjoint(const Adjoint *a, int dof, real of_deflection) {
    const Pack *p = a->p;
    int index = p->plan->dofs[dof].joint;
    const Joint *joint = &p->plan->joints[index];
    int first_rotation = joint->type == JOINT_BALL ? 0 : 3, k = dof - joint->dof;
    if (k < first_rotation)
        a->qpos[dof] += of_deflection;
    else
        rotation_vector_adjoint(
            a, joint->dof + first_rotation,
            quat_product(quat_conjugate(PARAM_QUAT(p, JointParams, index, spring_rotation)),
                         load_quat(p->qpos + joint->qpos + first_rotation)),
            mul(unit3(k - first_rotation), of_deflection));
}

/* Returns the cotangent of the least inertia that the spring counts on. */
STX_NOINLINE real joint_spring_adjoint(const Adjoint *a, int dof) {
    const Pack *p = a->p;
    const scalar h = p->timestep;
    real z = a->z[dof], of_diagonal = a->diagonal[dof];
    SpringSplit split = split_joint_spring(p, dof);
    spring_deflection_adjoint(a, dof, -h * z * PARAM(p, DofForceParams, dof, stiffness));
    a->qvel[dof] -= h * h * split.implicit * z;
    if (p->plan->has_springs && param_cotangent(a, FIELD_jnt_stiffness))
        add_to_param(a, FIELD_jnt_stiffness, p->plan->dofs[dof].joint,
                     mad(-h * z, spring_deflection(p, dof),
                         split_spring_adjoint(p, split, h * h * mad(-z, p->qvel[dof], of_diagonal),
                                              of_diagonal)));
    return is_lone_dof(p, dof) ? ZERO : -split.uses_least * of_diagonal;
}

/* Returns the cotangents of the implicit force whose row this is. */
STX_NOINLINE LinearizedForce servo_row_adjoint(const Adjoint *a, int row,
                                               const LinearizedForce *actuation) {
    const Pack *p = a->p;
    const scalar h = p->timestep;
    real m = a->row_multipliers[2 * (ptrdiff_t)row],
         compliance = servo_row(p, actuation, row_dof(p, row)).compliance;
    real impulse = sel(less(ZERO, p->row[row].compliance), p->row_impulse[row], ZERO);
    real of_force = h * m * compliance, of_bound = h * row_velocity(p, row, a->z),
         saturation = a->rows[row].saturation;
    mask is_damped = less(splat(K(0.5)), h * actuation->implicit_damping * compliance);
    LinearizedForce of = {
        of_force, -h * of_force,
        sel(is_damped, of_force * compliance * (impulse - explicit_impulse(p, actuation)), ZERO),
        rmax(-saturation, ZERO) * of_bound, rmax(saturation, ZERO) * of_bound};
    return of;
}

STX_INLINE void apply_drive_adjoint(const Adjoint *a, int dof, const Drive *drive) {
    const Pack *p = a->p;
    const scalar h = p->timestep;
    LinearizedForce actuation = linearize_drive(p, dof, drive), of;
    if (drive->row == NONE) {
        limited_force_adjoint(explicit_impulse(p, &actuation), h * actuation.low,
                              h * actuation.high, h * a->z[dof], &of);
        of.stiffness_rate = -h * of.force;
        of.implicit_damping = h * a->diagonal[dof];
    } else {
        of = servo_row_adjoint(a, drive->row, &actuation);
    }
    linearize_drive_adjoint(a, dof, drive, &of);
}

STX_NOINLINE void joint_forces_adjoint(const Adjoint *a) {
    const Pack *p = a->p;
    const scalar h = p->timestep;
    for (int dof = 0; dof < p->plan->count.dofs; dof++) {
        real z = a->z[dof], of_diagonal = a->diagonal[dof];
        real of_least = p->plan->dofs[dof].has_spring ? joint_spring_adjoint(a, dof) : ZERO;
        a->qvel[dof] -= h * PARAM(p, DofParams, dof, damping) * z;
        if (p->plan->count.waypoints)
            a->qvel[dof] -= h * h * split_across_tendons(p, dof).implicit * z;
        add_to_param(a, FIELD_dof_armature, dof, of_diagonal + of_least);
        if (p->plan->has_damping)
            add_to_param(a, FIELD_dof_damping, dof,
                         h * (mad(-z, p->qvel[dof], of_diagonal) + K(0.5) * of_least));
        FOR_RANGE(drive, p->plan->dofs[dof].drives) {
            apply_drive_adjoint(a, dof, &p->plan->drives[drive]);
        }
    }
}
