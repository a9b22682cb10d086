/* A pack's list of contacts.
 *
 * A world's contacts are in the order of their pairs, and within a pair in the collider's. The
 * k-th contact of a group shares its slot with the k-th of that group in every other lane, so a
 * slot's links are the same in all of them. */
#pragma once

#include "kernels/constraints/anisotropy.h"
#include "kernels/data/access.h"
#include "kernels/geometry/manifold.h"
#include "kernels/model/constants.h"

/* Takes the contacts of one group. */
typedef struct ConstraintSink {
    real filled; /* how many slots each lane has used */
    const PairGroup *group;
    int order; /* the group's number, or in a large world how many its owner has so far */
    int slots, last_slot;
} ConstraintSink;

STX_INLINE ConstraintSink make_sink(const PairGroup *group, int order) {
    ConstraintSink sink = {ZERO, group, order, 0, 0};
    return sink;
}

typedef struct ContactKey {
    int32_t pair, other, feature;
} ContactKey;

STX_INLINE BodyConstraintData zero_constraint_data(void) {
    BodyConstraintData data;
    UNROLLED
    for (int word = 0; word < WORDS(BodyConstraintData); word++)
        ((real *)&data)[word] = ZERO;
    return data;
}

STX_INLINE void init_constraint(const Pack *p, BodyConstraint *c, const PairGroup *group, int order,
                                BodyConstraintKind kind) {
    STX_ASSERT(group->link[0] != NONE);
    c->lanes = 0;
    c->group = order;
    c->kind = kind;
    c->link[0] = group->link[0];
    c->link[1] = moving_link(p->plan, group->link[1]);
}

/* A group's slot with that number, which may lie beyond the capacity. A rough contact and its spin
 * take two at once. Only a vector ever goes back to an earlier slot, and its team is one member, so
 * those are adjacent. */
STX_INLINE int group_slot(const Pack *p, ConstraintSink *sink, BodyConstraintKind kind,
                          int ordinal) {
    STX_ASSERT(ordinal <= sink->slots);
    if (ordinal == sink->slots) {
        int taken = sink->group->kind == CONTACT_TORSIONAL ? 2 : 1;
        int first = atomic_add(p->constraint_count, taken);
        sink->slots += taken;
        sink->last_slot = first + taken - 1;
        for (int slot = first; slot <= sink->last_slot && slot < p->job->capacity; slot++)
            init_constraint(p, constraint_at(p, slot), sink->group,
                            sink->order + (IS_LARGE ? ordinal + slot - first : 0),
                            slot == first ? kind : CONTACT_TORSIONAL);
    }
    return sink->last_slot - (sink->slots - 1 - ordinal);
}

/* A ContactKey for each lane. */
typedef struct LaneKeys {
    real feature;
    const int32_t *other;
    int32_t pair;
} LaneKeys;

