/* Reads the sensors that sum over the bodies of a subtree: its momentum, and the force and torque
 * that its parent exerts. The sums are in the world's axes. */
#pragma once

#include "kernels/data/scratch.h"
#include "kernels/dynamics/link_forces.h"
#include "kernels/sensors/contact_sensors.h"
#include "kernels/sensors/frame_sensors.h"
#include "kernels/sensors/tendon_wrenches.h"

typedef struct Momentum {
    vec3 center, velocity; /* of the centre of mass */
    vec3 angular;          /* about the centre of mass */
} Momentum;

STX_INLINE BodyMomentum body_momentum(const Pack *p, int body) {
    FrameState center = inertial_frame(p, body);
    real mass = field_word(p, FIELD_body_mass, body);
    BodyMomentum own = {center.origin, center.pose.position,
                        sym3_times(central_inertia(p, body, &center), center.velocity.w),
                        mul(frame_velocity(&center), mass), mass};
    return own;
}

STX_INLINE void precompute_momenta(const Pack *p) {
    bool is_sensed = false;
    TEAM_FOR(index, p->plan->count.sensors) {
        SensorType type = p->plan->sensors[index].type;
        is_sensed |= type == SENSOR_subtreecom || type == SENSOR_subtreelinvel ||
                     type == SENSOR_subtreeangmom;
    }
    if (!pack_any(is_sensed ? all_lanes() : no_lanes()))
        return;
    BodyMomentum *momenta = make_scratch(p).body_momenta;
    TEAM_FOR(body, p->plan->count.bodies) {
        momenta[body] = body_momentum(p, body);
    }
    team_sync();
}

/* A massless subtree is taken to be at the centre of its root body. */
STX_NOINLINE Momentum subtree_momentum(const Pack *p, int root_body) {
    const BodyMomentum *momenta = PRECOMPUTES_TERMS ? make_scratch(p).body_momenta : NULL;
    BodyMomentum base = PRECOMPUTES_TERMS ? momenta[root_body] : body_momentum(p, root_body);
    Range bodies = {root_body, p->plan->bodies[root_body].subtree_end};
    real total = ZERO;
    vec3 moment = zero3();
    vec6 momentum = zero6();
    FOR_TERMS(body, bodies) {
        BodyMomentum own = PRECOMPUTES_TERMS ? momenta[body] : body_momentum(p, body);
        vec3 offset = add(sub(own.origin, base.origin), sub(own.position, base.position));
        momentum.w = add(momentum.w, own.spin);
        momentum = add_force_at(momentum, offset, own.linear);
        moment = add_scaled(moment, offset, own.mass);
        total += own.mass;
    }
    real inverse = sel(less(ZERO, total), ONE / total, ZERO);
    vec3 offset = mul(moment, inverse);
    Momentum sum = {add(add(base.origin, base.position), offset), mul(momentum.v, inverse),
                    add_cross(momentum.w, momentum.v, offset)};
    return sum;
}

/* Returns 1 in the lanes where a side of a body constraint is in an object, and 0 elsewhere. */
STX_INLINE real side_indicator(const Pack *p, int index, int side, Object object) {
    const BodyConstraint *c = constraint_at(p, index);
    real indicator = ZERO;
    FOR_LANES(lane, c->kind == CONTACT_TORSIONAL ? 0 : c->lanes) {
        LANE(indicator, lane) = (scalar)side_is_in(p, c, side, lane, object);
    }
    return indicator;
}

STX_INLINE vec6 add_report(const Pack *p, int index, real sign, const FrameState *at, vec6 sum) {
    ContactReport report = orient_report(report_contact(p, index), sign);
    sum.w = add(sum.w, report.torque);
    return add_force_at(sum, report_offset(&report, at), report.force);
}

/* Subtracts the wrenches of contacts, equalities and spatial tendons on a body, or on its subtree.
 * In a large world only the body's link and the later links of its tree can hold the first two. */
STX_NOINLINE vec6 subtract_external(const Pack *p, Object object, const FrameState *at, vec6 sum) {
    if (p->plan->count.moments)
        sum = subtract_tendons(p, object, at, sum);
    int own = moving_link(p->plan, p->plan->bodies[object.index].link);
    if (own != NONE && IS_LARGE) {
        Range links = {own, object.kind == OBJECT_BODY ? own + 1
                                                       : tree_links(p->plan, tree_of(p, own)).end};
        FOR_RANGE(link, links) {
            FOR_LINK_SIDES(entry, p, link) {
                real indicator = side_indicator(p, entry >> 1, entry & 1, object);
                sum = add_report(p, entry >> 1, entry & 1 ? indicator : -indicator, at, sum);
            }
        }
        return sum;
    }
    ROLLED
    for (int position = 0; position < *p->constraint_count; position++) {
        int index = constraint_at(p, position)->sorted;
        const int *link = constraint_at(p, index)->link;
        if (object.kind == OBJECT_SUBTREE || link[0] == own || link[1] == own)
            sum = add_report(
                p, index, side_indicator(p, index, 1, object) - side_indicator(p, index, 0, object),
                at, sum);
    }
    return sum;
}

/* Returns the wrench that a body's parent exerts on it. That is the wrench which the subtree's
 * motion needs, minus those of contacts, equalities, spatial tendons and xfrc_applied. */
STX_NOINLINE vec6 transmitted_wrench(const Pack *p, int root_body, const FrameState *at) {
    Object subtree = {OBJECT_SUBTREE, root_body};
    vec6 sum = zero6();
    ROLLED
    for (int body = root_body; body < p->plan->bodies[root_body].subtree_end; body++) {
        FrameState center = inertial_frame(p, body);
        vec6 wrench = inertial_wrench(&center, field_word(p, FIELD_body_mass, body),
                                      central_inertia(p, body, &center));
        if (HAS_FIELD(p, xfrc_applied))
            wrench = add_scaled6(wrench, applied_wrench(p, body, &center), -ONE);
        sum.w = add(sum.w, wrench.w);
        sum = add_force_at(sum, sub(sub(center.origin, at->origin), at->pose.position), wrench.v);
    }
    return subtract_external(p, subtree, at, sum);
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
