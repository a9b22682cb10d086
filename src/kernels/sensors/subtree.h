/* Sums over the bodies of a subtree, about a spot and in the world's axes. */
#pragma once

#include "kernels/dynamics/link_forces.h"
#include "kernels/sensors/contact_sensors.h"
#include "kernels/sensors/frame_sensors.h"

STX_INLINE sym3 central_inertia(const Pack *p, int body, const FrameState *center) {
    return sym3_rotate(center->pose.rotation,
                       sym3_diagonal(field_vec3(p, FIELD_body_inertia, 3 * body)));
}

typedef struct Momentum {
    vec3 center, velocity; /* of the mass */
    vec3 angular;          /* about that centre */
} Momentum;

/* A subtree without mass is at its root's centre. */
STX_NOINLINE Momentum subtree_momentum(const Pack *p, int root_body) {
    FrameState base = inertial_frame(p, root_body);
    real total = ZERO;
    vec3 moment = zero3();
    vec6 momentum = zero6();
    ROLLED
    for (int body = root_body; body < p->plan->bodies[root_body].subtree_end; body++) {
        FrameState center = inertial_frame(p, body);
        real mass = field_word(p, FIELD_body_mass, body);
        vec3 offset = frame_offset(&center, &base);
        momentum.w =
            add(momentum.w, sym3_times(central_inertia(p, body, &center), center.velocity.w));
        momentum = add_force_at(momentum, offset, mul(frame_velocity(&center), mass));
        moment = add_scaled(moment, offset, mass);
        total += mass;
    }
    real inverse = sel(less(ZERO, total), ONE / total, ZERO);
    vec3 offset = mul(moment, inverse);
    Momentum sum = {add(frame_position(&base), offset), mul(momentum.v, inverse),
                    add_cross(momentum.w, momentum.v, offset)};
    return sum;
}

/* 1 in the lanes where a side of a contact is in an object, and otherwise 0. */
STX_INLINE real side_share(const Pack *p, int index, int side, Object object) {
    const BodyConstraint *c = constraint_at(p, index);
    real share = ZERO;
    FOR_LANES(lane, c->kind == CONTACT_TORSIONAL ? 0 : c->lanes) {
        LANE(share, lane) = (scalar)side_is_in(p, c, side, lane, object);
    }
    return share;
}

STX_INLINE vec6 add_report(const Pack *p, int index, real sign, const FrameState *at, vec6 sum) {
    Report report = facing(report_contact(p, index), sign);
    sum.w = add(sum.w, report.torque);
    return add_force_at(sum, report_offset(&report, at), report.force);
}

/* A subtree's links are its root's, and those that follow that in its tree. */
STX_INLINE vec6 less_link_contacts(const Pack *p, Object subtree, int root_link,
                                   const FrameState *at, vec6 sum) {
    Range links = {root_link, tree_links(p->plan, p->plan->links[root_link].tree).end};
    FOR_RANGE(link, links) {
        FOR_LINK_SIDES(entry, p, link) {
            real share = side_share(p, entry >> 1, entry & 1, subtree);
            sum = add_report(p, entry >> 1, entry & 1 ? share : -share, at, sum);
        }
    }
    return sum;
}

/* What a body's parent exerts on it: all that its subtree needs, less what reaches that by
 * contacts, bonds and applied wrenches. */
STX_NOINLINE vec6 transmitted_wrench(const Pack *p, int root_body, const FrameState *at) {
    Object subtree = {OBJECT_SUBTREE, root_body};
    vec6 sum = zero6();
    ROLLED
    for (int body = root_body; body < p->plan->bodies[root_body].subtree_end; body++) {
        FrameState center = inertial_frame(p, body);
        vec6 wrench = needed_wrench(&center, field_word(p, FIELD_body_mass, body),
                                    central_inertia(p, body, &center));
        if (HAS_FIELD(p, xfrc_applied))
            wrench = add_scaled6(wrench, applied_wrench(p, body, &center), -ONE);
        sum.w = add(sum.w, wrench.w);
        sum = add_force_at(sum, sub(sub(center.origin, at->origin), at->pose.position), wrench.v);
    }
    int link = moving_link(p->plan, p->plan->bodies[root_body].link);
    if (link != NONE && IS_LARGE)
        return less_link_contacts(p, subtree, link, at, sum);
    ROLLED
    for (int rank = 0; rank < *p->constraint_count; rank++) {
        int index = constraint_at(p, rank)->sorted;
        sum = add_report(
            p, index, side_share(p, index, 1, subtree) - side_share(p, index, 0, subtree), at, sum);
    }
    return sum;
}

STX_INLINE void sense_subtreecom(const SensorContext *s) {
    put_vec3(s, subtree_momentum(s->pack, s->sensor->object.index).center);
}

STX_INLINE void sense_subtreelinvel(const SensorContext *s) {
    put_vec3(s, subtree_momentum(s->pack, s->sensor->object.index).velocity);
}

STX_INLINE void sense_subtreeangmom(const SensorContext *s) {
    put_vec3(s, subtree_momentum(s->pack, s->sensor->object.index).angular);
}

STX_INLINE void sense_force(const SensorContext *s) {
    FrameState frame = sensor_frame(s);
    int body = s->pack->plan->sites[s->sensor->object.index].body;
    put_in_frame(s, &frame, transmitted_wrench(s->pack, body, &frame).v);
}

STX_INLINE void sense_torque(const SensorContext *s) {
    FrameState frame = sensor_frame(s);
    int body = s->pack->plan->sites[s->sensor->object.index].body;
    put_in_frame(s, &frame, transmitted_wrench(s->pack, body, &frame).w);
}
