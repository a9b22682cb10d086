/* The forces of actuators and tendons along their linkages. */
#pragma once

#include "kernels/dynamics/transmissions.h"

typedef struct LinearizedForce {
    real force;            /* at the start of the step, before any limit */
    real stiffness_rate;   /* how fast it falls at constant speed: k v */
    real implicit_damping; /* d + h k */
    real low, high;        /* its limits */
} LinearizedForce;

STX_INLINE real clamped_control(const Pack *p, int actuator) {
    return clamp(p->ctrl[actuator], PARAM(p, ActuatorParams, actuator, ctrl_low),
                 PARAM(p, ActuatorParams, actuator, ctrl_high));
}

STX_INLINE real activation(const Pack *p, int actuator) {
    return p->at_qpos0 ? ZERO : field_word(p, FIELD_act, p->plan->actuators[actuator].act);
}

STX_INLINE real next_activation(const Pack *p, int actuator) {
    real act = activation(p, actuator);
    real change = mad(PARAM(p, ActuatorParams, actuator, act_gain), clamped_control(p, actuator),
                      -PARAM(p, ActuatorParams, actuator, act_decay) * act);
    return clamp(act + change, PARAM(p, ActuatorParams, actuator, act_low),
                 PARAM(p, ActuatorParams, actuator, act_high));
}

STX_INLINE LinearizedForce linearize_actuator(const Pack *p, int index, Coordinate c) {
    const Actuator *actuator = &p->plan->actuators[index];
    real input = actuator->act == NONE  ? clamped_control(p, index)
                 : actuator->acts_early ? next_activation(p, index)
                                        : activation(p, index);
    vec3 law = add_scaled(PARAM_VEC3(p, ActuatorGainBias, index, bias),
                          PARAM_VEC3(p, ActuatorGainBias, index, gain), input);
    /* Feedback that drives the motion on stays explicit, or A would not be positive. */
    real stiffness = rmax(-law.y, ZERO), damping = rmax(-law.z, ZERO);
    LinearizedForce actuation = {dot(law, v3(ONE, c.length, c.speed)), stiffness * c.speed,
                                 mad(splat(p->timestep), stiffness, damping),
                                 PARAM(p, ActuatorGainBias, index, force_low),
                                 PARAM(p, ActuatorGainBias, index, force_high)};
    return actuation;
}

STX_INLINE LinearizedForce linearize_tendon(const Pack *p, int index, Coordinate c) {
    real stretch =
        c.length - clamp(c.length, PARAM(p, TransmissionParams, index, spring_length_low),
                         PARAM(p, TransmissionParams, index, spring_length_high));
    real damping = PARAM(p, TransmissionParams, index, damping);
    LinearizedForce actuation = {
        -mad(PARAM(p, TransmissionParams, index, stiffness), stretch, damping * c.speed), ZERO,
        damping, splat(-UNBOUNDED), splat(UNBOUNDED)};
    return actuation;
}

STX_INLINE LinearizedForce linearize_transmission(const Pack *p, int index) {
    Coordinate c = transmission_coordinate(p, index);
    return index < p->plan->count.actuators ? linearize_actuator(p, index, c)
                                            : linearize_tendon(p, index, c);
}

STX_INLINE real limited_force(const LinearizedForce *actuation) {
    return clamp(actuation->force, actuation->low, actuation->high);
}

/* With several terms, |moment| times the sum of them all bounds moment moment^T on the diagonal. */
STX_INLINE real moment_coupling(const Pack *p, int term, real moment) {
    real sum = ZERO;
    FOR_RANGE(other,
              p->plan->transmissions[p->plan->moment_entries[term].transmission].moment_entries) {
        sum += rabs(moment_arm(p, other));
    }
    return rabs(moment) * sum;
}

/* What a drive's terms amount to on their dof. */
STX_INLINE LinearizedForce linearize_drive(const Pack *p, int dof, const Drive *drive) {
    LinearizedForce sum = {ZERO, ZERO, ZERO, splat(-UNBOUNDED), splat(UNBOUNDED)};
    if (!drive->passive) {
        sum.low = PARAM(p, SpringParams, dof, force_low);
        sum.high = PARAM(p, SpringParams, dof, force_high);
    }
    FOR_RANGE(share, drive->drive_moments) {
        int term = p->plan->drive_moments[share];
        LinearizedForce own = linearize_transmission(p, p->plan->moment_entries[term].transmission);
        real moment = moment_arm(p, term);
        sum.force = mad(moment, drive->holds_limit ? own.force : limited_force(&own), sum.force);
        sum.stiffness_rate = mad(moment, own.stiffness_rate, sum.stiffness_rate);
        sum.implicit_damping =
            mad(moment_coupling(p, term, moment), own.implicit_damping, sum.implicit_damping);
        if (drive->holds_limit) {
            real first = clamp(moment * own.low, sum.low, sum.high);
            real second = clamp(moment * own.high, sum.low, sum.high);
            sum.low = rmin(first, second);
            sum.high = rmax(first, second);
        }
    }
    return sum;
}

STX_INLINE bool is_rigid_transmission(const Plan *plan, int transmission) {
    return transmission < plan->count.actuators && plan->actuators[transmission].is_rigid;
}

/* A rigid servo has no law: it exerts what the solver last found. */
STX_INLINE real servo_force(const Pack *p, int row) {
    int transmission = p->plan->rows[row].transmission[0];
    if (is_rigid_transmission(p->plan, transmission))
        return p->row_impulse[row] * (1 / p->timestep);
    LinearizedForce actuation = linearize_transmission(p, transmission);
    return limited_force(&actuation);
}

/* The force on a dof at the start of the step: of its tendons if `passive`, else of its actuators.
 */
STX_INLINE real transmission_force(const Pack *p, int dof, bool passive) {
    const Plan *plan = p->plan;
    real sum = ZERO;
    FOR_RANGE(drive, plan->dofs[dof].drives) {
        if ((plan->drives[drive].passive != 0) != passive)
            continue;
        LinearizedForce actuation = linearize_drive(p, dof, &plan->drives[drive]);
        sum += limited_force(&actuation);
    }
    FOR_RANGE(side, plan->dofs[dof].row_entries) {
        const JointRow *row = &plan->rows[plan->row_entries[side].row];
        int transmission = row->kind == ROW_SERVO ? row->transmission[0] : NONE;
        if (transmission == NONE || (transmission >= plan->count.actuators) != passive)
            continue;
        sum = mad(moment_arm(p, plan->row_entries[side].term),
                  servo_force(p, plan->row_entries[side].row), sum);
    }
    return sum;
}
