/* The narrow phase finds the contacts of one pair of geoms. It tests their bounding spheres, runs
 * their collider, and adds the manifold to the constraints. Positions are measured from the origin
 * of the first link's tree. */
#pragma once

#include "kernels/collision/bvh.h"
#include "kernels/collision/geom_poses.h"
#include "kernels/collision/pair_queue.h"
#include "kernels/collision/scalar_narrowphase.h"
#include "kernels/model/cuda_sizes.h"

#ifndef STX_NARROWPHASE
#include "kernels/collision/scalar_entries.h"
#endif

/* The broad phase's result for two links. */
typedef struct LinkPairContext {
    vec3 shift; /* the origin of the second link's tree */
    real max_distance, speculative_distance;
    mask near;
    const PairGroup *group;
    /* These share work between pairs or steps, and each may be NULL. */
    Shortlists *shortlists;
    PairQueue *queue;
    SeparationCache *separations;
    bool is_shared; /* whether a subgroup collides the pair together */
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
                                       const LinkPairContext *link_pair) {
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
         normal_velocity = dot(apart, relative_velocity(p, link_pair->group->link, points));
    real scaled_excess = mad(distance, distance - radii - link_pair->speculative_distance,
                             p->timestep * rmin(normal_velocity, ZERO));
    return near & (at_most(scaled_excess, ZERO) | are_aligned(&a, &b));
}

/* Collides a pair with an SDF. Its contacts would overflow a Manifold, so they are added
 * directly. */
