/* The narrow phase finds the contacts of one pair of geoms. It tests their bounding spheres, runs
 * their collider, and adds the manifold to the constraints. Positions are measured from the origin
 * of the first link's tree. */
#pragma once

#include "kernels/collision/bvh.h"
#include "kernels/collision/by_lane.h"
#include "kernels/collision/geom_poses.h"
#include "kernels/constraints/body_constraints.h"
#include "kernels/geometry/box_box.h"
#include "kernels/geometry/ccd.h"
#include "kernels/geometry/plane.h"
#include "kernels/geometry/sphere_swept.h"
#include "kernels/geometry/sphere_swept_box.h"

/* The broad phase's result for two links. */
typedef struct LinkPairContext {
    vec3 shift; /* the origin of the second link's tree */
    real max_distance, speculative_distance;
    mask near;
} LinkPairContext;

/* Tests the bounding spheres of two geoms. A plane or height field is always the pair's `other`. */
STX_INLINE mask bounds_overlap(const Pack *p, const Pair *pair, vec3 apart, real max_distance) {
    int other = pair->other.geom;
    const Geom *geom = &p->plan->geoms[other];
    max_distance += PARAM(p, SizeParams, pair->geom, radius);
    if (!is_ground(geom->type))
        return less(dot(apart, apart), square(max_distance + PARAM(p, SizeParams, other, radius)));
    return less(dot(apart, geom_axis(p, other)),
                geom->type == GEOM_PLANE ? max_distance
                                         : max_distance + PARAM(p, SizeParams, other, size.z));
}

/* Returns the lanes in which two spheres or capsules on links may come within the speculative
 * distance in this step. Most of a robot's pairs are of this kind and are near but not closing, so
 * this test saves building their manifolds. */
STX_INLINE mask sphere_swept_may_touch(const Pack *p, PairEntry entry,
                                       const LinkPairContext *link_pair, const PairGroup *group) {
    Shape a = load_sphere_swept(p, entry.pair->geom),
          b = load_sphere_swept(p, entry.pair->other.geom);
    b.center = add(b.center, link_pair->shift);
    real radii = a.size.x + b.size.x + PARAM(p, PairParams, entry.params, margin);
    mask near = link_pair->near & axes_may_be_within(&a, &b, radii + link_pair->max_distance);
    if (!any_lane(near))
        return near;
    AxisPair at = nearest_on_axes(&a, a.size.y, &b, b.size.y);
    vec3 points[2] = {along_axis(&a, at.a), along_axis(&b, at.b)};
    vec3 apart = sub(points[0], points[1]);
    near &= less(dot(apart, apart), square(radii + link_pair->max_distance));
    if (!any_lane(near))
        return near;
    points[1] = sub(points[1], link_pair->shift);
    real distance = norm(apart),
         normal_velocity = dot(apart, relative_velocity(p, group->link, points));
    real scaled_excess = mad(distance, distance - radii - link_pair->speculative_distance,
                             p->timestep * rmin(normal_velocity, ZERO));
    return near & (at_most(scaled_excess, ZERO) | are_aligned(&a, &b));
}

STX_INLINE void collide_convex_lanes(const Pack *p, const Pair *pair, const int32_t *others,
                                     const Shape *own, const Shape *other, Manifold *m) {
    const Geom *geoms = p->plan->geoms;
    mask near = boxes_overlap(own, geoms[pair->geom].type, other, geoms[pair->other.geom].type,
                              m->max_distance);
    FOR_LANES(lane, lanes_of(m->wanted & near)) {
        collide_lane(p->plan, own, pair->geom, other, others[lane], lane, m);
    }
}

STX_INLINE vec3 pair_friction(const Pack *p, const Pair *pair, const int32_t *others,
                              LaneSet lanes) {
    vec3 own = PARAM_VEC3(p, FrictionParams, pair->surface[0], friction);
    vec3 other = PARAM_VEC3(p, FrictionParams, pair->surface[1], friction);
    bool has_bvh = pair->other.nodes.end > pair->other.nodes.first;
    FOR_LANES(lane, has_bvh && pair->surface[1] == pair->other.geom ? lanes : 0) {
        load_lane(&other, WORDS(vec3), ENTRY_WORDS(p, FrictionParams, others[lane]), lane);
    }
    if (pair->surface[0] == pair->surface[1])
        return other;
    return v3(rmax(own.x, other.x), rmax(own.y, other.y), rmax(own.z, other.z));
}

