/* Finds the forces of actuators and tendons along their transmissions. */
#pragma once

#include "kernels/dynamics/springs.h"

/* A force with stiffness k and damping d is linearised in the speed v; see joint_forces.h. */
typedef struct LinearizedForce {
    real force;            /* the force at the start of the step, before any limit */
    real stiffness_rate;   /* k v, the rate at which the force falls at constant speed */
    real implicit_damping; /* d + h k */
    real low, high;        /* the force limits */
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
    vec3 affine = add_scaled(PARAM_VEC3(p, ActuatorGainBias, index, bias),
                             PARAM_VEC3(p, ActuatorGainBias, index, gain), input);
    /* Positive feedback stays explicit, or A would not be positive definite. */
    real stiffness = rmax(-affine.y, ZERO), damping = rmax(-affine.z, ZERO);
    LinearizedForce actuation = {dot(affine, v3(ONE, c.length, c.speed)), stiffness * c.speed,
                                 mad(splat(p->timestep), stiffness, damping),
                                 PARAM(p, ActuatorGainBias, index, force_low),
                                 PARAM(p, ActuatorGainBias, index, force_high)};
    return actuation;
}

/* Returns a lower bound on the inertia that a transmission meets. */
STX_INLINE real transmission_inertia(const Pack *p, int index) {
    real sum = splat(K(1e-15));
    FOR_RANGE(entry, p->plan->transmissions[index].moment_entries) {
        sum = mad(rabs(moment_arm(p, entry)),
                  square_root(PARAM(p, DofWeight, p->plan->moment_entries[entry].dof, invweight)),
                  sum);
    }
    return ONE / square(sum);
}

STX_INLINE real tendon_deflection(const Pack *p, int index, Coordinate c) {
    return c.length - clamp(c.length, PARAM(p, TransmissionParams, index, spring_length_low),
                            PARAM(p, TransmissionParams, index, spring_length_high));
}

STX_INLINE LinearizedForce linearize_tendon(const Pack *p, int index, Coordinate c) {
    real deflection = tendon_deflection(p, index, c);
    real damping = PARAM(p, TransmissionParams, index, damping);
    real stiffness = PARAM(p, TransmissionParams, index, stiffness);
    SpringSplit split = {ZERO, ZERO};
    mask is_slack = less(PARAM(p, TransmissionParams, index, spring_length_low), c.length) &
                    less(c.length, PARAM(p, TransmissionParams, index, spring_length_high));
    if (!p->at_qpos0 && any_lane(less(ZERO, stiffness)))
        split =
            split_spring(p, sel(is_slack, ZERO, stiffness), transmission_inertia(p, index), ZERO);
    real implicit = split.implicit;
    LinearizedForce actuation = {-mad(stiffness, deflection, damping * c.speed), implicit * c.speed,
                                 mad(splat(p->timestep), implicit, damping) +
                                     split.inertia * (1 / p->timestep),
                                 splat(-UNBOUNDED), splat(UNBOUNDED)};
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

/* Returns |moment| times the sum of the magnitudes of the transmission's moment arms. These form a
 * diagonal upper bound on the matrix moment moment^T, which couples its dofs. */
STX_INLINE real moment_coupling(const Pack *p, int entry, real moment) {
    real sum = ZERO;
    FOR_RANGE(other,
              p->plan->transmissions[p->plan->moment_entries[entry].transmission].moment_entries) {
        sum += rabs(moment_arm(p, other));
    }
    return rabs(moment) * sum;
}

/* Returns the total force of a drive's moment entries on their dof. */
STX_INLINE LinearizedForce linearize_drive(const Pack *p, int dof, const Drive *drive) {
    LinearizedForce sum = {ZERO, ZERO, ZERO, splat(-UNBOUNDED), splat(UNBOUNDED)};
    if (!drive->passive) {
        sum.low = PARAM(p, SpringParams, dof, force_low);
        sum.high = PARAM(p, SpringParams, dof, force_high);
    }
    FOR_RANGE(index, drive->drive_moments) {
        int entry = p->plan->drive_moments[index];
        LinearizedForce single =
            linearize_transmission(p, p->plan->moment_entries[entry].transmission);
        real moment = moment_arm(p, entry);
        sum.force = mad(moment, drive->applies_force_limit ? single.force : limited_force(&single),
                        sum.force);
        sum.stiffness_rate = mad(moment, single.stiffness_rate, sum.stiffness_rate);
        sum.implicit_damping =
            mad(moment_coupling(p, entry, moment), single.implicit_damping, sum.implicit_damping);
        if (drive->applies_force_limit) {
            real first = clamp(moment * single.low, sum.low, sum.high);
            real second = clamp(moment * single.high, sum.low, sum.high);
            sum.low = rmin(first, second);
            sum.high = rmax(first, second);
        }
    }
    return sum;
}

STX_INLINE bool is_rigid_transmission(const Plan *plan, int transmission) {
    return transmission < plan->count.actuators && plan->actuators[transmission].is_rigid;
}

/* Returns the force of a servo's row. A rigid servo has no gain or bias, and exerts what the solver
 * last found. */
STX_INLINE real servo_force(const Pack *p, int row) {
    int transmission = p->plan->rows[row].transmission[0];
    if (is_rigid_transmission(p->plan, transmission))
        return p->row_impulse[row] * (1 / p->timestep);
    LinearizedForce actuation = linearize_transmission(p, transmission);
    return limited_force(&actuation);
}

/* Returns the force on a dof at the start of the step: that of its tendons if `passive`, and
 * otherwise that of its actuators. */
STX_INLINE real transmission_force(const Pack *p, int dof, bool passive) {
    const Plan *plan = p->plan;
    real sum = ZERO;
    FOR_RANGE(drive, plan->dofs[dof].drives) {
        if ((plan->drives[drive].passive != 0) != passive)
            continue;
        LinearizedForce actuation = linearize_drive(p, dof, &plan->drives[drive]);
        sum += limited_force(&actuation);
    }
    FOR_RANGE(row_entry, plan->dofs[dof].row_entries) {
        const JointRow *row = &plan->rows[plan->row_entries[row_entry].row];
        int transmission = row->kind == ROW_SERVO ? row->transmission[0] : NONE;
        if (transmission == NONE || (transmission >= plan->count.actuators) != passive)
            continue;
        sum = mad(moment_arm(p, plan->row_entries[row_entry].moment_entry),
                  servo_force(p, plan->row_entries[row_entry].row), sum);
    }
    return sum;
}