STX_INLINE void fill_slot(BodyConstraint *c, const BodyConstraintData *data, const LaneKeys *keys,
                          mask lanes) {
    real *words = (real *)&c->data;
    const real *given = (const real *)data;
    if (LANES == 1 || !c->lanes) {
        UNROLLED
        for (int word = 0; word < WORDS(BodyConstraintData); word++)
            words[word] = LANES == 1 ? given[word] : sel(lanes, given[word], ZERO);
    } else {
        UNROLLED
        for (int word = 0; word < WORDS(BodyConstraintData); word++)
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
STX_INLINE void store_constraint(const Pack *p, ConstraintSink *sink, BodyConstraintKind kind,
                                 const BodyConstraintData *data, const LaneKeys *keys, mask lanes) {
    STX_ASSERT(any_lane(lanes));
    real ordinals = sink->filled;
    sink->filled += sel(lanes, ONE, ZERO);
    for (;;) {
        scalar ordinal = LANE(ordinals, __builtin_ctz(lanes_of(lanes)));
        mask alike = lanes & within(ordinals - ordinal, K(0.5));
        int slot = group_slot(p, sink, kind, (int)ordinal);
        if (slot < p->job->capacity)
            fill_slot(constraint_at(p, slot), data, keys, alike);
        lanes = and_not(lanes, alike);
        if (!any_lane(lanes) || LANES == 1)
            return;
    }
}

/* The speed at which a constraint may close: all of a gap within the step, which makes it
 * speculative, or a gentle retreat from overlap. */
STX_INLINE real position_bias(const Pack *p, real separation, real depenetration_rate,
                              real depenetration_speed) {
    return sel(less(separation, ZERO), rmax(separation * depenetration_rate, -depenetration_speed),
               separation * (1 / p->timestep));
}

STX_INLINE vec3 relative_velocity(const Pack *p, const int link[2], const vec3 point[2]) {
    vec3 velocity = velocity_at(p->link_velocity[link[0]], point[0]);
    return link[1] == NONE ? velocity
                           : sub(velocity, velocity_at(p->link_velocity[link[1]], point[1]));
}

STX_INLINE vec3 relative_spin(const Pack *p, const int link[2]) {
    vec3 spin = p->link_velocity[link[0]].w;
    return link[1] == NONE ? spin : sub(spin, p->link_velocity[link[1]].w);
}

typedef struct PairEntry {
    const Pair *pair;
    int params; /* its row of PairParams */
    int key;
} PairEntry;

/* A pair as it stands in each lane. */
typedef struct GeomPairContext {
    vec3 shift; /* the origin of the other's tree */
    vec3 friction;
    vec3 friction_dir1; /* where friction is anisotropic: the first direction that it prefers, or
                           zero */
    int32_t other[LANES];
    scalar speculative_distance;
    PairEntry entry;
} GeomPairContext;

/* Keeps a touch in the lanes where its `velocity` would bring it within the skin. */
STX_INLINE void add_moving_contact(const Pack *p, ConstraintSink *sink,
                                   const GeomPairContext *context, const ManifoldPoint *contact,
                                   vec3 second_point, vec3 velocity, real feature, mask found) {
    const PairGroup *group = sink->group;
    const Pair *pair = context->entry.pair;
    int params = context->entry.params;
    BodyConstraintData data;
    data.point[0] = contact->point;
    data.point[1] = second_point;
    data.normal = pair->swapped ? neg(contact->normal) : contact->normal;
    real normal_velocity = dot(velocity, data.normal);
    real separation = contact->separation - PARAM(p, PairParams, params, margin);
    found &= less(mad(splat(p->timestep), rmin(normal_velocity, ZERO), separation),
                  splat(context->speculative_distance));
    if (!any_lane(found))
        return;

    bool frictionless = group->kind == CONTACT_FRICTIONLESS;
    data.offset = frictionless ? v3(normal_velocity, ZERO, ZERO) : velocity;
    data.separation = contact->separation;
    data.position_bias =
        position_bias(p, separation, PARAM(p, PairParams, params, depenetration_rate),
                      PARAM(p, PairParams, params, depenetration_speed));
    data.friction = frictionless ? ZERO : context->friction.x;
    data.across = data.heading = ZERO;
    if (p->plan->has_anisotropy && !frictionless) {
        int surface = pair->surface[0];
        data.across = surface < p->plan->count.geoms ? data.friction
                                                     : PARAM(p, FrictionParams, surface, across);
        data.heading = friction_heading(data.normal, context->friction_dir1);
    }
    data.compliance = PARAM(p, PairParams, params, compliance);
    data.restitution_velocity =
        sel(less(normal_velocity, splat(K(-RESTITUTION_THRESHOLD))),
            -normal_velocity * PARAM(p, PairParams, params, restitution), ZERO);
    LaneKeys keys = {feature, context->other, context->entry.key};
    store_constraint(p, sink, frictionless ? CONTACT_FRICTIONLESS : CONTACT_FRICTIONAL, &data,
                     &keys, found);
    if (group->kind != CONTACT_TORSIONAL)
        return;
    BodyConstraintData spin = zero_constraint_data();
    spin.normal = data.normal;
    spin.offset = relative_spin(p, group->link);
    spin.friction = context->friction.y;
    spin.rolling = pair->rolls ? context->friction.z : ZERO;
    keys.feature = -ONE - feature;
    store_constraint(p, sink, CONTACT_TORSIONAL, &spin, &keys, found);
}

STX_INLINE void add_contact(const Pack *p, ConstraintSink *sink, const GeomPairContext *context,
                            const ManifoldPoint *contact, real feature, mask found) {
    const int *link = sink->group->link;
    vec3 points[2] = {contact->point,
                      link[1] == NONE ? zero3() : sub(contact->point, context->shift)};
    add_moving_contact(p, sink, context, contact, points[1], relative_velocity(p, link, points),
                       feature, found);
}

STX_INLINE BodyConstraint *sorted_constraint(const Pack *p, int rank) {
    return constraint_at(p, constraint_at(p, rank)->sorted);
}

/* The contacts that a member stores or lists. The last member's counts end as the totals. */
typedef struct ThreadRange {
    Range ranks;
    int contacts_before; /* contacts that are neither spins nor bonds */
    bool is_last;
} ThreadRange;

/* The normal, in the coordinates of the contact's own rows. */
STX_INLINE vec3 row_normal(const BodyConstraint *c) {
    return c->kind == CONTACT_FRICTIONLESS ? unit3(0) : c->data.normal;
}

STX_INLINE real contact_load(const BodyConstraint *c) {
    return dot(c->impulse, row_normal(c));
}

/* The spin that goes with a contact, or NULL. */
STX_INLINE BodyConstraint *torsion_of(const Pack *p, int index) {
    if (!p->plan->has_torsion || index + 1 == *p->constraint_count)
        return NULL;
    BodyConstraint *next = constraint_at(p, index + 1);
    return next->kind == CONTACT_TORSIONAL ? next : NULL;
}

/* A vector of the contact's rows, in the world's axes. */
STX_INLINE vec3 from_rows(const BodyConstraint *c, vec3 rows) {
    return c->kind == CONTACT_FRICTIONLESS ? mul(c->data.normal, rows.x) : rows;
}

STX_INLINE vec3 on_side(vec3 impulse, int side) {
    return side ? neg(impulse) : impulse;
}

/* What a motion of a side's link amounts to in the contact's rows. */
STX_INLINE vec3 side_rows(const BodyConstraint *c, BodyConstraintKind kind, int side, vec6 motion) {
    if (is_angular(kind))
        return motion.w;
    vec3 velocity = velocity_at(motion, c->data.point[side]);
    return kind == CONTACT_FRICTIONLESS ? v3(dot(velocity, c->data.normal), ZERO, ZERO) : velocity;
}

/* J dv in the same rows, once each link's `velocity` is its change. */
STX_INLINE vec3 constraint_velocity(const Pack *p, const BodyConstraint *c) {
    vec3 velocity = side_rows(c, c->kind, 0, p->link_dv[c->link[0]]);
    return c->link[1] == NONE ? velocity
                              : sub(velocity, side_rows(c, c->kind, 1, p->link_dv[c->link[1]]));
}

/* For solvers that want the normal and the tangents as rows: the direction of each in the world,
 * such that friction is a disc of the largest_friction(). */
STX_INLINE mat3 constraint_axes(const Pack *p, const BodyConstraint *c) {
    if (is_equality(c->kind))
        return identity3();
    if (c->kind == CONTACT_FRICTIONLESS)
        return m3(c->data.normal, zero3(), zero3());
    if (c->kind == CONTACT_FRICTIONAL && p->plan->has_anisotropy)
        return scaled_friction_axes(&c->data);
    mat3 basis = basis_around(c->data.normal);
    return m3(basis.z, basis.x, basis.y);
}

/* The parts of an impulse along such axes, which may be short or zero. */
STX_INLINE vec3 parts_along(mat3 axes, vec3 impulse) {
    vec3 parts = unrotate(axes, impulse);
    real least = splat(K(1e-20));
    return v3(parts.x, parts.y / add_dot(least, axes.y, axes.y),
              parts.z / add_dot(least, axes.z, axes.z));
}

STX_INLINE vec6 row_wrench(bool angular, vec3 point, vec3 direction) {
    return angular ? v6(direction, zero3()) : force_at(point, direction);
}

STX_INLINE real largest_friction(const Pack *p, const BodyConstraint *c) {
    bool has_two = c->kind == CONTACT_FRICTIONAL && p->plan->has_anisotropy;
    return has_two ? rmax(c->data.friction, c->data.across) : c->data.friction;
}

STX_INLINE real constraint_invweight(const Pack *p, const BodyConstraint *c) {
    int word = is_angular(c->kind);
    real weight = word_at(ENTRY_WORDS(p, LinkWeight, c->link[0]), word);
    return c->link[1] == NONE ? weight
                              : weight + word_at(ENTRY_WORDS(p, LinkWeight, c->link[1]), word);
}
