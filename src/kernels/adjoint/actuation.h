/* Differentiates the forces of actuators and tendons; see dynamics/actuation.h. The cotangents of a
 * LinearizedForce are in another. */
#pragma once

#include "kernels/adjoint/actuator_laws.h"
#include "kernels/dynamics/actuation.h"

/* Returns the cotangent of a spring's stiffness. The inertia that the spring meets is held fixed.
 */
STX_INLINE real split_spring_adjoint(const Pack *p, SpringSplit split, real of_implicit,
                                     real of_inertia) {
    of_inertia = sel(less(ZERO, split.inertia), p->timestep * p->timestep * of_inertia, ZERO);
    return sel(less(ZERO, split.implicit), mad(splat(K(-0.25)), of_inertia, of_implicit),
               K(NEWMARK_SHARE) * of_inertia);
}

STX_INLINE void linearize_actuator_adjoint(const Adjoint *a, int index, Coordinate c,
                                           const LinearizedForce *of) {
    const Pack *p = a->p;
    const Actuator *actuator = &p->plan->actuators[index];
    vec3 law = actuator_law(p, index, c);
    real of_stiffness = mad(of->stiffness_rate, c.speed, p->timestep * of->implicit_damping);
    vec3 of_law = v3(of->force, sel(less(law.y, ZERO), -of_stiffness, ZERO),
                     sel(less(law.z, ZERO), -of->implicit_damping, ZERO));
    Coordinate of_c = actuator_law_adjoint(a, index, c, of_law);
    of_c.speed = mad(rmax(-law.y, ZERO), of->stiffness_rate, of_c.speed);
    transmission_coordinate_adjoint(a, index, of_c);
    if (actuator->has_force_limit && !actuator->is_off) {
        add_to_param(a, FIELD_actuator_forcerange, 2 * index, of->low);
        add_to_param(a, FIELD_actuator_forcerange, 2 * index + 1, of->high);
    }
}

STX_NOINLINE void linearize_tendon_adjoint(const Adjoint *a, int index, Coordinate c,
                                           const LinearizedForce *of) {
    const Pack *p = a->p;
    const scalar h = p->timestep;
    TendonParams tendon = tendon_params(p, index);
    real deflection = tendon_deflection(&tendon, c.length), spring = tendon.stiffness * deflection;
    real share = p->plan->transmissions[index].kind == TRANSMISSION_PATH
                     ? cable_share(&tendon, spring, c.speed)
                     : ONE;
    SpringSplit split = split_tendon_spring(p, index, &tendon, c.length);
    real of_damping = mad(-of->force, c.speed, of->implicit_damping);
    /* A cable's share depends only on the ratio of its spring's force to its damper's. */
    real of_ratio = of_damping * tendon.damping * share * (ONE - square(share));
    real of_spring = sel(less(ZERO, spring), of_ratio / spring, ZERO) - of->force;
    mask is_slack =
        less(tendon.spring_length_low, c.length) & less(c.length, tendon.spring_length_high);
    Coordinate of_c = {
        sel(is_slack, ZERO, of_spring * tendon.stiffness),
        mad(split.implicit, of->stiffness_rate, -of->force * tendon.damping * share) -
            sel(less(ZERO, rabs(c.speed)), of_ratio / c.speed, ZERO)};
    transmission_coordinate_adjoint(a, index, of_c);
    int own = index - p->plan->count.actuators;
    if (p->plan->has_damping)
        add_to_param(a, FIELD_tendon_damping, own, of_damping * share * square(share));
    if (p->plan->has_springs)
        add_to_param(a, FIELD_tendon_stiffness, own,
                     mad(of_spring, deflection,
                         split_spring_adjoint(
                             p, split, mad(of->stiffness_rate, c.speed, h * of->implicit_damping),
                             of->implicit_damping * (1 / h))));
}

STX_NOINLINE void linearize_transmission_adjoint(const Adjoint *a, int index,
                                                 const LinearizedForce *of) {
    Coordinate c = transmission_coordinate(a->p, index);
    if (index < a->p->plan->count.actuators)
        linearize_actuator_adjoint(a, index, c, of);
    else
        linearize_tendon_adjoint(a, index, c, of);
}

STX_INLINE void moment_coupling_adjoint(const Adjoint *a, int entry, real moment,
                                        real of_coupling) {
    const Pack *p = a->p;
    moment_arm_adjoint(a, entry, of_coupling * sign_of(moment) * moment_coupling(p, entry, ONE));
    FOR_RANGE(other,
              p->plan->transmissions[p->plan->moment_entries[entry].transmission].moment_entries) {
        moment_arm_adjoint(a, other, of_coupling * rabs(moment) * sign_of(moment_arm(p, other)));
    }
}

/* Splits the cotangent of a clamped force among the force and its two limits. */
STX_INLINE void limited_force_adjoint(real force, real low, real high, real of_result,
                                      LinearizedForce *of) {
    of->force = clamp_adjoint(force, low, high, of_result);
    of->low = sel(less(force, low), of_result, ZERO);
    of->high = sel(less(high, force), of_result, ZERO);
}

STX_NOINLINE void linearize_drive_adjoint(const Adjoint *a, int dof, const Drive *drive,
                                          const LinearizedForce *of) {
    const Pack *p = a->p;
    FOR_RANGE(index, drive->drive_moments) {
        int entry = p->plan->drive_moments[index],
            transmission = p->plan->moment_entries[entry].transmission;
        LinearizedForce single = linearize_transmission(p, transmission);
        real moment = moment_arm(p, entry), force = single.force, of_moment = ZERO;
        LinearizedForce of_single = {moment * of->force, moment * of->stiffness_rate,
                                     moment_coupling(p, entry, moment) * of->implicit_damping, ZERO,
                                     ZERO};
        if (drive->applies_force_limit) {
            real low = PARAM(p, DofForceParams, dof, force_low),
                 high = PARAM(p, DofForceParams, dof, force_high);
            mask is_reversed = less(moment, ZERO);
            real of_first =
                clamp_adjoint(moment * single.low, low, high, sel(is_reversed, of->high, of->low));
            real of_second =
                clamp_adjoint(moment * single.high, low, high, sel(is_reversed, of->low, of->high));
            of_single.low = moment * of_first;
            of_single.high = moment * of_second;
            of_moment = mad(of_first, single.low, of_second * single.high);
        } else {
            limited_force_adjoint(force, single.low, single.high, of_single.force, &of_single);
            force = limited_force(&single);
        }
        if (moment_cotangent(a, entry)) {
            moment_arm_adjoint(
                a, entry,
                mad(of->force, force, mad(of->stiffness_rate, single.stiffness_rate, of_moment)));
            moment_coupling_adjoint(a, entry, moment,
                                    of->implicit_damping * single.implicit_damping);
        }
        linearize_transmission_adjoint(a, transmission, &of_single);
    }
}
