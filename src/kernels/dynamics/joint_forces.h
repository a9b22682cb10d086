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
        force = mad(-PARAM(p, DofForceParams, dof, stiffness), spring_deflection(p, dof), force);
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

STX_INLINE void add_split_spring(const Pack *p, int dof, SpringSplit split) {
    real implicit_damping = (end_weight(p->job) * p->timestep * p->timestep) * split.implicit;
    p->impulse[dof] = mad(-implicit_damping, p->qvel[dof], p->impulse[dof]);
    p->diagonal[dof] += implicit_damping + split.inertia;
}

STX_INLINE bool is_lone_dof(const Pack *p, int dof) {
    Range dofs = tree_dofs(p->plan, tree_of(p, p->plan->dofs[dof].link));
    return dofs.end - dofs.first == 1;
}

/* A rod's springs are wholly implicit, and so are all under the midpoint rule. The inverse weights
 * are measured that way too, so a dof's own inertia is what remains of its weight. */
STX_INLINE SpringSplit split_joint_spring(const Pack *p, int dof) {
    scalar squared = p->timestep * p->timestep;
    SpringSplit whole = {rmax(PARAM(p, DofForceParams, dof, stiffness), ZERO), ZERO, ZERO};
    if (p->at_qpos0 || p->plan->dofs[dof].is_strain || p->job->options.midpoint)
        return whole;
    real inertia = ONE / PARAM(p, DofWeight, dof, invweight) - squared * whole.implicit;
    /* Half of a damper counts towards stability. A lone dof's inertia is constant. */
    real least = is_lone_dof(p, dof)
                     ? K(0.5) * inertia
                     : mad(splat(p->timestep / 2), PARAM(p, DofParams, dof, damping),
                           PARAM(p, DofParams, dof, armature));
    return split_spring(p, whole.implicit, inertia, least);
}

/* Returns the geometric stiffness of a moment entry's tendon, if that is a path with a spring. */
STX_INLINE real tendon_stiffness(const Pack *p, int entry, int dof) {
    int index = p->plan->moment_entries[entry].transmission;
    if (index < p->plan->count.actuators || p->plan->transmissions[index].kind != TRANSMISSION_PATH)
        return ZERO;
    TendonParams tendon = tendon_params(p, index);
    real tension = tendon.stiffness *
                   tendon_deflection(&tendon, p->moment[p->plan->transmissions[index].moments]);
    return any_lane(less(ZERO, rabs(tension))) ? tension * path_stiffness(in_memory(p), index, dof)
                                               : ZERO;
}

/* A taut tendon is a spring across its length too, which is split as any other. Three dofs can
 * share one direction, so the diagonal is taken three times. */
STX_NOINLINE SpringSplit split_across_tendons(const Pack *p, int dof) {
    const Plan *plan = p->plan;
    real stiffness = ZERO;
    FOR_RANGE(entry, plan->dofs[dof].row_entries) {
        const RowEntry *own = &plan->row_entries[entry];
        if (plan->rows[own->row].kind == ROW_SERVO && plan->rows[own->row].transmission[0] != NONE)
            stiffness += tendon_stiffness(p, own->moment_entry, dof);
    }
    FOR_RANGE(drive, plan->dofs[dof].drives) {
        FOR_RANGE(index, plan->drives[drive].drive_moments) {
            stiffness += tendon_stiffness(p, plan->drive_moments[index], dof);
        }
    }
    real inertia = ONE / PARAM(p, DofWeight, dof, invweight);
    return split_spring(p, 3 * rmax(stiffness, ZERO), inertia,
                        K(EXPLICIT_STIFFNESS_LIMIT) * inertia);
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
            add_split_spring(p, dof, split_joint_spring(p, dof));
        if (p->plan->count.waypoints && !p->at_qpos0)
            add_split_spring(p, dof, split_across_tendons(in_memory(p), dof));
        FOR_RANGE(drive, dof_info->drives) {
            apply_drive(p, dof, &p->plan->drives[drive]);
        }
    }
}
