/* A pack's list of contacts.
 *
 * A world's contacts are in the order of their pairs, and within a pair in the collider's. The
 * k-th contact of a group shares its slot with the k-th of that group in every other lane, so a
 * slot's links are the same in all of them. */
#pragma once

#include "kernels/access.h"
#include "kernels/collision/manifold.h"
#include "kernels/constraints/anisotropy.h"
#include "kernels/tuning.h"

/* Takes the contacts of one group. */
typedef struct ContactSink {
    real filled; /* how many slots each lane has used */
    const PairGroup *group;
    int order; /* the group's number, or in a large world how many its owner has so far */
    int slots, last_slot;
} ContactSink;

FN ContactSink open_sink(const PairGroup *group, int order) {
    ContactSink sink = {ZERO, group, order, 0, 0};
    return sink;
}

typedef struct ContactKey {
    int32_t pair, other, feature;
} ContactKey;

FN ContactData zero_contact_data(void) {
    ContactData data;
    UNROLLED
    for (int word = 0; word < WORDS(ContactData); word++)
        ((real *)&data)[word] = ZERO;
    return data;
}

FN void open_contact(const Pack *p, Contact *c, const PairGroup *group, int order,
                     ContactKind kind) {
    c->lanes = 0;
    c->group = order;
    c->kind = kind;
    c->link[0] = group->link[0];
    c->link[1] = moving_link(p->plan, group->link[1]);
}

/* A group's slot with that number, which may lie beyond the capacity. A rough contact and its spin
 * take two at once. Only a vector ever goes back to an earlier slot, and its team is one member, so
 * those are adjacent. */
FN int group_slot(const Pack *p, ContactSink *sink, ContactKind kind, int ordinal) {
    if (ordinal == sink->slots) {
        int taken = sink->group->kind == CONTACT_SPIN ? 2 : 1;
        int first = team_take(p->contact_count, taken);
        sink->slots += taken;
        sink->last_slot = first + taken - 1;
        for (int slot = first; slot <= sink->last_slot && slot < p->job->capacity; slot++)
            open_contact(p, contact_at(p, slot), sink->group,
                         sink->order + (IS_LARGE ? ordinal + slot - first : 0),
                         slot == first ? kind : CONTACT_SPIN);
    }
    return sink->last_slot - (sink->slots - 1 - ordinal);
}

/* A ContactKey for each lane. */
typedef struct LaneKeys {
    real feature;
    const int32_t *other;
    int32_t pair;
} LaneKeys;

FN void fill_slot(Contact *c, const ContactData *data, const LaneKeys *keys, mask lanes) {
    real *words = (real *)&c->data;
    const real *given = (const real *)data;
    if (LANES == 1 || !c->lanes) {
        UNROLLED
        for (int word = 0; word < WORDS(ContactData); word++)
            words[word] = LANES == 1 ? given[word] : sel(lanes, given[word], ZERO);
    } else {
        UNROLLED
        for (int word = 0; word < WORDS(ContactData); word++)
            store_if(&words[word], lanes, given[word]);
    }
    FOR_LANES(lane, lanes_of(lanes)) {
        c->pair[lane] = keys->pair;
        c->other[lane] = keys->other[lane];
        c->feature[lane] = (int32_t)LANE(keys->feature, lane);
    }
    c->lanes |= lanes_of(lanes);
}

/* Puts it in the next slot of each of the lanes, of which there must be some. */
FN void store_contact(const Pack *p, ContactSink *sink, ContactKind kind, const ContactData *data,
                      const LaneKeys *keys, mask lanes) {
    real ordinals = sink->filled;
    sink->filled += sel(lanes, ONE, ZERO);
    for (;;) {
        scalar ordinal = LANE(ordinals, __builtin_ctz(lanes_of(lanes)));
        mask alike = lanes & within(ordinals - ordinal, K(0.5));
        int slot = group_slot(p, sink, kind, (int)ordinal);
        if (slot < p->job->capacity)
            fill_slot(contact_at(p, slot), data, keys, alike);
        lanes = except(lanes, alike);
        if (!any_lane(lanes) || LANES == 1)
            return;
    }
}

