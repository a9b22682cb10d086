/* Finds the forces of actuators and tendons along their transmissions. */
#pragma once

#include "kernels/dynamics/actuator_laws.h"
#include "kernels/dynamics/springs.h"

/* A force with stiffness k and damping d is linearised in the speed v; see joint_forces.h. */
typedef struct LinearizedForce {
    real force;            /* the force at the start of the step, before any limit */
    real stiffness_rate;   /* k v, the rate at which the force falls at constant speed */
    real implicit_damping; /* d + h k */
    real low, high;        /* the force limits */
} LinearizedForce;

STX_INLINE LinearizedForce linearize_actuator(const Pack *p, int index, Coordinate c) {
    vec3 law = actuator_law(p, index, c);
    /* Positive feedback stays explicit, or A would not be positive definite. */
    real stiffness = rmax(-law.y, ZERO), damping = rmax(-law.z, ZERO);
    LinearizedForce actuation = {law.x, stiffness * c.speed,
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

/* Returns the parameters of a tendon's transmission. */
STX_INLINE TendonParams tendon_params(const Pack *p, int index) {
    TendonParams params;
    load_words(&params, WORDS(TendonParams),
               ENTRY_WORDS(p, TendonParams, index - p->plan->count.actuators));
    return params;
}

STX_INLINE real tendon_deflection(const TendonParams *tendon, real length) {
    return length - clamp(length, tendon->spring_length_low, tendon->spring_length_high);
}

/* A spatial tendon that is slack from length 0 on is a cable, which can only pull. As in MuJoCo,
 * its damper then adds between -1 and 2 times the force of its spring. This returns the share of
 * the damping that remains. */
STX_INLINE real cable_share(const TendonParams *tendon, real spring, real speed) {
    real bound = rmax(spring, ZERO) * sel(less(ZERO, speed), splat(2), ONE);
    real share = bound / square_root(mad(bound, bound, square(tendon->damping * speed)) + K(1e-30));
    mask is_cable =
        at_most(rabs(tendon->spring_length_low), ZERO) & less(ZERO, tendon->spring_length_high);
    return sel(is_cable, share, ONE);
}

STX_INLINE SpringSplit split_tendon_spring(const Pack *p, int index, const TendonParams *tendon,
                                           real length) {
    SpringSplit none = {ZERO, ZERO, ZERO};
    mask is_slack =
        less(tendon->spring_length_low, length) & less(length, tendon->spring_length_high);
    return p->at_qpos0 || !any_lane(less(ZERO, tendon->stiffness))
               ? none
               : split_spring(p, sel(is_slack, ZERO, tendon->stiffness),
                              transmission_inertia(p, index), ZERO);
}

STX_NOINLINE LinearizedForce linearize_tendon(const Pack *p, int index, Coordinate c) {
    TendonParams tendon = tendon_params(p, index);
    real deflection = tendon_deflection(&tendon, c.length), stiffness = tendon.stiffness;
    real damping = p->plan->transmissions[index].kind == TRANSMISSION_PATH
                       ? tendon.damping * cable_share(&tendon, stiffness * deflection, c.speed)
                       : tendon.damping;
    SpringSplit split = split_tendon_spring(p, index, &tendon, c.length);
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
                                            : linearize_tendon(in_memory(p), index, c);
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
        sum.low = PARAM(p, DofForceParams, dof, force_low);
        sum.high = PARAM(p, DofForceParams, dof, force_high);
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

/* Returns an actuator's force at the start of the step. */
STX_NOINLINE real actuator_force(const Pack *p, int actuator) {
    for (int row = 0; is_rigid_transmission(p->plan, actuator) && row < p->plan->count.rows; row++)
        if (p->plan->rows[row].kind == ROW_SERVO && p->plan->rows[row].transmission[0] == actuator)
            return servo_force(p, row);
    LinearizedForce actuation = linearize_transmission(p, actuator);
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
