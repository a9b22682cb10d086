/* The forces of actuators and tendons along their linkages. */
#pragma once

#include "kernels/dynamics/linkages.h"

typedef struct Effort {
    real force;      /* at the start of the step, before any limit */
    real fading;     /* how fast it falls at constant speed: k v */
    real resistance; /* d + h k */
    real low, high;  /* its limits */
} Effort;

FN real clamped_control(const Pack *p, int actuator) {
    return clamp(p->ctrl[actuator], PARAM(p, ActuatorParams, actuator, ctrl_low),
                 PARAM(p, ActuatorParams, actuator, ctrl_high));
}

FN real activation(const Pack *p, int actuator) {
    return p->at_home ? ZERO : field_word(p, FIELD_act, p->plan->actuators[actuator].act);
}

FN real next_activation(const Pack *p, int actuator) {
    real act = activation(p, actuator);
    real change = mad(PARAM(p, ActuatorParams, actuator, act_gain), clamped_control(p, actuator),
                      -PARAM(p, ActuatorParams, actuator, act_decay) * act);
    return clamp(act + change, PARAM(p, ActuatorParams, actuator, act_low),
                 PARAM(p, ActuatorParams, actuator, act_high));
}

FN Effort actuator_effort(const Pack *p, int index, Coordinate c) {
    const Actuator *actuator = &p->plan->actuators[index];
    real input = actuator->act == NONE  ? clamped_control(p, index)
                 : actuator->acts_early ? next_activation(p, index)
                                        : activation(p, index);
    vec3 law = add_scaled(PARAM_VEC3(p, LawParams, index, bias),
                          PARAM_VEC3(p, LawParams, index, gain), input);
    /* Feedback that drives the motion on stays explicit, or A would not be positive. */
    real stiffness = rmax(-law.y, ZERO), damping = rmax(-law.z, ZERO);
    Effort effort = {dot(law, v3(ONE, c.length, c.speed)), stiffness * c.speed,
                     mad(splat(p->timestep), stiffness, damping),
                     PARAM(p, LawParams, index, force_low), PARAM(p, LawParams, index, force_high)};
    return effort;
}

FN Effort tendon_effort(const Pack *p, int index, Coordinate c) {
    real stretch = c.length - clamp(c.length, PARAM(p, LinkageParams, index, slack_low),
                                    PARAM(p, LinkageParams, index, slack_high));
    real damping = PARAM(p, LinkageParams, index, damping);
    Effort effort = {-mad(PARAM(p, LinkageParams, index, stiffness), stretch, damping * c.speed),
                     ZERO, damping, splat(-UNBOUNDED), splat(UNBOUNDED)};
    return effort;
}

FN Effort linkage_effort(const Pack *p, int index) {
    Coordinate c = linkage_coordinate(p, index);
    return index < p->plan->count.actuators ? actuator_effort(p, index, c)
                                            : tendon_effort(p, index, c);
}

FN real limited_force(const Effort *effort) {
    return clamp(effort->force, effort->low, effort->high);
}

/* With several terms, |moment| times the sum of them all bounds moment moment^T on the diagonal. */
FN real term_coupling(const Pack *p, int term, real moment) {
    real sum = ZERO;
    FOR_RANGE(other, p->plan->linkages[p->plan->terms[term].linkage].terms) {
        sum += rabs(term_moment(p, other));
    }
    return rabs(moment) * sum;
}

/* What a drive's terms amount to on their dof. */
FN Effort drive_effort(const Pack *p, int dof, const Drive *drive) {
    Effort sum = {ZERO, ZERO, ZERO, splat(-UNBOUNDED), splat(UNBOUNDED)};
    if (!drive->passive) {
        sum.low = PARAM(p, SpringParams, dof, force_low);
        sum.high = PARAM(p, SpringParams, dof, force_high);
    }
    FOR_RANGE(share, drive->shares) {
        int term = p->plan->shares[share];
        Effort own = linkage_effort(p, p->plan->terms[term].linkage);
        real moment = term_moment(p, term);
        sum.force = mad(moment, drive->holds_limit ? own.force : limited_force(&own), sum.force);
        sum.fading = mad(moment, own.fading, sum.fading);
        sum.resistance = mad(term_coupling(p, term, moment), own.resistance, sum.resistance);
        if (drive->holds_limit) {
            real first = clamp(moment * own.low, sum.low, sum.high);
            real second = clamp(moment * own.high, sum.low, sum.high);
            sum.low = rmin(first, second);
            sum.high = rmax(first, second);
        }
    }
    return sum;
}

FN bool is_rigid_linkage(const Plan *plan, int linkage) {
    return linkage < plan->count.actuators && plan->actuators[linkage].is_rigid;
}

/* A rigid servo has no law: it exerts what the solver last found. */
FN real servo_force(const Pack *p, int row) {
    int linkage = p->plan->rows[row].linkage[0];
    if (is_rigid_linkage(p->plan, linkage))
        return p->row_impulse[row] * (1 / p->timestep);
    Effort effort = linkage_effort(p, linkage);
    return limited_force(&effort);
}

/* The force on a dof at the start of the step: of its tendons if `passive`, else of its actuators.
 */
FN real linkage_force(const Pack *p, int dof, bool passive) {
    const Plan *plan = p->plan;
    real sum = ZERO;
    FOR_RANGE(drive, plan->dofs[dof].drives) {
        if ((plan->drives[drive].passive != 0) != passive)
            continue;
        Effort effort = drive_effort(p, dof, &plan->drives[drive]);
        sum += limited_force(&effort);
    }
    FOR_RANGE(side, plan->dofs[dof].sides) {
        const Row *row = &plan->rows[plan->sides[side].row];
        int linkage = row->kind == ROW_SERVO ? row->linkage[0] : NONE;
        if (linkage == NONE || (linkage >= plan->count.actuators) != passive)
            continue;
        sum =
            mad(term_moment(p, plan->sides[side].term), servo_force(p, plan->sides[side].row), sum);
    }
    return sum;
}
