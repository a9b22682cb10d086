/* Contacts between soft bodies, and of one with itself: each node against the nearest triangle.
 *
 * Such a contact has no second link. Its other geom is that of the triangle's nearest node, its
 * feature is the triangle, and its second point holds the weights of the three nodes. */
#pragma once

#include "kernels/collision/filters.h"
#include "kernels/constraints/body_constraints.h"
#include "kernels/geometry/triangle.h"
#include "kernels/soft/elasticity.h"

STX_INLINE bool is_on_triangle(const Pack *p, const BodyConstraint *c) {
    return c->pair[0] >= 0 && c->link[1] == NONE && p->plan->geoms[c->other[0]].flex != NONE &&
           p->plan->links[c->link[0]].node != NONE;
}

STX_INLINE const SoftFace *triangle_of(const Pack *p, const BodyConstraint *c) {
    return &p->plan->surface_triangles[c->feature[0]];
}

STX_INLINE vec3 interpolate_on_triangle(const Pack *p, const SoftFace *triangle, vec3 weights,
                                        const real *values) {
    return rotate(m3(node_part(p, triangle->node[0], values),
                     node_part(p, triangle->node[1], values),
                     node_part(p, triangle->node[2], values)),
                  weights);
}

/* The best triangle for a node so far. */
typedef struct NearestTriangle {
    int triangle;
    real score;
    vec3 weights;
    ManifoldPoint contact; /* its gap is between the node and the triangle themselves */
} NearestTriangle;

STX_INLINE NearestTriangle no_triangle(void) {
    NearestTriangle none = {NONE, UNBOUNDED, zero3(), {zero3(), zero3(), ZERO}};
    return none;
}

/* Those that lie near a node at rest are its own surroundings. */
STX_INLINE bool is_beside(const Pack *p, int node, const SoftFace *triangle, real max_distance) {
    vec3 at = PARAM_VEC3(p, RestParams, node, position);
    mat3 corners = m3(sub(PARAM_VEC3(p, RestParams, triangle->node[0], position), at),
                      sub(PARAM_VEC3(p, RestParams, triangle->node[1], position), at),
                      sub(PARAM_VEC3(p, RestParams, triangle->node[2], position), at));
    real side = rmax(norm(sub(corners.y, corners.x)), norm(sub(corners.z, corners.x)));
    return norm(rotate(corners, nearest_weights(corners))) < mad(K(1.1), side, max_distance);
}

STX_NOINLINE void try_triangle(const Pack *p, int geom, int index, NearestTriangle *best) {
    const SoftFace *triangle = &p->plan->surface_triangles[index];
    int node = p->plan->links[p->plan->geoms[geom].link].node;
    mat3 corners =
        m3(offset_between(p, node, triangle->node[0]), offset_between(p, node, triangle->node[1]),
           offset_between(p, node, triangle->node[2]));
    vec3 area = cross(sub(corners.y, corners.x), sub(corners.z, corners.x)),
         face = normalized(area);
    vec3 weights = nearest_weights(corners), away = neg(rotate(corners, weights));
    real height = dot(away, face), distance = norm(away),
         rounding = K(1e-3) * square_root(norm(area));
    bool is_over = square(distance) - square(height) <= square(rounding);
    /* Two triangles are as near at their edge, and the one that the node is in front of counts. */
    real score = height < 0 && !is_over ? distance + rounding : distance;
    /* Far behind a triangle is the body's other side, or for the same body just its inside. */
    if (height < 0 && distance > K(MAX_TRIANGLE_DEPTH) * square_root(norm(area)))
        return;
    if (score >= best->score ||
        (triangle->owner == p->plan->geoms[geom].flex &&
         is_beside(p, node, triangle, 2 * PARAM(p, SizeParams, geom, radius))))
        return;
    NearestTriangle found = {index,
                             score,
                             weights,
                             {zero3(), is_over ? face : mul(away, sign_of(height) / distance),
                              is_over ? height : distance * sign_of(height)}};
    *best = found;
}

/* Returns the number of contacts. */
STX_NOINLINE int add_triangle_contact(const Pack *p, int geom, const NearestTriangle *find,
                                      int order) {
    const Plan *plan = p->plan;
    const SoftFace *triangle = &plan->surface_triangles[find->triangle];
    int other = plan->soft_nodes[triangle->node[largest_axis(find->weights)]].geom;
    int pair_template = template_between(plan, geom, other);
    const Pair *pair = &plan->pairs[pair_template];
    PairGroup group = {{plan->geoms[geom].link, NONE}, pair->kind, false, {0, 0}};
    ConstraintSink sink = make_sink(&group, order);
    real friction = rmax(PARAM(p, FrictionParams, pair->surface[0] ? other : geom, friction.x),
                         PARAM(p, FrictionParams, pair->surface[1] ? other : geom, friction.x));
    GeomPairContext context = {zero3(), v3(friction, ZERO, ZERO), zero3(),
                               {other}, K(SPECULATIVE_DISTANCE),  {pair, pair_template, geom}};
    ManifoldPoint contact = find->contact;
    contact.separation -= PARAM(p, SizeParams, geom, radius) + PARAM(p, SizeParams, other, radius);
    vec3 velocity = sub(p->link_velocity[group.link[0]].v,
                        interpolate_on_triangle(p, triangle, find->weights, p->qvel));
    add_moving_contact(p, &sink, &context, &contact, find->weights, velocity,
                       (scalar)find->triangle, true);
    return sink.slots;
}
