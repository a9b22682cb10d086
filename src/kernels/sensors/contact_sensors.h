/* Reads touch and contact sensors. Both ignore contacts that carry no load. */
#pragma once

#include "kernels/collision/rays.h"
#include "kernels/sensors/contact_report.h"
#include "kernels/sensors/reading.h"

STX_INLINE bool body_is_in(const Pack *p, int body, Object object) {
    if (object.kind == OBJECT_SUBTREE)
        return body >= object.index && body < p->plan->bodies[object.index].subtree_end;
    return object.kind != OBJECT_BODY || body == object.index;
}

STX_INLINE bool side_is_in(const Pack *p, const BodyConstraint *c, int side, int lane,
                           Object object) {
    if (object.kind == OBJECT_GEOM)
        return contact_geom(p, c, side, lane) == object.index;
    return body_is_in(p, contact_body(p, c, side, lane), object);
}

/* Returns false if nothing on a link can belong to an object. All lanes share that answer. */
STX_INLINE bool link_may_be_in(const Pack *p, int link, Object object) {
    const Plan *plan = p->plan;
    if (object.kind == OBJECT_GEOM || object.kind == OBJECT_BODY)
        return link == moving_link(plan, object_link(p, object));
    if (object.kind != OBJECT_SUBTREE)
        return true;
    if (link == NONE)
        return moving_link(plan, plan->bodies[object.index].link) == NONE;

    int first = plan->links[link].first_body;
    return link == plan->bodies[object.index].link ||
           (first >= object.index && first < plan->bodies[object.index].subtree_end);
}

/* A large world's sensors visit few contacts, and a soft surface's contacts have several links. */
STX_INLINE bool may_match(const Pack *p, const BodyConstraint *c, Object from, Object to) {
    return IS_LARGE || (link_may_be_in(p, c->link[1], from) && link_may_be_in(p, c->link[0], to)) ||
           (link_may_be_in(p, c->link[0], from) && link_may_be_in(p, c->link[1], to));
}

/* Iterates in order over the contacts that a sensor may match. In a large world, if either of the
 * sensor's objects is on a single link, only that link's contacts are visited. */
typedef struct ContactIterator {
    bool by_link;
    int next;
} ContactIterator;

STX_INLINE int sole_link(const Pack *p, Object object) {
    bool has_one = IS_LARGE && (object.kind == OBJECT_GEOM || object.kind == OBJECT_BODY);
    return has_one ? moving_link(p->plan, object_link(p, object)) : NONE;
}

STX_INLINE ContactIterator start_iterator(const Pack *p, Object first, Object second) {
    int link = sole_link(p, first) != NONE ? sole_link(p, first) : sole_link(p, second);
    ContactIterator iterator = {link != NONE, link != NONE ? p->first_side[link] : 0};
    return iterator;
}

/* Returns the index of the next contact, or NONE after the last. */
STX_INLINE int next_visited(const Pack *p, ContactIterator *iterator) {
    int entry = iterator->next;
    if (!iterator->by_link)
        return entry < *p->constraint_count ? constraint_at(p, iterator->next++)->sorted : NONE;
    if (entry == NONE)
        return NONE;
    iterator->next = constraint_at(p, entry >> 1)->next[entry & 1];
    return entry >> 1;
}

#define FOR_SENSOR_CONTACTS(index, p, iterator)                                                    \
    ROLLED                                                                                         \
    for (int index = next_visited(p, &(iterator)); index != NONE;                                  \
         index = next_visited(p, &(iterator)))

/* Returns the interval in which the line along a contact's normal is inside a site. */
STX_INLINE Interval within_site(const Pack *p, int site, const ContactReport *report) {
    FrameState frame = site_frame(p, site);
    return primitive_interval((GeomType)p->plan->sites[site].shape,
                              PARAM_VEC3(p, SiteSize, site, size),
                              unrotate(frame.pose.rotation, report_offset(report, &frame)),
                              unrotate(frame.pose.rotation, report->normal));
}

/* Returns 1 where a loaded contact has side 1 in `from` and side 0 in `to`, -1 where it has them
 * the other way round, and 0 where it does not match. */
STX_INLINE real match_contact(const Pack *p, const BodyConstraint *c, Object from, Object to) {
    real sign = ZERO;
    FOR_LANES(lane, may_match(p, c, from, to) ? c->lanes & lanes_of(is_loaded(c)) : 0) {
        bool forwards = side_is_in(p, c, 1, lane, from) && side_is_in(p, c, 0, lane, to);
        bool backwards = side_is_in(p, c, 0, lane, from) && side_is_in(p, c, 1, lane, to);
        if (forwards && backwards)
            forwards = first_side_listed(p, c, lane);
        LANE(sign, lane) = forwards ? K(1) : backwards ? K(-1) : K(0);
    }
    return sign;
}

/* As in MuJoCo, a contact counts if it is in the site, or if its outward normal hits the site. */
STX_INLINE void sense_touch(const SensorContext *s) {
    const Pack *p = s->pack;
    int site = s->sensor->object.index;
    Object body = {OBJECT_BODY, p->plan->sites[site].body}, anything = {OBJECT_NONE, 0};
    real total = ZERO;
    ContactIterator iterator = start_iterator(p, body, anything);
    FOR_SENSOR_CONTACTS(index, p, iterator) {
        real sign = match_contact(p, constraint_at(p, index), body, anything);
        if (!any_lane(less(ZERO, rabs(sign))))
            continue;
        ContactReport report = orient_report(report_contact(p, index), sign);
        mask counts = less(ZERO, rabs(sign)) &
                      less(first_crossing(within_site(p, site, &report)), splat(UNBOUNDED));
        total += sel(counts, dot(report.force, report.normal), ZERO);
    }
    put_real(s, total);
}

