/* Runs the collider of two posed shapes, with continuous collision detection, and adds their
 * manifold to the constraints. */
#pragma once

#include "kernels/collision/separation_cache.h"
#include "kernels/constraints/body_constraints.h"
#include "kernels/geometry/box_box.h"
#include "kernels/geometry/ccd.h"
#include "kernels/geometry/convex/pairs.h"
#include "kernels/geometry/plane.h"
#include "kernels/geometry/sphere_cylinder.h"
#include "kernels/geometry/sphere_swept.h"
#include "kernels/geometry/sphere_swept_box.h"

/* A ShapePair is a collider's input, with the shapes in its order. It holds only reals. */
typedef struct ShapePair {
    Shape a, b;
    real max_distance, margin;
    vec3 travel; /* see pair_travel() */
} ShapePair;

STX_INLINE bool has_edges(const Plan *plan, const Pair *pair) {
    return !is_ground(plan->geoms[pair->other.geom].type);
}

/* Turns the centres of a pair's own geom and of the other, both in the first one's tree, into the
 * points at which its travel is measured. That is the smaller shape's centre, and a sphere's own,
 * so that no sphere's spin counts. */
STX_INLINE void find_travel_points(const Pack *p, const Pair *pair, bool other_moves, vec3 shift,
                                   vec3 *points) {
    vec3 own = points[0], other = points[1], center = own;
    if (other_moves)
        center = sel3(less(PARAM(p, SizeParams, pair->other.geom, radius),
                           PARAM(p, SizeParams, pair->geom, radius)),
                      other, own);
    points[0] = p->plan->geoms[pair->geom].type == GEOM_SPHERE ? own : center;
    points[1] = sub(p->plan->geoms[pair->other.geom].type == GEOM_SPHERE ? other : center, shift);
}

/* Returns the motion of the collider's first shape relative to its second in one step. */
STX_INLINE vec3 pair_travel(const Pack *p, const GeomPairContext *context, const ShapePair *s) {
    const Pair *pair = context->entry.pair;
    const int *link = context->group->link;
    vec3 points[2] = {pair->swapped ? s->b.center : s->a.center,
                      pair->swapped ? s->a.center : s->b.center};
    find_travel_points(p, pair, link[1] != NONE, context->shift, points);
    return mul(relative_velocity(p, link, points),
               splat(pair->swapped ? -p->timestep : p->timestep));
}

/* A GPU calls the convex collider with copies, so that the other colliders' shapes stay in its
 * registers. */
STX_INLINE void run_convex_collider(const Plan *plan, const GeomPairContext *context,
                                    const ShapePair *s, Manifold *m) {
    const Pair *pair = context->entry.pair;
#ifdef __CUDACC__
    Shape a = s->a, b = s->b;
    const int32_t assets[2][LANES] = {{context->assets[0][0]}, {context->assets[1][0]}};
    collide_convex_geoms(plan, &a, pair->geom, &b, pair->other.geom, assets, m);
#else
    collide_convex_geoms(plan, &s->a, pair->geom, &s->b, pair->other.geom, context->assets, m);
#endif
}

STX_INLINE void run_collider(const Plan *plan, const GeomPairContext *context, const ShapePair *s,
                             Manifold *m) {
    m->count = 0;
    switch (context->entry.pair->collider) {
#define X(function, ...)                                                                           \
    case COLLIDER_##function:                                                                      \
        function(&s->a, &s->b, m);                                                                 \
        break;
        COLLIDERS(X)
#undef X
    case COLLIDER_CONVEX:
        run_convex_collider(plan, context, s, m);
        break;
    case COLLIDER_SDF:
        break;
    }
}

/* Fills the manifold in its `wanted` lanes, and the `separation` if there is one. Continuous
 * collision detection moves the first shape along its path, and then restores it. The travel is
 * found only when it is needed, unless the pair `has_travel` already. Returns the fraction of
 * the travel at which the points were found. */
