/* Sums over the bodies of a subtree, about a spot and in the world's axes. */
#pragma once

#include "kernels/dynamics/link_forces.h"
#include "kernels/sensors/contact_sensors.h"

FN sym3 central_inertia(const Pack *p, int body, const Spot *center) {
    return sym3_rotate(center->pose.rotation,
                       sym3_diagonal(field_vec3(p, FIELD_body_inertia, 3 * body)));
}

typedef struct Momentum {
    vec3 center, velocity; /* of the mass */
    vec3 angular;          /* about that centre */
} Momentum;

/* A subtree without mass is at its root's centre. */
FN Momentum subtree_momentum(const Pack *p, int root_body) {
    Spot base = inertial_spot(p, root_body);
    real total = ZERO;
    vec3 moment = zero3();
    vec6 momentum = zero6();
    ROLLED
    for (int body = root_body; body < p->plan->bodies[root_body].subtree_end; body++) {
        Spot center = inertial_spot(p, body);
        real mass = field_word(p, FIELD_body_mass, body);
        vec3 offset = spot_offset(&center, &base);
        momentum.w =
            add(momentum.w, sym3_times(central_inertia(p, body, &center), center.velocity.w));
        momentum = add_force_at(momentum, offset, mul(spot_velocity(&center), mass));
        moment = add_scaled(moment, offset, mass);
        total += mass;
    }
    real inverse = sel(less(ZERO, total), ONE / total, ZERO);
    vec3 offset = mul(moment, inverse);
    Momentum sum = {add(spot_position(&base), offset), mul(momentum.v, inverse),
                    add_cross(momentum.w, momentum.v, offset)};
    return sum;
}

/* What a body's parent exerts on it: all that its subtree needs, less what reaches that by
 * contacts, bonds and applied wrenches. */
FN vec6 transmitted_wrench(const Pack *p, int root_body, const Spot *at) {
    Object subtree = {OBJECT_SUBTREE, root_body};
    vec6 sum = zero6();
    ROLLED
    for (int body = root_body; body < p->plan->bodies[root_body].subtree_end; body++) {
        Spot center = inertial_spot(p, body);
        vec6 wrench = needed_wrench(&center, field_word(p, FIELD_body_mass, body),
                                    central_inertia(p, body, &center));
        if (HAS_FIELD(p, xfrc_applied))
            wrench = add_scaled6(wrench, applied_wrench(p, body, &center), -ONE);
        sum.w = add(sum.w, wrench.w);
        sum = add_force_at(sum, sub(sub(center.origin, at->origin), at->pose.position), wrench.v);
    }
    ROLLED
    for (int rank = 0; rank < *p->contact_count; rank++) {
        int index = contact_at(p, rank)->sorted;
        const Contact *c = contact_at(p, index);
        real sign = ZERO;
        FOR_LANES(lane, c->kind == CONTACT_SPIN ? 0 : c->lanes) {
            LANE(sign, lane) =
                (scalar)(side_is_in(p, c, 1, lane, subtree) - side_is_in(p, c, 0, lane, subtree));
        }
        Report report = facing(report_contact(p, index), sign);
        sum.w = add(sum.w, report.torque);
        sum = add_force_at(sum, report_offset(&report, at), report.force);
    }
    return sum;
}
