/* Builds a pack's list of body constraints, which are its contacts, connects and welds, and applies
 * their Jacobians.
 *
 * A world's contacts are ordered by pair, and within a pair as the collider found them. The k-th
 * contact of a pair group shares its slot with the k-th of that group in every other lane, so a
 * slot has the same links in all lanes. */
#pragma once

#include "kernels/constraints/anisotropy.h"
#include "kernels/constraints/slot_lanes.h"
#include "kernels/constraints/softness.h"
#include "kernels/data/access.h"
#include "kernels/data/link_sides.h"
#include "kernels/geometry/manifold.h"
#include "kernels/model/constants.h"

/* A sink assigns slots to the constraints of one pair group. */
typedef struct ConstraintSink {
    real filled; /* the number of slots that each lane has used */
    const PairGroup *group;
    int order; /* the group's index; in a large world, the first geom's contact count so far */
    int slots, last_slot;
} ConstraintSink;

STX_INLINE ConstraintSink make_sink(const PairGroup *group, int order) {
    ConstraintSink sink = {ZERO, group, order, 0, 0};
    return sink;
}

/* A key identifies a contact from one step to the next. */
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
    clear_constraint(c);
    c->lanes = 0;
    keep_lanes_as_worlds(c);

    c->group = order;
    c->kind = kind;
    c->link[0] = group->link[0];
    c->link[1] = moving_link(p->plan, group->link[1]);
}

/* Returns the index of a group's slot number `ordinal`, and allocates the slot if it is new. The
 * index may exceed the capacity. A frictional contact and its torsional constraint take two slots
 * at once. Only a SIMD build revisits an earlier slot, and its team is one thread, so a group's
 * slots are then adjacent. */
STX_INLINE int group_slot(const Pack *p, ConstraintSink *sink, BodyConstraintKind kind,
                          int ordinal) {
    STX_ASSERT(ordinal <= sink->slots);
    if (ordinal == sink->slots) {
        int taken = sink->group->kind == CONTACT_TORSIONAL ? 2 : 1;
        int first = take_slots(p, p->constraint_count, taken);
        sink->slots += taken;
        sink->last_slot = first + taken - 1;
        for (int slot = first; slot <= sink->last_slot && slot < p->job->capacity; slot++)
            init_constraint(p, constraint_at(p, slot), sink->group,
                            sink->order + (IS_LARGE ? ordinal + slot - first : 0),
                            slot == first ? kind : CONTACT_TORSIONAL);
    }
    return sink->last_slot - (sink->slots - 1 - ordinal);
}

/* LaneKeys holds a ContactKey for each lane. */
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

/* Stores a constraint in the next free slot of each of `lanes`, which must not be empty. */
STX_INLINE void store_constraint(const Pack *p, ConstraintSink *sink, BodyConstraintKind kind,
                                 const BodyConstraintData *data, const LaneKeys *keys, mask lanes) {
    STX_ASSERT(any_lane(lanes));
    real ordinals = sink->filled;
    sink->filled += sel(lanes, ONE, ZERO);
    do {
        mask same_slot;
        int slot = group_slot(p, sink, kind, take_index(ordinals, &lanes, &same_slot));
        if (slot < p->job->capacity)
            fill_slot(constraint_at(p, slot), data, keys, same_slot);
    } while (any_lane(lanes));
}

/* Returns the approach speed that a constraint allows. A speculative contact may close its whole
 * separation within the step. A penetration gives a negative speed, by Baumgarte stabilisation. */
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

STX_INLINE vec3 relative_angular_velocity(const Pack *p, const int link[2]) {
    vec3 angular = p->link_velocity[link[0]].w;
    return link[1] == NONE ? angular : sub(angular, p->link_velocity[link[1]].w);
}

typedef struct PairEntry {
    const Pair *pair;
    int params; /* the pair's row of PairParams */
    int key;
} PairEntry;

/* The context holds what all contacts of a pair of geoms share, in each lane. */
typedef struct GeomPairContext {
    vec3 shift; /* the origin of the second link's tree */
    vec3 friction;
    vec3 friction_dir1; /* the preferred first direction of anisotropic friction, or zero */
    real speculative_distance, ccd_fraction;
    int32_t assets[2][LANES]; /* of both geoms, unless their collider has a closed form */
    int32_t other[LANES];
    PairEntry entry;
    const PairGroup *group;
} GeomPairContext;

