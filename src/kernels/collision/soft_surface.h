/* Finds the contacts between soft bodies, and of a soft body with itself. Each node is tested
 * against its nearest surface triangle.
 *
 * Such a contact has no second link. Its other geom is that of the triangle's nearest node, its
 * feature id is the triangle, and its second point holds the barycentric weights of the nodes. */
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
    return rotate(m3(node_vector(p, triangle->node[0], values),
                     node_vector(p, triangle->node[1], values),
                     node_vector(p, triangle->node[2], values)),
                  weights);
}

/* The nearest surface triangle to a node so far. */
typedef struct NearestTriangle {
    int triangle;
    real score;
    vec3 weights;
    ManifoldPoint contact; /* the separation does not yet count the nodes' radii */
} NearestTriangle;

STX_INLINE NearestTriangle no_triangle(void) {
    NearestTriangle none = {NONE, UNBOUNDED, zero3(), {zero3(), zero3(), ZERO}};
    return none;
}

/* A triangle is next to a node if their separation at rest is less than this. */
#define ADJACENT_DISTANCE 1.1 /* of the triangle's edge length */

/* Returns whether a triangle is next to a node in the rest shape. Such a triangle is part of the
 * surface around the node, and must not collide with it. */
STX_INLINE bool is_adjacent_at_rest(const Pack *p, int node, const SoftFace *triangle,
                                    real max_distance) {
    vec3 at = PARAM_VEC3(p, RestParams, node, position);
    mat3 corners = m3(sub(PARAM_VEC3(p, RestParams, triangle->node[0], position), at),
                      sub(PARAM_VEC3(p, RestParams, triangle->node[1], position), at),
                      sub(PARAM_VEC3(p, RestParams, triangle->node[2], position), at));
    real edge_length = rmax(norm(sub(corners.y, corners.x)), norm(sub(corners.z, corners.x)));
    return norm(rotate(corners, nearest_weights(corners))) <
           mad(K(ADJACENT_DISTANCE), edge_length, max_distance);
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
         slop = K(RELATIVE_SLOP) * square_root(norm(area));
    bool is_over = square(distance) - square(height) <= square(slop);
    /* Two triangles are equally near at their shared edge. The one that faces the node wins. */
    real score = height < 0 && !is_over ? distance + slop : distance;
    /* A node far behind a triangle is across the body from it, or is inside its own body. */
    if (height < 0 && distance > K(MAX_TRIANGLE_DEPTH) * square_root(norm(area)))
        return;
    if (score >= best->score ||
        (triangle->owner == p->plan->geoms[geom].flex &&
         is_adjacent_at_rest(p, node, triangle, 2 * PARAM(p, SizeParams, geom, radius))))
        return;
    NearestTriangle found = {index,
                             score,
                             weights,
                             {zero3(), is_over ? face : mul(away, sign_of(height) / distance),
                              is_over ? height : distance * sign_of(height)}};
    *best = found;
}

/* Adds a node's contact with its nearest triangle, and returns the number of constraints added. */
STX_NOINLINE int add_triangle_contact(const Pack *p, int geom, const NearestTriangle *nearest,
                                      int order) {
    const Plan *plan = p->plan;
    const SoftFace *triangle = &plan->surface_triangles[nearest->triangle];
    int other = plan->soft_nodes[triangle->node[largest_axis(nearest->weights)]].geom;
    int pair_template = template_between(plan, geom, other);
    const Pair *pair = &plan->pairs[pair_template];
    PairGroup group = {{plan->geoms[geom].link, NONE}, pair->kind, false, {0, 0}, {0, 0}};
    ConstraintSink sink = make_sink(&group, order);
    real friction = rmax(PARAM(p, FrictionParams, pair->surface[0] ? other : geom, friction.x),
                         PARAM(p, FrictionParams, pair->surface[1] ? other : geom, friction.x));
    GeomPairContext context = {
        zero3(), v3(friction, ZERO, ZERO),    zero3(), K(SPECULATIVE_DISTANCE), {{NONE}, {NONE}},
        {other}, {pair, pair_template, geom}, &group};
    ManifoldPoint contact = nearest->contact;
    contact.separation -= PARAM(p, SizeParams, geom, radius) + PARAM(p, SizeParams, other, radius);
    vec3 velocity = sub(p->link_velocity[group.link[0]].v,
                        interpolate_on_triangle(p, triangle, nearest->weights, p->qvel));
    add_moving_contact(p, &sink, &context, &contact, nearest->weights, velocity,
                       (scalar)nearest->triangle, true);
    return sink.slots;
}