/* The speed at which a constraint may close: all of a gap within the step, which makes it
 * speculative, or a gentle retreat from overlap. */
FN real gap_term(const Pack *p, real gap, real recovery_rate, real recovery_speed) {
    return sel(less(gap, ZERO), rmax(gap * recovery_rate, -recovery_speed),
               gap * (1 / p->timestep));
}

FN vec3 relative_velocity(const Pack *p, const int link[2], const vec3 point[2]) {
    vec3 velocity = velocity_at(p->velocity[link[0]], point[0]);
    return link[1] == NONE ? velocity : sub(velocity, velocity_at(p->velocity[link[1]], point[1]));
}

FN vec3 relative_spin(const Pack *p, const int link[2]) {
    vec3 spin = p->velocity[link[0]].w;
    return link[1] == NONE ? spin : sub(spin, p->velocity[link[1]].w);
}

typedef struct PairEntry {
    const Pair *pair;
    int params; /* its row of PairParams */
    int key;
} PairEntry;

/* A pair as it stands in each lane. */
typedef struct Meeting {
    vec3 shift; /* the origin of the other's tree */
    vec3 friction;
    vec3 grain; /* where friction is anisotropic: the first direction that it prefers, or zero */
    int32_t other[LANES];
    scalar skin;
    PairEntry entry;
} Meeting;

/* Keeps a touch in the lanes where its `velocity` would bring it within the skin. */
FN void add_moving_contact(const Pack *p, ContactSink *sink, const Meeting *meeting,
                           const Touch *touch, vec3 second_point, vec3 velocity, real feature,
                           mask found) {
    const PairGroup *group = sink->group;
    const Pair *pair = meeting->entry.pair;
    int params = meeting->entry.params;
    ContactData data;
    data.point[0] = touch->point;
    data.point[1] = second_point;
    data.normal = pair->swapped ? neg(touch->normal) : touch->normal;
    real parting = dot(velocity, data.normal);
    real gap = touch->gap - PARAM(p, PairParams, params, margin);
    found &= less(mad(splat(p->timestep), rmin(parting, ZERO), gap), splat(meeting->skin));
    if (!any_lane(found))
        return;

    bool smooth = group->kind == CONTACT_SMOOTH;
    data.offset = smooth ? v3(parting, ZERO, ZERO) : velocity;
    data.gap = touch->gap;
    data.gap_term = gap_term(p, gap, PARAM(p, PairParams, params, recovery_rate),
                             PARAM(p, PairParams, params, recovery_speed));
    data.friction = smooth ? ZERO : meeting->friction.x;
    data.across = data.heading = ZERO;
    if (p->plan->has_anisotropy && !smooth) {
        int surface = pair->surface[0];
        data.across = surface < p->plan->count.geoms ? data.friction
                                                     : PARAM(p, FrictionParams, surface, across);
        data.heading = friction_heading(data.normal, meeting->grain);
    }
    data.compliance = PARAM(p, PairParams, params, compliance);
    data.rebound = sel(less(parting, splat(K(-BOUNCE_SPEED))),
                       -parting * PARAM(p, PairParams, params, restitution), ZERO);
    LaneKeys keys = {feature, meeting->other, meeting->entry.key};
    store_contact(p, sink, smooth ? CONTACT_SMOOTH : CONTACT_ROUGH, &data, &keys, found);
    if (group->kind != CONTACT_SPIN)
        return;
    ContactData spin = zero_contact_data();
    spin.normal = data.normal;
    spin.offset = relative_spin(p, group->link);
    spin.friction = meeting->friction.y;
    spin.rolling = pair->rolls ? meeting->friction.z : ZERO;
    keys.feature = -ONE - feature;
    store_contact(p, sink, CONTACT_SPIN, &spin, &keys, found);
}

FN void add_contact(const Pack *p, ContactSink *sink, const Meeting *meeting, const Touch *touch,
                    real feature, mask found) {
    const int *link = sink->group->link;
    vec3 points[2] = {touch->point, link[1] == NONE ? zero3() : sub(touch->point, meeting->shift)};
    add_moving_contact(p, sink, meeting, touch, points[1], relative_velocity(p, link, points),
                       feature, found);
}

