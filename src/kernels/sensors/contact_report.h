/* Reports solved contacts as users see them, with forces in newtons and geoms in MuJoCo's order. */
#pragma once

#include "kernels/constraints/adhesion.h"
#include "kernels/constraints/order.h"
#include "kernels/dynamics/frames.h"
#include "kernels/soft/surface_points.h"

/* The normal points from one geom to the other, and the force and torque act on the latter. */
typedef struct ContactReport {
    vec3 origin, point; /* their sum is the position */
    vec3 normal, force, torque;
    real separation;
} ContactReport;

/* Returns a report whose normal points towards side 0. A torsional constraint has no report of its
 * own, since it is its contact's torque. As in MuJoCo, the force is net of the geoms' adhesion. */
STX_INLINE ContactReport report_contact(const Pack *p, int index) {
    const BodyConstraint *c = constraint_at(p, index), *torsional = torsion_of(p, index);
    vec3 impulse = from_rows(c, c->impulse);
    vec3 angular_impulse = c->kind == EQ_ORIENTATION ? impulse
                           : torsional               ? torsional->impulse
                                                     : zero3();
    real inverse_timestep = splat(1 / p->timestep);
    ContactReport report = {p->origin[p->plan->links[c->link[0]].tree],
                            contact_point(p, c),
                            c->data.normal,
                            is_angular(c->kind) ? zero3() : mul(impulse, inverse_timestep),
                            mul(angular_impulse, inverse_timestep),
                            c->data.separation};
    if (p->plan->count.adhesive_surfaces)
        report.force =
            add_scaled(report.force, report.normal, -contact_adhesion(in_memory(p), c).force);
    return report;
}

/* Reverses a report in the lanes where `sign` is -1. */
STX_INLINE ContactReport orient_report(ContactReport report, real sign) {
    report.normal = mul(report.normal, sign);
    report.force = mul(report.force, sign);
    report.torque = mul(report.torque, sign);
    return report;
}

STX_INLINE vec3 report_offset(const ContactReport *report, const FrameState *from) {
    return add(sub(report->origin, from->origin), sub(report->point, from->pose.position));
}

STX_INLINE mask is_loaded(const BodyConstraint *c) {
    return is_contact(c->kind) ? less(ZERO, contact_load(c)) : no_lanes();
}

/* Returns the side that MuJoCo lists first: the lower geom type, and then the lower geom index. */
STX_INLINE int first_side_listed(const Pack *p, const BodyConstraint *c, int lane) {
    int own = contact_geom(p, c, 0, lane), other = contact_geom(p, c, 1, lane);
    GeomType own_type = p->plan->geoms[own].type, other_type = p->plan->geoms[other].type;
    return own_type == other_type ? other < own : other_type < own_type;
}

STX_INLINE void list_contact(const Pack *p, int index, int lane, int entry) {
    const BodyConstraint *c = constraint_at(p, index);
    int first = first_side_listed(p, c, lane);
    ContactReport report = orient_report(report_contact(p, index), splat(first ? 1 : -1));
    vec3 position = add(report.origin, report.point);
    put_entry(p, FIELD_contact_dist, entry, &report.separation, 1, 1U << lane);
    put_entry(p, FIELD_contact_pos, entry, &position, 3, 1U << lane);
    put_entry(p, FIELD_contact_normal, entry, &report.normal, 3, 1U << lane);
    put_entry(p, FIELD_contact_force, entry, &report.force, 3, 1U << lane);
    put_entry(p, FIELD_contact_torque, entry, &report.torque, 3, 1U << lane);
    for (int k = 0; k < 2 && HAS_FIELD(p, contact_geom); k++)
        *(WORLD_ROW(p, int32_t, contact_geom, lane) + 2 * (ptrdiff_t)entry + k) =
            contact_geom(p, c, first ^ k, lane);
}

/* An unused entry of a list holds NONE if it is of integers, and zeros otherwise. */
STX_INLINE void clear_entry(const Pack *p, Field field, FieldType type, int width, int lane,
                            int entry) {
    if (!p->job->fields[field])
        return;
    ROLLED
    for (int word = width * entry; word < width * (entry + 1); word++) {
        if (type == FIELD_INT)
            ROW_OF(p, int32_t, field, lane)[word] = NONE;
        else
            ROW_OF(p, scalar, field, lane)[word] = 0;
    }
}

STX_INLINE void clear_listed(const Pack *p, int lane, int entry) {
#define X(name, type, flags, length, width)                                                        \
    if ((flags) & FIELD_CONTACT_LIST)                                                              \
        clear_entry(p, FIELD_##name, type, width, lane, entry);
    BATCH_FIELDS(X)
#undef X
}

/* Fills the contact lists. It also sets ncon, which may exceed their capacity. */
STX_INLINE void list_contacts(const Pack *p, LaneSet lanes) {
    int capacity = has_any_field(p, FIELD_CONTACT_LIST) ? p->job->listed_contacts : 0;
    ThreadRange own = own_constraints(p);
    FOR_LANES(lane, lanes) {
        TEAM_FOR(entry, capacity) {
            clear_listed(p, lane, entry);
        }
    }
    team_sync();
    FOR_LANES(lane, lanes) {
        int count = own.contacts_before;
        FOR_RANGE(position, own.positions) {
            int index = constraint_at(p, position)->sorted;
            const BodyConstraint *c = constraint_at(p, index);
            if (is_contact(c->kind) && (c->lanes >> lane & 1) && count++ < capacity)
                list_contact(p, index, lane, count - 1);
        }
        if (own.is_last && HAS_FIELD(p, ncon))
            *WORLD_ROW(p, int32_t, ncon, lane) = count;
    }
}
