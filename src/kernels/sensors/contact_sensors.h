/* Touch and contact sensors. A contact that carries no load is not a touch. */
#pragma once

#include "kernels/collision/rays.h"
#include "kernels/sensors/contact_report.h"
#include "kernels/sensors/reading.h"

STX_INLINE bool side_is_in(const Pack *p, const BodyConstraint *c, int side, int lane,
                           Object object) {
    int body = contact_body(p, c, side, lane);
    if (object.kind == OBJECT_GEOM)
        return contact_geom(p, c, side, lane) == object.index;
    if (object.kind == OBJECT_SUBTREE)
        return body >= object.index && body < p->plan->bodies[object.index].subtree_end;
    return object.kind != OBJECT_BODY || body == object.index;
}

/* Goes through the contacts that a sensor may match, in order. In a large world those are one
 * link's, if either of its objects is on one. */
typedef struct Visit {
    bool by_link;
    int next;
} Visit;

STX_INLINE int sole_link(const Pack *p, Object object) {
    bool has_one = IS_LARGE && (object.kind == OBJECT_GEOM || object.kind == OBJECT_BODY);
    return has_one ? moving_link(p->plan, object_link(p, object)) : NONE;
}

STX_INLINE Visit start_visit(const Pack *p, Object first, Object second) {
    int link = sole_link(p, first) != NONE ? sole_link(p, first) : sole_link(p, second);
    Visit visit = {link != NONE, link != NONE ? p->first_side[link] : 0};
    return visit;
}

/* A contact, or NONE. */
STX_INLINE int visit_next(const Pack *p, Visit *visit) {
    int entry = visit->next;
    if (!visit->by_link)
        return entry < *p->constraint_count ? constraint_at(p, visit->next++)->sorted : NONE;
    if (entry == NONE)
        return NONE;
    visit->next = constraint_at(p, entry >> 1)->next[entry & 1];
    return entry >> 1;
}

#define FOR_VISITED(index, p, visit)                                                               \
    ROLLED                                                                                         \
    for (int index = visit_next(p, &(visit)); index != NONE; index = visit_next(p, &(visit)))

/* Of a line through a contact, the part that is inside a site. */
STX_INLINE Interval within_site(const Pack *p, int site, const Report *report) {
    FrameState frame_state = site_frame(p, site);
    return primitive_interval(
        (GeomType)p->plan->sites[site].shape, PARAM_VEC3(p, SiteSize, site, size),
        unrotate(frame_state.pose.rotation, report_offset(report, &frame_state)),
        unrotate(frame_state.pose.rotation, report->normal));
}

/* 1 where a loaded contact runs from side 1 in `from` to side 0 in `to`, -1 where it runs the other
 * way, and 0 where it is no match. */
STX_INLINE real match_contact(const Pack *p, const BodyConstraint *c, Object from, Object to) {
    real sign = ZERO;
    FOR_LANES(lane, c->lanes & lanes_of(is_loaded(c))) {
        bool forwards = side_is_in(p, c, 1, lane, from) && side_is_in(p, c, 0, lane, to);
        bool backwards = side_is_in(p, c, 0, lane, from) && side_is_in(p, c, 1, lane, to);
        if (forwards && backwards)
            forwards = first_side_listed(p, c, lane);
        LANE(sign, lane) = forwards ? K(1) : backwards ? K(-1) : K(0);
    }
    return sign;
}

/* As in MuJoCo, a contact counts if it is in the site, or its outward normal leads there. */
STX_INLINE void sense_touch(const SensorContext *s) {
    const Pack *p = s->pack;
    int site = s->sensor->object.index;
    Object body = {OBJECT_BODY, p->plan->sites[site].body}, anything = {OBJECT_NONE, 0};
    real total = ZERO;
    Visit visit = start_visit(p, body, anything);
    FOR_VISITED(index, p, visit) {
        real sign = match_contact(p, constraint_at(p, index), body, anything);
        if (!any_lane(less(ZERO, rabs(sign))))
            continue;
        Report report = facing(report_contact(p, index), sign);
        mask counts = less(ZERO, rabs(sign)) &
                      less(first_crossing(within_site(p, site, &report)), splat(UNBOUNDED));
        total += sel(counts, dot(report.force, report.normal), ZERO);
    }
    put_real(s, total);
}

/* Returns the lanes in which the contact matches. */
STX_NOINLINE mask matching_report(const Pack *p, const Sensor *sensor, int index, Report *report) {
    real sign = match_contact(p, constraint_at(p, index), sensor->object, sensor->reference);
    mask matches = less(ZERO, rabs(sign));
    if (!any_lane(matches))
        return matches;
    *report = facing(report_contact(p, index), sign);
    if (sensor->object.kind == OBJECT_SITE) {
        Interval inside = within_site(p, sensor->object.index, report);
        matches &= at_most(inside.low, ZERO) & at_most(ZERO, inside.high);
    }
    return matches;
}