STX_INLINE real find_manifold(const Pack *p, const GeomPairContext *context, ShapePair *s,
                              bool has_travel, Manifold *m, Separation *separation) {
    const Pair *pair = context->entry.pair;
    CcdShapes shapes = pair->collider == COLLIDER_box_box  ? CCD_BOXES
                       : pair->collider == COLLIDER_CONVEX ? CCD_CONVEX
                                                           : CCD_SPHERE_SWEPT;
    vec3 start = s->a.center;
    Ccd ccd = {zero3(), ZERO, ZERO, splat(K(CCD_SLOP)), no_lanes()};
    if (pair->collider == COLLIDER_sphere_sphere) /* Grains have no edges to catch on. */
        ccd.slop = rmin(ccd.slop, K(GRAIN_CCD_SLOP) * rmin(s->a.size.x, s->b.size.x));
    m->max_distance = s->max_distance;
    for (int pass = 0;; pass++) {
        run_collider(p->plan, context, s, m);
        if (pass == 0 && separation)
            *separation = make_separation(p->plan, pair, &s->a, &s->b, m->axis);
        if (!has_edges(p->plan, pair) || (pass == 0 && !m->count && shapes != CCD_BOXES))
            return ZERO;
        if (pass == 0)
            ccd.travel = has_travel ? s->travel : pair_travel(p, context, s);
        if (!any_lane(continue_ccd(&ccd, m, s->margin, pass, shapes)))
            break;
        if (pass == 0 && pair->collider == COLLIDER_sphere_sphere)
            sample_at_closest(&ccd, sub(start, s->b.center));
        s->a.center = add_scaled(start, ccd.travel, ccd.fraction);
    }
    s->a.center = start;
    if (any_lane(less(ZERO, ccd.fraction)))
        rewind_contacts(&ccd, m, s->margin, !pair->swapped);
    return ccd.fraction;
}

STX_INLINE vec3 pair_friction(const Pack *p, const Pair *pair, const int32_t *others,
                              LaneSet lanes) {
    vec3 own = PARAM_VEC3(p, FrictionParams, pair->surface[0], friction);
    vec3 other = PARAM_VEC3(p, FrictionParams, pair->surface[1], friction);
    FOR_LANES(lane, is_bvh(&pair->other) && pair->surface[1] == pair->other.geom ? lanes : 0) {
        load_lane(&other, WORDS(vec3), ENTRY_WORDS(p, FrictionParams, others[lane]), lane);
    }
    if (pair->surface[0] == pair->surface[1])
        return other;
    return v3(rmax(own.x, other.x), rmax(own.y, other.y), rmax(own.z, other.z));
}

/* Makes the sink that of the context's group, and finds the friction in some `lanes`. */
STX_INLINE void start_contacts(const Pack *p, GeomPairContext *context, mask lanes,
                               ConstraintSink *sink) {
    if (sink->group != context->group)
        *sink = make_sink(context->group, (int)(context->group - p->plan->groups));
    if (context->group->kind != CONTACT_FRICTIONLESS)
        context->friction = pair_friction(p, context->entry.pair, context->other, lanes_of(lanes));
}

/* Adds the contact of two spheres. One from further along their path has a normal that misses the
 * second's centre, so that sphere gets a point of its own, or the contact would spin it. */
STX_INLINE void add_sphere_contact(const Pack *p, ConstraintSink *sink,
                                   const GeomPairContext *context, const Shape *second,
                                   const ManifoldPoint *contact, mask found) {
    vec3 center = sub(second->center, context->shift);
    real arm = dot(sub(contact->point, second->center), contact->normal);
    vec3 points[2] = {contact->point, sink->group->link[1] == NONE
                                          ? zero3()
                                          : add_scaled(center, contact->normal, arm)};
    add_moving_contact(p, sink, context, contact, points[1],
                       relative_velocity(p, sink->group->link, points), ZERO, found);
}