/* A soft contact's inverse weight is at least this, since its compliance must be positive. */
#define MIN_CONTACT_WEIGHT 1e-10 /* 1/kg */

STX_INLINE real soft_contact_weight(const Pack *p, PairEntry entry, real friction) {
    real weight = PARAM(p, GeomParams, entry.pair->geom, invweight) +
                  PARAM(p, GeomParams, entry.pair->other.geom, invweight);
    real squared = square(friction);
    weight *= sel(less(ZERO, PARAM(p, PairParams, entry.params, is_pyramidal)),
                  squared * (ONE + squared), ONE);
    return rmax(weight, splat(K(MIN_CONTACT_WEIGHT)));
}

STX_INLINE void soften_contact(const Pack *p, PairEntry entry, real separation,
                               real normal_velocity, BodyConstraintData *data) {
    SoftLaw law = soft_law(p, PARAM_WORDS(p, PairParams, entry.params, softness), rabs(separation));
    data->position_bias = sel(less(separation, ZERO), soft_bias(&law, separation, normal_velocity),
                              splat(K(IGNORED_APPROACH)));
    data->compliance = law.compliance * soft_contact_weight(p, entry, data->friction);
}

/* Adds a manifold point as a contact, in the lanes where its relative `velocity` would bring it
 * within the speculative distance. A soft contact exists only while it overlaps, as in MuJoCo. The
 * gap of adhesion counts for both tests, and for nothing else. */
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
                  context->speculative_distance);
    bool soft = p->plan->has_softness && is_soft(PARAM_WORDS(p, PairParams, params, softness));
    if (soft)
        found &= less(separation, ZERO);
    if (!any_lane(found))
        return;

    if (p->plan->count.adhesive_surfaces)
        separation += PARAM(p, PairParams, params, gap);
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
    if (soft)
        soften_contact(p, context->entry, separation, normal_velocity, &data);

    data.restitution = PARAM(p, PairParams, params, restitution);
    data.ccd_fraction = p->job->record ? context->ccd_fraction : ZERO;
    LaneKeys keys = {feature, context->other, context->entry.key};
    store_constraint(p, sink, frictionless ? CONTACT_FRICTIONLESS : CONTACT_FRICTIONAL, &data,
                     &keys, found);
    if (group->kind != CONTACT_TORSIONAL)
        return;
    BodyConstraintData torsion = zero_constraint_data();
    torsion.normal = data.normal;
    torsion.offset = relative_angular_velocity(p, group->link);
    torsion.friction = context->friction.y;
    torsion.rolling = pair->has_rolling_friction ? context->friction.z : ZERO;
    keys.feature = -ONE - feature;
    store_constraint(p, sink, CONTACT_TORSIONAL, &torsion, &keys, found);
}

STX_INLINE void add_contact(const Pack *p, ConstraintSink *sink, const GeomPairContext *context,
                            const ManifoldPoint *contact, real feature, mask found) {
    const int *link = sink->group->link;
    vec3 points[2] = {contact->point,
                      link[1] == NONE ? zero3() : sub(contact->point, context->shift)};
    add_moving_contact(p, sink, context, contact, points[1], relative_velocity(p, link, points),
                       feature, found);
}

STX_INLINE BodyConstraint *sorted_constraint(const Pack *p, int position) {
    return constraint_at(p, constraint_at(p, position)->sorted);
}

/* A ThreadRange is the part of the ordered constraints that one thread stores or reports. Torsional
 * constraints and equalities do not count as contacts. The last thread's running counts end as the
 * totals. */
typedef struct ThreadRange {
    Range positions;
    int contacts_before; /* the number of contacts that precede the range */
    bool is_last;
} ThreadRange;

STX_INLINE int contact_geom(const Pack *p, const BodyConstraint *c, int side, int lane) {
    if (side)
        return c->other[lane];
    return p->plan->count.is_large ? c->pair[lane] : p->plan->pairs[c->pair[lane]].geom;
}

STX_INLINE int contact_body(const Pack *p, const BodyConstraint *c, int side, int lane) {
    return c->pair[lane] < 0 ? p->plan->body_equalities[c->group].body[side]
                             : p->plan->geoms[contact_geom(p, c, side, lane)].body;
}

