/* Springs, dampers and actuators.
 *
 * Dampers and actuators act at the end of the step. A force f with stiffness k and damping d gives
 *
 *     impulse = h (f - h k v) - D dv,    D = h (d + h k)
 *
 * Without a force limit D joins the diagonal of A. With one, the impulse is a row of the problem,
 * with compliance 1 / D and the limit as its bounds, so that it is right in saturation too. */
#pragma once

#include "kernels/pack.h"

/* What an actuator measures as the length of a dof. */
FN real dof_position(const Pack *p, int dof) {
    const Joint *joint = &p->plan->joints[p->plan->dofs[dof].joint];
    if (joint->type == JOINT_FREE)
        return ZERO;
    if (joint->type == JOINT_BALL)
        return component(quat_log(load_quat(p->qpos + joint->qpos)), dof - joint->dof);
    return p->qpos[joint->qpos];
}

FN real spring_stretch(const Pack *p, int dof) {
    int index = p->plan->dofs[dof].joint;
    const Joint *joint = &p->plan->joints[index];
    int first_rotation = joint->type == JOINT_BALL ? 0 : 3, k = dof - joint->dof;
    if (k < first_rotation)
        return p->qpos[joint->qpos + k] - PARAM(p, DofParams, dof, spring_position);
    quat rest = PARAM_QUAT(p, JointParams, index, spring_rotation);
    quat now = load_quat(p->qpos + joint->qpos + first_rotation);
    return component(quat_log(quat_product(quat_conjugate(rest), now)), k - first_rotation);
}

FN real passive_force(const Pack *p, int dof) {
    real force = -PARAM(p, DofParams, dof, damping) * p->qvel[dof];
    if (p->plan->dofs[dof].sprung)
        force = mad(-PARAM(p, DofParams, dof, stiffness), spring_stretch(p, dof), force);
    return force;
}

typedef struct Effort {
    real force;      /* at the start of the step */
    real fading;     /* how fast it falls at constant speed: k v */
    real resistance; /* d + h k */
} Effort;

FN void add_term_effort(const Pack *p, int term, Effort *sum) {
    int actuator = p->plan->terms[term].actuator;
    vec3 state = v3(ONE, ZERO, ZERO);
    for (int t = p->plan->actuators[actuator].first_term; t != NONE; t = p->plan->terms[t].next) {
        int dof = p->plan->terms[t].dof;
        state.y = mad(PARAM(p, TermParams, t, gear), dof_position(p, dof), state.y);
        state.z = mad(PARAM(p, TermParams, t, gear), p->qvel[dof], state.z);
    }
    real ctrl = clamp(p->ctrl[actuator], PARAM(p, ActuatorParams, actuator, ctrl_low),
                      PARAM(p, ActuatorParams, actuator, ctrl_high));
    vec3 law = add_scaled(PARAM_VEC3(p, ActuatorParams, actuator, bias),
                          PARAM_VEC3(p, ActuatorParams, actuator, gain), ctrl);
    real wanted = dot(law, state);
    real force = clamp(wanted, PARAM(p, ActuatorParams, actuator, force_low),
                       PARAM(p, ActuatorParams, actuator, force_high));
    /* Feedback that drives the motion on stays explicit, or A would not be positive. */
    real stiffness = rmax(-law.y, ZERO), damping = rmax(-law.z, ZERO);
    real gear = PARAM(p, TermParams, term, gear);
    sum->force = mad(gear, force, sum->force);
    sum->fading = mad(gear * stiffness, state.z, sum->fading);
    sum->resistance = mad(PARAM(p, TermParams, term, coupling),
                          mad(splat(p->timestep), stiffness, damping), sum->resistance);
}

FN Effort drive_effort(const Pack *p, int drive) {
    Effort sum = {ZERO, ZERO, ZERO};
    FOR_RANGE(term, p->plan->drives[drive].terms) {
        add_term_effort(p, term, &sum);
    }
    return sum;
}

FN void apply_drive(const Pack *p, int dof, int drive) {
    const scalar h = p->timestep;
    Effort effort = drive_effort(p, drive);
    real impulse = h * mad(splat(-h), effort.fading, effort.force);
    real low = h * PARAM(p, DriveParams, drive, low), high = h * PARAM(p, DriveParams, drive, high);
    int row = p->plan->drives[drive].row;
    if (row == NONE) {
        p->impulse[dof] += clamp(impulse, low, high);
        p->diagonal[dof] = mad(splat(h), effort.resistance, p->diagonal[dof]);
        return;
    }
    /* A gain can pass through zero; a trace of resistance keeps the compliance finite. */
    real least = K(1e-9) / PARAM(p, DofParams, dof, invweight);
    real compliance = ONE / rmax(h * effort.resistance, least);
    RowData data = {-impulse * compliance, compliance, low, high};
    p->row[row] = data;
    p->coefficient[p->plan->rows[row].first_side] = ONE;
}

STAGE void joint_forces(const Pack *p) {
    TEAM_FOR(dof, p->plan->count.dofs) {
        p->impulse[dof] = p->timestep * passive_force(p, dof);
        p->diagonal[dof] = mad(splat(p->timestep), PARAM(p, DofParams, dof, damping),
                               PARAM(p, DofParams, dof, armature));
        FOR_RANGE(drive, p->plan->dofs[dof].drives) {
            apply_drive(p, dof, drive);
        }
    }
}