STX_NOINLINE ConstraintSink collide_sdf(const Pack *p, GeomPairContext context, ShapePair shapes,
                                        mask wanted, bool is_shared, ConstraintSink sink) {
    const Pair *pair = context.entry.pair;
    struct {
        Shape own, other;
        vec3 travel;
    } arguments = {shapes.a, shapes.b, pair_travel(p, &context, &shapes)};
    start_contacts(p, &context, wanted, &sink);
    FOR_LANES(lane, lanes_of(wanted)) {
        scalar words[2 * WORDS(Shape) + WORDS(vec3)];
        DECLARE_ARRAY(scalar, found, MAX_SDF_CONTACTS * SCALAR_CONTACT_WORDS, sdf_contacts);
        extract_lane(words, &arguments, 2 * WORDS(Shape) + WORDS(vec3), lane);
        const int32_t assets[2] = {context.assets[0][lane], context.assets[1][lane]};
        int count =
            SCALAR_NAME(sdf_contacts)(p->plan, words, pair->geom, context.other[lane], assets,
                                      LANE(shapes.max_distance, lane), is_shared, found);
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

/* Drops the lanes in which a costly pair is plainly apart. Returns its cached separation, or NULL.
 */
STX_INLINE Separation *cull_shapes(const Plan *plan, PairEntry entry, const Shape *own,
                                   const Shape *other, real max_distance, SeparationCache *cache,
                                   mask *wanted) {
    const Pair *pair = entry.pair;
    bool caches = cache && pair->collider == COLLIDER_CONVEX && has_edges(plan, pair) &&
                  !is_bvh(&pair->other);
    Separation *cached = caches ? find_separation(cache, entry.key) : NULL;
    if (cached)
        *wanted = and_not(*wanted, stays_apart(plan, pair, own, other, cached, max_distance));
    if (any_lane(*wanted))
        *wanted &= boxes_overlap(own, plan->geoms[pair->geom].type, other,
                                 plan->geoms[pair->other.geom].type, max_distance);
    return caches && !cached && any_lane(*wanted) ? add_separation(cache, entry.key) : cached;
}

/* `others` has each lane's geom of a BVH, and is NULL for any other pair. */
STX_INLINE void start_geom_pair(GeomPairContext *context, PairEntry entry,
                                const LinkPairContext *link_pair, const int32_t *others) {
    context->shift = link_pair->shift;
    context->friction = context->friction_dir1 = zero3();
    context->speculative_distance = link_pair->speculative_distance;
    context->ccd_fraction = ZERO;
    context->entry = entry;
    context->group = link_pair->group;
    for (int lane = 0; lane < LANES; lane++) {
        context->assets[0][lane] = context->assets[1][lane] = NONE;
        context->other[lane] = others ? others[lane] : entry.pair->other.geom;
    }
}

/* Fills the assets of a pair, and returns those of the `wanted` lanes that have both geoms. */
STX_INLINE mask choose_assets(const Pack *p, GeomPairContext *context, mask wanted) {
    const Geom *geoms = p->plan->geoms;
    int own = context->entry.pair->geom;
    for (int lane = 0; lane < LANES; lane++) {
        context->assets[0][lane] = geoms[own].asset;
        context->assets[1][lane] = geoms[context->entry.pair->other.geom].asset;
    }
    FOR_LANES(lane, is_bvh(&context->entry.pair->other) ? lanes_of(wanted) : 0) {
        context->assets[1][lane] = geoms[context->other[lane]].asset;
    }
    LaneSet absent = 0;
    FOR_LANES(lane, is_per_world(p, TABLE_MeshChoice) ? lanes_of(wanted) : 0) {
        for (int side = 0; side < 2; side++) {
            int geom = side ? context->other[lane] : own;
            int asset = (int)lane_word_at(ENTRY_WORDS(p, MeshChoice, geom), 0, lane);
            absent |= (LaneSet)(asset == NONE && geoms[geom].type == GEOM_MESH) << lane;
            context->assets[side][lane] = asset;
        }
    }
    return and_not(wanted, lanes_mask(absent));
}

/* Collides the pair's own shape with the other, in the lanes that are `wanted`. The caller lends
 * `m`, so that inlined copies of this share one. */
STX_INLINE void collide_geoms(const Pack *p, PairEntry entry, const LinkPairContext *link_pair,
                              const int32_t *others, Shape own, Shape other, real max_distance,
                              mask wanted, Manifold *m, ConstraintSink *sink) {
    const Pair *pair = entry.pair;
    Separation found, *cached = NULL;
    if (is_costly(pair->collider))
        cached = cull_shapes(p->plan, entry, &own, &other, max_distance, link_pair->separations,
                             &wanted);
    if (!any_lane(wanted))
        return;
    GeomPairContext context;
    start_geom_pair(&context, entry, link_pair, others);
    if (!has_closed_form(pair->collider))
        wanted = choose_assets(p, &context, wanted);
    if (!any_lane(wanted))
        return;
    ShapePair shapes = {pair->swapped ? other : own, pair->swapped ? own : other, max_distance,
                        PARAM(p, PairParams, entry.params, margin), zero3()};
    if (pair->collider == COLLIDER_SDF) {
        flush_queue(p, link_pair->queue, sink);
        *sink = collide_sdf(in_memory(p), context, shapes, wanted, link_pair->is_shared, *sink);
        return;
    }
    if (defer_pair(p, link_pair->queue, &context, &shapes, wanted, cached, sink))
        return;
    m->wanted = wanted;
    m->is_shared = link_pair->is_shared;
    context.ccd_fraction = find_manifold(p, &context, &shapes, false, m, cached ? &found : NULL);
    if (cached)
        store_words_if(cached, wanted, &found, WORDS(Separation));
    if (!m->count || (IS_BLOCK && link_pair->is_shared && TEAM_RANK % WARP > 0))
        return;
    flush_queue(p, link_pair->queue, sink);
    start_contacts(p, &context, wanted, sink);
    if (pair->collider == COLLIDER_capsule_plane)
        context.friction_dir1 = shapes.a.axes.z;
    ROLLED
    for (int k = 0; k < m->count; k++)
        if (context.entry.pair->collider == COLLIDER_sphere_sphere)
            add_sphere_contact(p, sink, &context, &shapes.b, &m->contact[k], m->found[k]);
        else
            add_contact(p, sink, &context, &m->contact[k], m->feature_id[k], m->found[k]);
}

/* Collides a geom with each geom of a BVH whose box it overlaps. */
STX_STAGE void collide_bvh(const Pack *p, PairEntry entry, const LinkPairContext *link_pair,
                           Manifold *m, ConstraintSink *sink) {
    const Pair *pair = entry.pair;
    const Geom *geom = &p->plan->geoms[pair->geom];
    Shape own = load_shape(p, pair->geom, geom_center(p, pair->geom));
    real max_distance = link_pair->max_distance + PARAM(p, PairParams, entry.params, margin);
    BvhTraversal traversal;
    traversal.query = make_bvh_query(p, sub(own.center, link_pair->shift),
                                     padded_extents(geom->type, &own, max_distance));
    const Shortlist *list =
        find_shortlist(p, link_pair->shortlists, tree_of(p, geom->link), pair->other.nodes,
                       link_pair->shift, 2 * link_pair->speculative_distance, link_pair->near);
    start_traversal(&traversal, pair->other.nodes, list, link_pair->near);
    int32_t others[LANES];
    for (int lane = 0; lane < LANES; lane++)
        others[lane] = pair->other.geom;
    while (next_leaf(p, &traversal, others)) {
        Shape other = static_shapes(p, others, traversal.lanes);
        other.center = add(other.center, link_pair->shift);
        collide_geoms(p, entry, link_pair, others, own, other, max_distance,
                      lanes_mask(traversal.lanes), m, sink);
    }
}

/* Returns a bound on how far two geoms approach within the step. Unlike that of their links, it
 * leaves out the motion that they share. Their contacts are within `radius` of `center`. */
STX_INLINE real approach_bound(const Pack *p, const PairGroup *group, vec3 shift, vec3 center,
                               real radius) {
    vec3 points[2] = {center, sub(center, shift)};
    return p->timestep * mad(norm(relative_angular_velocity(p, group->link)), radius,
                             norm(relative_velocity(p, group->link, points)));
}

STX_INLINE void collide_pair(const Pack *p, PairEntry entry, const LinkPairContext *link_pair,
                             ConstraintSink *sink) {
    const Pair *pair = entry.pair;
    int other = pair->other.geom;
    Manifold m;
    if (is_bvh(&pair->other)) {
        collide_bvh(p, entry, link_pair, &m, sink);
        return;
    }
    bool is_sphere_swept =
        !IS_LARGE && link_pair->group->link[1] != NONE && is_sphere_swept_pair(pair->collider);
    mask wanted = is_sphere_swept ? sphere_swept_may_touch(p, entry, link_pair) : link_pair->near;
    if (!any_lane(wanted))
        return;
    vec3 centers[2] = {geom_center(p, pair->geom), add(geom_center(p, other), link_pair->shift)};
    real margin = PARAM(p, PairParams, entry.params, margin);
    real max_distance = link_pair->max_distance + margin;
    if (!is_sphere_swept)
        wanted &= bounds_overlap(p, pair, sub(centers[0], centers[1]), max_distance);
    if (!any_lane(wanted))
        return;
    if (!is_sphere_swept_pair(pair->collider) && !is_ground(p->plan->geoms[other].type)) {
        /* A contact is midway between the geoms, so it is near the smaller one's sphere. */
        real radii[2] = {PARAM(p, SizeParams, pair->geom, radius),
                         PARAM(p, SizeParams, other, radius)};
        real travel = approach_bound(p, link_pair->group, link_pair->shift,
                                     sel3(less(radii[1], radii[0]), centers[1], centers[0]),
                                     mad(splat(K(0.5)), max_distance, rmin(radii[0], radii[1])));
        /* The colliders subtract the full speculative distance, though a grain's is shorter. */
        real speculative = rmax(link_pair->speculative_distance, splat(K(SPECULATIVE_DISTANCE)));
        max_distance = rmin(max_distance, travel + speculative + margin);
    }
    collide_geoms(p, entry, link_pair, NULL, load_shape(p, pair->geom, centers[0]),
                  load_shape(p, other, centers[1]), max_distance, wanted, &m, sink);
}
