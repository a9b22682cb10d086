/* Applies springs, dampers and actuators to the dofs.
 *
 * Dampers and actuators act at the end of the step. A force f with stiffness k and damping d gives
 *
 *     impulse = h (f - h k v) - D dv,    D = h (d + h k)
 *
 * On one dof and without a force limit, D joins the diagonal of A. Otherwise the impulse is a row
 * of the problem, with compliance 1 / D and the limit as its bounds, which is right in saturation
 * too. */
#pragma once

#include "kernels/dynamics/actuation.h"

STX_INLINE real spring_deflection(const Pack *p, int dof) {
    int index = p->plan->dofs[dof].joint;
    const Joint *joint = &p->plan->joints[index];
    int first_rotation = joint->type == JOINT_BALL ? 0 : 3, k = dof - joint->dof;
    if (k < first_rotation)
        return p->qpos[joint->qpos + k] - PARAM(p, SpringParams, dof, position);
    quat rest = PARAM_QUAT(p, JointParams, index, spring_rotation);
    quat now = load_quat(p->qpos + joint->qpos + first_rotation);
    return component(quat_log(quat_product(quat_conjugate(rest), now)), k - first_rotation);
}

STX_INLINE real passive_force(const Pack *p, int dof) {
    real force = -PARAM(p, DofParams, dof, damping) * p->qvel[dof];
    if (p->plan->dofs[dof].has_spring)
        force = mad(-PARAM(p, SpringParams, dof, stiffness), spring_deflection(p, dof), force);
    return force;
}

STX_INLINE real explicit_impulse(const Pack *p, const LinearizedForce *actuation) {
    return p->timestep * mad(splat(-p->timestep), actuation->stiffness_rate, actuation->force);
}

/* A servo row's damping, times the timestep, is at least this. */
#define MIN_SERVO_DAMPING 1e-9 /* of the dof's effective inertia */

/* Returns the compliant row of an implicit force. A gain can pass through zero, so a trace of
 * damping keeps the compliance finite. */
STX_INLINE RowData servo_row(const Pack *p, const LinearizedForce *actuation, int dof) {
    const scalar h = p->timestep;
    real min_damping = K(MIN_SERVO_DAMPING) / PARAM(p, DofWeight, dof, invweight);
    real compliance = ONE / rmax(h * actuation->implicit_damping, min_damping);
    RowData data = {-explicit_impulse(p, actuation) * compliance, compliance, h * actuation->low,
                    h * actuation->high, ZERO};
    return data;
}

STX_INLINE void apply_drive(const Pack *p, int dof, const Drive *drive) {
    const scalar h = p->timestep;
    LinearizedForce actuation = linearize_drive(p, dof, drive);
    if (drive->row == NONE) {
        p->impulse[dof] +=
            clamp(explicit_impulse(p, &actuation), h * actuation.low, h * actuation.high);
        p->diagonal[dof] = mad(splat(h), actuation.implicit_damping, p->diagonal[dof]);
    } else {
        p->row[drive->row] = servo_row(p, &actuation, dof);
        p->coefficient[p->plan->rows[drive->row].first_entry] = ONE;
    }
}

/* A rod's springs are wholly implicit, and so are all under the midpoint rule. The inverse weights
 * are measured that way too, so a dof's own inertia is what remains of its weight. */
STX_INLINE void make_spring_implicit(const Pack *p, int dof) {
    scalar squared = p->timestep * p->timestep;
    real stiffness = rmax(PARAM(p, SpringParams, dof, stiffness), ZERO);
    if (!p->at_qpos0 && !p->plan->dofs[dof].is_strain && !p->job->options.midpoint)
        stiffness = implicit_stiffness(
            p, stiffness, ONE / PARAM(p, DofWeight, dof, invweight) - squared * stiffness);
    real implicit_damping = (end_weight(p->job) * squared) * stiffness;

    p->impulse[dof] = mad(-implicit_damping, p->qvel[dof], p->impulse[dof]);
    p->diagonal[dof] += implicit_damping;
}

STX_STAGE void joint_forces(const Pack *p) {
    TEAM_FOR(dof, p->plan->count.dofs) {
        real force = passive_force(p, dof);
        if (HAS_FIELD(p, qfrc_applied))
            force += field_word(p, FIELD_qfrc_applied, dof);
        p->impulse[dof] = p->timestep * force;
        p->diagonal[dof] =
            mad(splat(p->timestep), PARAM(p, DofParams, dof, damping),
                PARAM(p, DofParams, dof, armature) + PARAM(p, SpringParams, dof, min_inertia));
        const Dof *dof_info = &p->plan->dofs[dof];
        if (dof_info->has_spring)
            make_spring_implicit(p, dof);
        FOR_RANGE(drive, dof_info->drives) {
            apply_drive(p, dof, &p->plan->drives[drive]);
        }
    }
}