/* Returns the lanes in which the contact matches. */
STX_NOINLINE mask matching_report(const Pack *p, const Sensor *sensor, int index,
                                  ContactReport *report) {
    real sign = match_contact(p, constraint_at(p, index), sensor->object, sensor->reference);
    mask matches = less(ZERO, rabs(sign));
    if (!any_lane(matches))
        return matches;
    *report = orient_report(report_contact(p, index), sign);
    if (sensor->object.kind == OBJECT_SITE) {
        Interval inside = within_site(p, sensor->object.index, report);
        matches &= at_most(inside.low, ZERO) & at_most(ZERO, inside.high);
    }
    return matches;
}

/* One slot of a contact sensor, with every datum. */
typedef struct ContactSlot {
    real found;
    vec3 force, torque;
    real dist;
    vec3 pos, normal, tangent;
} ContactSlot;

STX_INLINE ContactSlot select_slot(mask first, const ContactSlot *a, const ContactSlot *b) {
    ContactSlot slot;
    UNROLLED
    for (int word = 0; word < WORDS(ContactSlot); word++)
        ((real *)&slot)[word] = sel(first, ((const real *)a)[word], ((const real *)b)[word]);
    return slot;
}

STX_INLINE ContactSlot empty_slot(void) {
    ContactSlot slot = {ZERO, zero3(), zero3(), ZERO, zero3(), zero3(), zero3()};
    return slot;
}

STX_INLINE ContactSlot contact_slot(const ContactReport *report) {
    vec3 n = report->normal, hint = tangent_hint(n);
    vec3 tangent = normalized(add_scaled(hint, n, -dot(hint, n)));
    mat3 frame = m3(n, tangent, cross(n, tangent));
    ContactSlot slot = {ZERO,
                        unrotate(frame, report->force),
                        unrotate(frame, report->torque),
                        report->separation,
                        add(report->origin, report->point),
                        n,
                        tangent};
    return slot;
}

/* The key by which a sensor sorts its contacts. */
typedef struct ContactSortKey {
    real score, position;
} ContactSortKey;

STX_INLINE mask sorts_before(ContactSortKey a, ContactSortKey b) {
    return less(a.score, b.score) | (at_most(a.score, b.score) & less(a.position, b.position));
}

/* Returns the matching contact that sorts next after `last`, and sets `last` to its key. */
STX_INLINE ContactSlot next_contact_slot(const Pack *p, const Sensor *sensor,
                                         ContactSortKey *last) {
    ContactSortKey best = {splat(UNBOUNDED), ZERO};
    ContactSlot slot = empty_slot();
    real found = ZERO;
    ContactIterator iterator = start_iterator(p, sensor->object, sensor->reference);
    FOR_SENSOR_CONTACTS(index, p, iterator) {
        ContactReport report;
        mask matches = matching_report(p, sensor, index, &report);
        if (!any_lane(matches))
            continue;
        ContactSortKey key = {sensor->reduction == REDUCE_MINDIST ? report.separation
                              : sensor->reduction == REDUCE_MAXFORCE
                                  ? -dot(report.force, report.force)
                                  : ZERO,
                              found};
        mask better = matches & sorts_before(*last, key) & sorts_before(key, best);
        ContactSlot candidate = contact_slot(&report);
        slot = select_slot(better, &candidate, &slot);
        best.score = sel(better, key.score, best.score);
        best.position = sel(better, key.position, best.position);
        found += sel(matches, ONE, ZERO);
    }
    *last = best;
    slot.found = sel(less(best.score, splat(UNBOUNDED)), found, ZERO);
    return slot;
}

/* Returns the net wrench of all matching contacts in the world's axes. It acts at the mean of their
 * positions, weighted by the magnitudes of their forces. */
STX_INLINE ContactSlot net_contact_slot(const Pack *p, const Sensor *sensor) {
    ContactSlot net = empty_slot();
    vec3 origin = zero3();
    real weight = ZERO;
    ContactIterator iterator = start_iterator(p, sensor->object, sensor->reference);
    FOR_SENSOR_CONTACTS(index, p, iterator) {
        ContactReport report;
        mask matches = matching_report(p, sensor, index, &report);
        if (!any_lane(matches))
            continue;
        origin = sel3(matches & at_most(net.found, ZERO), report.origin, origin);
        vec3 point = add(sub(report.origin, origin), report.point);
        ContactSlot sum = {net.found + ONE,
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
    ContactSortKey last = {splat(-UNBOUNDED), ZERO};
    int address = sensor->address;
    ROLLED
    for (int k = 0; k < sensor->slots; k++) {
        ContactSlot slot = sensor->reduction != REDUCE_NETFORCE
                               ? next_contact_slot(p, sensor, &last)
                           : k == 0 ? net_contact_slot(p, sensor)
                                    : empty_slot();
#define X(name, width)                                                                             \
    for (int word = 0; (sensor->data >> DATUM_##name & 1) && word < (width); word++)               \
        put_word(p, FIELD_sensordata, address++, ((const real *)&slot.name)[word], lanes);
        CONTACT_DATA(X)
#undef X
    }
}