/* Returns the lanes in which a compliance is that of an equality that is switched off. */
STX_INLINE mask is_off_compliance(real compliance) {
    return at_most(splat(K(OFF_COMPLIANCE)), compliance);
}

/* Returns the normal in the coordinates of the constraint's rows. */
STX_INLINE vec3 row_normal(const BodyConstraint *c) {
    return c->kind == CONTACT_FRICTIONLESS ? unit3(0) : c->data.normal;
}

/* Returns the normal impulse. */
STX_INLINE real contact_load(const BodyConstraint *c) {
    return dot(c->impulse, row_normal(c));
}

/* Returns the torsional constraint that belongs to a contact, or NULL. */
STX_INLINE BodyConstraint *torsion_of(const Pack *p, int index) {
    if (!p->plan->has_torsion || index + 1 == *p->constraint_count)
        return NULL;
    BodyConstraint *next = constraint_at(p, index + 1);
    return next->kind == CONTACT_TORSIONAL ? next : NULL;
}

/* Converts a vector from the constraint's rows to the world's axes. */
STX_INLINE vec3 from_rows(const BodyConstraint *c, vec3 rows) {
    return c->kind == CONTACT_FRICTIONLESS ? mul(c->data.normal, rows.x) : rows;
}

STX_INLINE vec3 on_side(vec3 impulse, int side) {
    return side ? neg(impulse) : impulse;
}

/* Returns J_s times the motion of a side's link, in the constraint's rows. */
STX_INLINE vec3 side_rows(const BodyConstraint *c, BodyConstraintKind kind, int side, vec6 motion) {
    if (is_angular(kind))
        return motion.w;
    vec3 velocity = velocity_at(motion, c->data.point[side]);
    return kind == CONTACT_FRICTIONLESS ? v3(dot(velocity, c->data.normal), ZERO, ZERO) : velocity;
}

/* Returns the change of velocity of a side's link. `link_dv` must be up to date. */
STX_INLINE vec6 side_dv(const Pack *p, const BodyConstraint *c, int side) {
    const vec6 *dv = &p->link_dv[c->link[side]];
    return v6(to_slot3(c, dv->w), to_slot3(c, dv->v));
}

/* Returns J dv in the constraint's rows. `link_dv` must be up to date. */
STX_INLINE vec3 constraint_velocity(const Pack *p, const BodyConstraint *c) {
    vec3 velocity = side_rows(c, c->kind, 0, p->link_dv[c->link[0]]);
    return c->link[1] == NONE ? velocity
                              : sub(velocity, side_rows(c, c->kind, 1, p->link_dv[c->link[1]]));
}

/* Returns the world direction of each row, for solvers that need the normal and the tangents as
 * separate rows. In these axes, friction is a disc of radius largest_friction(). */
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

/* Returns the components of an impulse along constraint_axes(), whose tangents may be short or
 * zero. */
STX_INLINE vec3 parts_along(mat3 axes, vec3 impulse) {
    vec3 parts = unrotate(axes, impulse);
    real epsilon = splat(K(1e-20));
    return v3(parts.x, parts.y / add_dot(epsilon, axes.y, axes.y),
              parts.z / add_dot(epsilon, axes.z, axes.z));
}

STX_INLINE vec6 row_wrench(bool angular, vec3 point, vec3 direction) {
    return angular ? v6(direction, zero3()) : force_at(point, direction);
}

STX_INLINE real largest_friction(const Pack *p, const BodyConstraint *c) {
    bool is_anisotropic = c->kind == CONTACT_FRICTIONAL && p->plan->has_anisotropy;
    return is_anisotropic ? rmax(c->data.friction, c->data.across) : c->data.friction;
}

STX_INLINE real side_invweight(const Pack *p, const BodyConstraint *c, int side) {
    return to_slot(c, word_at(ENTRY_WORDS(p, LinkWeight, c->link[side]), is_angular(c->kind)));
}

STX_INLINE real constraint_invweight(const Pack *p, const BodyConstraint *c) {
    real weight = side_invweight(p, c, 0);
    return c->link[1] == NONE ? weight : weight + side_invweight(p, c, 1);
}