STX_INLINE void run_collider(const Pack *p, const GeomPairContext *context, const Shape *a,
                             const Shape *b, Manifold *m) {
    const Pair *pair = context->entry.pair;
    m->count = 0;
    switch (pair->collider) {
#define X(function, ...)                                                                           \
    case COLLIDER_##function:                                                                      \
        function(a, b, m);                                                                         \
        break;
        COLLIDERS(X)
#undef X
    case COLLIDER_CONVEX:
        collide_convex_lanes(p, pair, context->other, a, b, m);
        break;
    case COLLIDER_SDF:
        break;
    }
}

/* Returns the motion of the collider's first shape relative to its second in one step. It is
 * measured at the smaller shape's centre, so that a rolling sphere's rotation does not count. */
STX_INLINE vec3 pair_travel(const Pack *p, const GeomPairContext *context, const Shape *a,
                            const Shape *b, const PairGroup *group) {
    const Pair *pair = context->entry.pair;
    const int *link = group->link;
    vec3 center = pair->swapped ? b->center : a->center;
    if (link[1] != NONE)
        center = sel3(less(PARAM(p, SizeParams, pair->other.geom, radius),
                           PARAM(p, SizeParams, pair->geom, radius)),
                      pair->swapped ? a->center : b->center, center);
    vec3 points[2] = {center, sub(center, context->shift)};
    return mul(relative_velocity(p, link, points),
               splat(pair->swapped ? -p->timestep : p->timestep));
}

/* Collides two shapes, given in the collider's order, and adds their contacts. Continuous collision
 * detection moves the first shape along its path, and then restores it. */
STX_INLINE void collide_shapes(const Pack *p, GeomPairContext *context, Shape *a, const Shape *b,
                               real max_distance, mask wanted, ConstraintSink *sink) {
    const Pair *pair = context->entry.pair;
    bool has_edges = !is_ground(p->plan->geoms[pair->other.geom].type);
    CcdShapes shapes = pair->collider == COLLIDER_box_box  ? CCD_BOXES
                       : pair->collider == COLLIDER_CONVEX ? CCD_CONVEX
                                                           : CCD_SPHERE_SWEPT;
    real margin = PARAM(p, PairParams, context->entry.params, margin);
    vec3 start = a->center;
    Ccd ccd = {zero3(), ZERO, ZERO, no_lanes()};
    Manifold m;
    m.max_distance = max_distance;
    m.wanted = wanted;
    for (int pass = 0;; pass++) {
        run_collider(p, context, a, b, &m);
        if (pass == 0 && !m.count && shapes != CCD_BOXES)
            return;
        if (pass == 0 && has_edges)
            ccd.travel = pair_travel(p, context, a, b, sink->group);
        if (!has_edges || !any_lane(continue_ccd(&ccd, &m, margin, pass, shapes)))
            break;
        a->center = add_scaled(start, ccd.travel, ccd.fraction);
    }
    a->center = start;
    if (any_lane(less(ZERO, ccd.fraction)))
        rewind_contacts(&ccd, &m, margin, !pair->swapped);
    if (m.count && sink->group->kind != CONTACT_FRICTIONLESS) {
        context->friction = pair_friction(p, pair, context->other, lanes_of(wanted));
        context->friction_dir1 = pair->collider == COLLIDER_capsule_plane ? a->axes.z : zero3();
    }
    ROLLED
    for (int k = 0; k < m.count; k++)
        add_contact(p, sink, context, &m.contact[k], m.feature_id[k], m.found[k]);
}

/* Collides a pair with an SDF. Its contacts would overflow a Manifold, so they are added
 * directly. */