FN Contact *sorted_contact(const Pack *p, int rank) {
    return contact_at(p, contact_at(p, rank)->sorted);
}

/* The contacts that a member stores or lists. The last member's counts end as the totals. */
typedef struct Stretch {
    Range ranks;
    int touches_before; /* contacts that are neither spins nor bonds */
    bool is_last;
} Stretch;

/* The normal, in the coordinates of the contact's own rows. */
FN vec3 row_normal(const Contact *c) {
    return c->kind == CONTACT_SMOOTH ? unit3(0) : c->data.normal;
}

FN real contact_load(const Contact *c) {
    return dot(c->impulse, row_normal(c));
}

/* The spin that goes with a contact, or NULL. */
FN Contact *spin_of(const Pack *p, int index) {
    if (!p->plan->has_spins || index + 1 == *p->contact_count)
        return NULL;
    Contact *next = contact_at(p, index + 1);
    return next->kind == CONTACT_SPIN ? next : NULL;
}

/* A vector of the contact's rows, in the world's axes. */
FN vec3 from_rows(const Contact *c, vec3 rows) {
    return c->kind == CONTACT_SMOOTH ? mul(c->data.normal, rows.x) : rows;
}

FN vec3 on_side(vec3 impulse, int side) {
    return side ? neg(impulse) : impulse;
}

/* What a motion of a side's link amounts to in the contact's rows. */
FN vec3 side_rows(const Contact *c, ContactKind kind, int side, vec6 motion) {
    if (is_angular(kind))
        return motion.w;
    vec3 velocity = velocity_at(motion, c->data.point[side]);
    return kind == CONTACT_SMOOTH ? v3(dot(velocity, c->data.normal), ZERO, ZERO) : velocity;
}

/* J dv in the same rows, once each link's `velocity` is its change. */
FN vec3 contact_velocity(const Pack *p, const Contact *c) {
    vec3 velocity = side_rows(c, c->kind, 0, p->velocity[c->link[0]]);
    return c->link[1] == NONE ? velocity
                              : sub(velocity, side_rows(c, c->kind, 1, p->velocity[c->link[1]]));
}

/* For solvers that want the normal and the tangents as rows: the direction of each in the world,
 * such that friction is a disc of the largest_friction(). */
FN mat3 contact_axes(const Pack *p, const Contact *c) {
    if (is_bond(c->kind))
        return identity3();
    if (c->kind == CONTACT_SMOOTH)
        return m3(c->data.normal, zero3(), zero3());
    if (c->kind == CONTACT_ROUGH && p->plan->has_anisotropy)
        return scaled_friction_axes(&c->data);
    mat3 basis = basis_around(c->data.normal);
    return m3(basis.z, basis.x, basis.y);
}

/* The parts of an impulse along such axes, which may be short or zero. */
FN vec3 parts_along(mat3 axes, vec3 impulse) {
    vec3 parts = unrotate(axes, impulse);
    real least = splat(K(1e-20));
    return v3(parts.x, parts.y / add_dot(least, axes.y, axes.y),
              parts.z / add_dot(least, axes.z, axes.z));
}

FN vec6 row_wrench(bool angular, vec3 point, vec3 direction) {
    return angular ? v6(direction, zero3()) : force_at(point, direction);
}

FN real largest_friction(const Pack *p, const Contact *c) {
    bool has_two = c->kind == CONTACT_ROUGH && p->plan->has_anisotropy;
    return has_two ? rmax(c->data.friction, c->data.across) : c->data.friction;
}

FN real contact_invweight(const Pack *p, const Contact *c) {
    int word = is_angular(c->kind);
    real weight = word_at(ENTRY_WORDS(p, LinkWeight, c->link[0]), word);
    return c->link[1] == NONE ? weight
                              : weight + word_at(ENTRY_WORDS(p, LinkWeight, c->link[1]), word);
}