/* One slot of a contact sensor, with every datum. */
typedef struct Slot {
    real found;
    vec3 force, torque;
    real dist;
    vec3 pos, normal, tangent;
} Slot;

STX_INLINE Slot select_slot(mask first, const Slot *a, const Slot *b) {
    Slot slot;
    UNROLLED
    for (int word = 0; word < WORDS(Slot); word++)
        ((real *)&slot)[word] = sel(first, ((const real *)a)[word], ((const real *)b)[word]);
    return slot;
}

STX_INLINE Slot empty_slot(void) {
    Slot slot = {ZERO, zero3(), zero3(), ZERO, zero3(), zero3(), zero3()};
    return slot;
}

STX_INLINE Slot contact_slot(const Report *report) {
    vec3 n = report->normal, hint = tangent_hint(n);
    vec3 tangent = normalized(add_scaled(hint, n, -dot(hint, n)));
    mat3 frame = m3(n, tangent, cross(n, tangent));
    Slot slot = {ZERO,
                 unrotate(frame, report->force),
                 unrotate(frame, report->torque),
                 report->separation,
                 add(report->origin, report->point),
                 n,
                 tangent};
    return slot;
}

/* Where a contact stands in a sensor's order. */
typedef struct Standing {
    real score, rank;
} Standing;

STX_INLINE mask stands_before(Standing a, Standing b) {
    return less(a.score, b.score) | (at_most(a.score, b.score) & less(a.rank, b.rank));
}

/* The match that follows `last`, which becomes its standing. */
STX_INLINE Slot next_contact_slot(const Pack *p, const Sensor *sensor, Standing *last) {
    Standing best = {splat(UNBOUNDED), ZERO};
    Slot slot = empty_slot();
    real found = ZERO;
    Visit visit = start_visit(p, sensor->object, sensor->reference);
    FOR_VISITED(index, p, visit) {
        Report report;
        mask matches = matching_report(p, sensor, index, &report);
        if (!any_lane(matches))
            continue;
        Standing standing = {sensor->reduction == REDUCE_MINDIST ? report.separation
                             : sensor->reduction == REDUCE_MAXFORCE
                                 ? -dot(report.force, report.force)
                                 : ZERO,
                             found};
        mask better = matches & stands_before(*last, standing) & stands_before(standing, best);
        Slot candidate = contact_slot(&report);
        slot = select_slot(better, &candidate, &slot);
        best.score = sel(better, standing.score, best.score);
        best.rank = sel(better, standing.rank, best.rank);
        found += sel(matches, ONE, ZERO);
    }
    *last = best;
    slot.found = sel(less(best.score, splat(UNBOUNDED)), found, ZERO);
    return slot;
}

/* One wrench in the world's axes, at the mean of the positions by the size of their forces. */
STX_INLINE Slot net_contact_slot(const Pack *p, const Sensor *sensor) {
    Slot net = empty_slot();
    vec3 origin = zero3();
    real weight = ZERO;
    Visit visit = start_visit(p, sensor->object, sensor->reference);
    FOR_VISITED(index, p, visit) {
        Report report;
        mask matches = matching_report(p, sensor, index, &report);
        if (!any_lane(matches))
            continue;
        origin = sel3(matches & at_most(net.found, ZERO), report.origin, origin);
        vec3 point = add(sub(report.origin, origin), report.point);
        Slot sum = {net.found + ONE,
                    add(net.force, report.force),
                    add_cross(add(net.torque, report.torque), point, report.force),
                    ZERO,
                    add_scaled(net.pos, point, norm(report.force)),
                    unit3(0),
                    unit3(1)};
        net = select_slot(matches, &sum, &net);
        weight += sel(matches, norm(report.force), ZERO);
    }
    vec3 center = mul(net.pos, ONE / rmax(weight, splat(K(1e-30))));
    net.torque = add_cross(net.torque, net.force, center);
    net.pos = add(origin, center);
    return net;
}

/* A contact sensor has no cutoff. */
STX_INLINE void sense_contact(const SensorContext *s) {
    const Pack *p = s->pack;
    const Sensor *sensor = s->sensor;
    LaneSet lanes = lanes_of(s->healthy);
    Standing last = {splat(-UNBOUNDED), ZERO};
    int address = sensor->address;
    ROLLED
    for (int k = 0; k < sensor->slots; k++) {
        Slot slot = sensor->reduction != REDUCE_NETFORCE ? next_contact_slot(p, sensor, &last)
                    : k == 0                             ? net_contact_slot(p, sensor)
                                                         : empty_slot();
#define X(name, width)                                                                             \
    for (int word = 0; (sensor->data >> DATUM_##name & 1) && word < (width); word++)               \
        put_word(p, FIELD_sensordata, address++, ((const real *)&slot.name)[word], lanes);
        CONTACT_DATA(X)
#undef X
    }
}