STX_NOINLINE ConstraintSink collide_sdf(Pack pack, GeomPairContext context, Shape own, Shape other,
                                        real max_distance, mask wanted, ConstraintSink sink) {
    const Pack *p = &pack;
    const Pair *pair = context.entry.pair;
    const Geom *geoms = p->plan->geoms;
    wanted &= boxes_overlap(&own, geoms[pair->geom].type, &other, geoms[pair->other.geom].type,
                            max_distance);
    struct {
        Shape own, other;
        vec3 travel;
    } arguments = {own, other, pair_travel(p, &context, &own, &other, sink.group)};
    context.friction = pair_friction(p, pair, context.other, lanes_of(wanted));
    context.friction_dir1 = zero3();
    FOR_LANES(lane, lanes_of(wanted)) {
        scalar words[2 * WORDS(Shape) + WORDS(vec3)],
            found[MAX_SDF_CONTACTS * SCALAR_CONTACT_WORDS];
        extract_lane(words, &arguments, 2 * WORDS(Shape) + WORDS(vec3), lane);
        int count = SCALAR_NAME(sdf_contacts)(p->plan, words, pair->geom, context.other[lane],
                                              LANE(max_distance, lane), found);
        ROLLED
        for (int k = 0; k < count; k++) {
            Words contact_words = {found + (ptrdiff_t)k * SCALAR_CONTACT_WORDS, false};
            ManifoldPoint contact = {vec3_at(contact_words, 0), vec3_at(contact_words, 3),
                                     word_at(contact_words, 6)};
            add_contact(p, &sink, &context, &contact, word_at(contact_words, 7),
                        lanes_mask(1U << lane));
        }
    }
    return sink;
}

STX_INLINE bool next_in_bvh(const Pack *p, const Pair *pair, const Shape *own, real max_distance,
                            BvhTraversal *traversal, GeomPairContext *context) {
    vec3 half = padded_extents(p->plan->geoms[pair->geom].type, own, max_distance);
    BvhQuery query = make_bvh_query(p, sub(own->center, context->shift), half, zero3(), ZERO);
    return next_leaf(p, &pair->other, &query, traversal, context->other);
}

/* Loads each lane's next geom from the BVH into `a` or `b`, whichever is the pair's `other`.
 * Returns false if no lane has one. */
STX_INLINE bool load_next_in_bvh(const Pack *p, real max_distance, BvhTraversal *traversal,
                                 GeomPairContext *context, Shape *a, Shape *b) {
    const Pair *pair = context->entry.pair;
    Shape own = pair->swapped ? *b : *a;
    if (!next_in_bvh(p, pair, &own, max_distance, traversal, context))
        return false;
    Shape other = static_shapes(p, context->other, traversal->lanes);
    other.center = add(other.center, context->shift);
    *a = pair->swapped ? other : own;
    *b = pair->swapped ? own : other;
    return true;
}

STX_INLINE void collide_pair(const Pack *p, PairEntry entry, const LinkPairContext *link_pair,
                             ConstraintSink *sink) {
    const Pair *pair = entry.pair;
    bool is_sphere_swept =
        !IS_LARGE && sink->group->link[1] != NONE && is_sphere_swept_pair(pair->collider);
    mask wanted = is_sphere_swept ? sphere_swept_may_touch(p, entry, link_pair, sink->group)
                                  : link_pair->near;
    if (!any_lane(wanted))
        return;
    bool has_bvh = pair->other.nodes.end > pair->other.nodes.first, swapped = pair->swapped;
    vec3 centers[2] = {geom_center(p, pair->geom),
                       add(geom_center(p, pair->other.geom), link_pair->shift)};
    real max_distance = link_pair->max_distance + PARAM(p, PairParams, entry.params, margin);
    if (!is_sphere_swept && !has_bvh)
        wanted &= bounds_overlap(p, pair, sub(centers[0], centers[1]), max_distance);
    if (!any_lane(wanted))
        return;

    Shape a =
        load_shape(p, swapped ? pair->other.geom : pair->geom, swapped ? centers[1] : centers[0]);
    Shape b =
        load_shape(p, swapped ? pair->geom : pair->other.geom, swapped ? centers[0] : centers[1]);
    BvhTraversal traversal = start_traversal(&pair->other, wanted);
    GeomPairContext context;
    context.shift = link_pair->shift;
    context.friction = context.friction_dir1 = zero3();
    context.speculative_distance = link_pair->speculative_distance;
    context.entry = entry;
    for (int lane = 0; lane < LANES; lane++)
        context.other[lane] = pair->other.geom;
    do {
        if (has_bvh && !load_next_in_bvh(p, max_distance, &traversal, &context, &a, &b))
            return;
        if (has_bvh)
            wanted = lanes_mask(traversal.lanes);
        if (pair->collider == COLLIDER_SDF)
            *sink = collide_sdf(*p, context, a, b, max_distance, wanted, *sink);
        else
            collide_shapes(p, &context, &a, &b, max_distance, wanted, sink);
    } while (has_bvh);
}
