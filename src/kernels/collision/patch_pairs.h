/* Finds the contacts between soft bodies, and of a soft body with itself: a node against the
 * triangles of other patches, and a patch's creases against theirs. */
#pragma once

#include "kernels/collision/patch.h"

/* Two features of one solid are next to each other if they are nearer than this at rest. */
#define ADJACENT_DISTANCE 1.1 /* of an edge's length, besides the nodes' radii */

/* Two parts of one body may touch only once they are this much nearer than at rest. */
#define FOLDED_DISTANCE 0.8 /* of the distance at rest */

STX_INLINE vec3 rest_offset(const Pack *p, int from, int to) {
    return sub(PARAM_VEC3(p, RestParams, to, position), PARAM_VEC3(p, RestParams, from, position));
}

/* Returns how much nearer two nodes may come than their velocities predict. A shell cannot recover
 * from a crossing, so it allows for either node being stopped. */
STX_INLINE real soft_speculative_distance(const Pack *p, int a, int b) {
    const Flex *first = flex_of(p->plan, a), *second = flex_of(p->plan, b);
    real distance =
        first == second && !first->is_shell ? ZERO : node_margin(p, a) + node_margin(p, b);
    if (first->is_shell || second->is_shell)
        distance =
            mad(p->timestep,
                rmin(norm(node_vector(p, a, p->qvel)), norm(node_vector(p, b, p->qvel))), distance);
    return distance + K(SPECULATIVE_DISTANCE);
}

STX_INLINE bool have_folded(const Pack *p, int a, int b) {
    vec3 rest = rest_offset(p, a, b), now = add(rest, sub(node_move(p, b), node_move(p, a)));
    vec3 later =
        add_scaled(now, sub(node_vector(p, b, p->qvel), node_vector(p, a, p->qvel)), p->timestep);
    return rmin(dot(now, now), dot(later, now)) <
           K(FOLDED_DISTANCE * FOLDED_DISTANCE) * dot(rest, rest);
}

/* Returns node k of a patch: its own, and then two for each triangle. */
STX_INLINE int patch_node(const Plan *plan, int node, int k) {
    return k ? plan->surface_triangles[plan->soft_nodes[node].triangles.first + (k - 1) / 2]
                   .node[2 - k % 2]
             : node;
}

STX_INLINE int count_patch_nodes(const Plan *plan, int node) {
    return 1 + 2 * (plan->soft_nodes[node].triangles.end - plan->soft_nodes[node].triangles.first);
}

/* A shell can fold along any edge, which may leave the patches' own nodes as far apart as ever. */
STX_NOINLINE bool have_corners_folded(const Pack *p, int a, int b) {
    for (int i = 0; i < count_patch_nodes(p->plan, a); i++)
        for (int j = 0; j < count_patch_nodes(p->plan, b); j++)
            if (have_folded(p, patch_node(p->plan, a, i), patch_node(p->plan, b, j)))
                return true;
    return false;
}

/* Returns whether the patches of two nodes' geoms need the narrow phase. */
STX_INLINE bool patches_may_touch(const Pack *p, int own, int other) {
    const Plan *plan = p->plan;
    int a = plan->geoms[own].node, b = plan->geoms[other].node;
    const Flex *flex = flex_of(plan, a);
    if (flex == flex_of(plan, b) &&
        (a == b || !flex->self_collides ||
         !(flex->is_shell ? have_corners_folded(p, a, b) : have_folded(p, a, b))))
        return false;
    return plan->pairs[template_between(plan, own, other)].geom != NONE;
}

/* Returns whether two features of one body must not collide, given their distance at rest and the
 * least that they may have in this step. */
STX_INLINE bool are_adjacent(const Flex *flex, real at_rest, real least, real edge_length,
                             real radii) {
    return flex->is_shell ? K(FOLDED_DISTANCE) * at_rest <= rmax(least, radii)
                          : at_rest < mad(K(ADJACENT_DISTANCE), edge_length, radii);
}

STX_INLINE bool is_adjacent_triangle(const Pack *p, int node, const SurfaceTriangle *triangle,
                                     real least, real radii) {
    if (flex_of(p->plan, node) != flex_of(p->plan, triangle->node[0]))
        return false;
    mat3 corners =
        m3(rest_offset(p, node, triangle->node[0]), rest_offset(p, node, triangle->node[1]),
           rest_offset(p, node, triangle->node[2]));
    real edge_length = rmax(norm(sub(corners.y, corners.x)), norm(sub(corners.z, corners.x)));
    return are_adjacent(flex_of(p->plan, node), norm(rotate(corners, nearest_weights(corners))),
                        least, edge_length, radii);
}

/* A NearTriangle is a triangle that a node may touch. */
typedef struct NearTriangle {
    int triangle;
    bool is_over; /* whether the node is over its face */
    real score;   /* its distance, for the order */
    real height;  /* which is negative behind a solid's triangle, and does not count the radii */
    vec3 weights, normal;
} NearTriangle;

/* A node keeps the nearest triangle in each of this many directions. */
enum { NEAR_TRIANGLES = 4 };

/* Two triangles are in one direction if their normals agree better than this. */
#define SAME_DIRECTION_COSINE 0.9 /* cosine of about 26 degrees */

/* A SoftQuery collects the contacts of one node's patch. */
typedef struct SoftQuery {
    int geom, node, count, near_count;
    bool has_creases;
    NearTriangle near[NEAR_TRIANGLES];
} SoftQuery;

STX_INLINE SoftQuery start_soft_query(const Pack *p, int geom, int count) {
    SoftQuery query = {geom, p->plan->geoms[geom].node, count, 0, false, {{0}}};
    FOR_RANGE(triangle, p->plan->soft_nodes[query.node].triangles) {
        PlacedTriangle placed = place_triangle(p, query.node, triangle);
        for (int k = 0; k < 3 && !query.has_creases; k++) {
            if (!owns_edge(p->plan, triangle, k))
                continue;
            SurfaceEdge edge = place_edge(p, &placed, k);
            query.has_creases = is_crease(&edge);
        }
    }
    return query;
}

/* Keeps a triangle in place of one in the same direction, or else of the farthest. */
STX_INLINE void keep_triangle(SoftQuery *query, const NearTriangle *found) {
    int place = 0, farthest = 0;
    for (; place < query->near_count &&
           dot(query->near[place].normal, found->normal) < K(SAME_DIRECTION_COSINE);
         place++)
        farthest = query->near[place].score > query->near[farthest].score ? place : farthest;
    place = place < NEAR_TRIANGLES ? place : farthest;
    if (place == query->near_count || found->score < query->near[place].score)
        query->near[place] = *found;
    query->near_count += place == query->near_count;
}

STX_INLINE real relative_travel(const Pack *p, int node, int triangle) {
    vec3 velocity = node_vector(p, node, p->qvel);
    real squared = ZERO;
    for (int k = 0; k < 3; k++) {
        vec3 relative =
            sub(velocity, node_vector(p, p->plan->surface_triangles[triangle].node[k], p->qvel));
        squared = rmax(squared, dot(relative, relative));
    }
    return p->timestep * square_root(squared);
}

/* Returns whether a node may touch a triangle that is placed about it. */
STX_INLINE bool is_near_triangle(const Pack *p, int node, const PlacedTriangle *placed, real radii,
                                 real reach, NearTriangle *near) {
    real travel = relative_travel(p, node, placed->index);
    const SurfaceTriangle *triangle = &p->plan->surface_triangles[placed->index];
    vec3 weights = nearest_weights(placed->corners), away = neg(rotate(placed->corners, weights));
    real height = dot(away, placed->normal), distance = norm(away);
    bool is_behind = height < 0 && triangle->apex != NONE;
    if (distance > (is_behind ? max_depth(p, placed) : reach + travel) ||
        is_adjacent_triangle(p, node, triangle, distance - travel, radii))
        return false;
    real slop = K(RELATIVE_SLOP) * norm(sub(placed->corners.y, placed->corners.x)),
         sign = is_behind ? -ONE : ONE;
    bool is_over = square(distance) - square(height) <= square(slop);
    /* Two triangles are equally near at their shared edge. The one that faces the node wins. */
    NearTriangle found = {placed->index,
                          is_over,
                          is_behind && !is_over ? distance + slop : distance,
                          sign * (is_over ? rabs(height) : distance),
                          weights,
                          is_over ? mul(placed->normal, sign * sign_of(height))
                                  : mul(away, sign / distance)};
    *near = found;
    return true;
}

STX_INLINE bool edges_are_adjacent(const Pack *p, const Touch *touch, real length, real radii) {
    vec3 apart = zero3();
    int first = p->plan->surface_triangles[touch->side[0].triangle].node[0];
    for (int i = 0; i < 6; i++) {
        const ContactSide *side = &touch->side[i / 3];
        int node = p->plan->surface_triangles[side->triangle].node[i % 3];
        if (flex_of(p->plan, node) != flex_of(p->plan, first))
            return false;
        apart = add_scaled(apart, on_side(rest_offset(p, first, node), i / 3),
                           component(side->point, i % 3));
    }
    return are_adjacent(flex_of(p->plan, first), norm(apart), touch->separation + radii, length,
                        radii);
}

/* Collides a crease of another patch with the creases of the query's. */
STX_NOINLINE void cross_creases(const Pack *p, SoftQuery *query, const PlacedTriangle *other,
                                int other_k, real radii, real speculative_distance) {
    SurfaceEdge b = place_edge(p, other, other_k);
    if (!is_crease(&b))
        return;
    int other_geom = p->plan->soft_nodes[p->plan->surface_triangles[other->index].node[0]].geom;
    FOR_RANGE(triangle, p->plan->soft_nodes[query->node].triangles) {
        PlacedTriangle own = place_triangle(p, query->node, triangle);
        for (int k = 0; k < 3; k++) {
            vec3 from = column_of(own.corners, k);
            Crossing at;
            if (!owns_edge(p->plan, triangle, k) ||
                !find_fractions(from, sub(column_of(own.corners, next_corner(k)), from), &b,
                                at.fraction))
                continue;
            SurfaceEdge a = place_edge(p, &own, k);
            if (!is_crease(&a) || !orient_crossing(&a, &b, &at) ||
                at.separation < -rmin(max_depth(p, &own), max_depth(p, other)))
                continue;
            Touch touch = {{{query->geom, triangle, weights_on_edge(k, at.fraction[0])},
                            {other_geom, other->index, weights_on_edge(other_k, at.fraction[1])}},
                           at.normal,
                           at.separation - radii,
                           (unsigned)MAX_SURFACE_TRIANGLES + 251U * (unsigned)(3 * triangle + k) +
                               (unsigned)(3 * other->index + other_k)};
            if (!edges_are_adjacent(p, &touch, rmax(norm(a.delta), norm(b.delta)), radii))
                query->count = add_touch(p, &touch, speculative_distance, query->count);
        }
    }
}

/* A fixed node has no query of its own, so the patch whose faces it may touch has those contacts.
 */
STX_NOINLINE void meet_fixed_node(const Pack *p, SoftQuery *query, int geom, real radii,
                                  real reach) {
    int node = p->plan->geoms[geom].node;
    FOR_RANGE(triangle, p->plan->soft_nodes[query->node].triangles) {
        PlacedTriangle placed = place_triangle(p, node, triangle);
        NearTriangle near;
        if (!is_near_triangle(p, node, &placed, radii, reach, &near) || !near.is_over)
            continue;
        Touch touch = {{{query->geom, triangle, near.weights}, {geom, NONE, zero3()}},
                       neg(near.normal),
                       near.height - radii,
                       (unsigned)triangle};
        query->count =
            add_touch(p, &touch, soft_speculative_distance(p, query->node, node), query->count);
    }
}

/* Collides the query's patch with that of another geom. Of two patches that can move, the later one
 * has the contacts of their edges. */
STX_NOINLINE void collide_patches(const Pack *p, SoftQuery *query, int other) {
    int node = p->plan->geoms[other].node;
    real radii = PARAM(p, SizeParams, query->geom, radius) + PARAM(p, SizeParams, other, radius);
    real speculative_distance = soft_speculative_distance(p, query->node, node);
    real reach = radii + speculative_distance +
                 PARAM(p, PairParams, template_between(p->plan, query->geom, other), margin);
    bool has_edges =
        query->has_creases && (other < query->geom || p->plan->geoms[other].link == NONE);
    if (p->plan->geoms[other].link == NONE)
        meet_fixed_node(p, query, other, radii, reach);
    FOR_RANGE(triangle, p->plan->soft_nodes[node].triangles) {
        PlacedTriangle placed = place_triangle(p, query->node, triangle);
        NearTriangle near;
        if (is_near_triangle(p, query->node, &placed, radii, reach, &near))
            keep_triangle(query, &near);
        for (int k = 0; has_edges && k < 3; k++)
            if (owns_edge(p->plan, triangle, k))
                cross_creases(p, query, &placed, k, radii, speculative_distance);
    }
}

/* A triangle gives no contact if a nearer one already keeps the node from it. That is so if the
 * node is beside it on the nearer one's side, or is behind it and thus across a thin solid. */
STX_INLINE bool is_hidden(const SoftQuery *query, int index) {
    const NearTriangle *own = &query->near[index];
    for (int k = 0; k < query->near_count; k++) {
        const NearTriangle *other = &query->near[k];
        bool is_nearer = other->score < own->score || (other->score == own->score && k < index);
        if (is_nearer &&
            (own->height < 0 ||
             (!own->is_over && (other->height < 0 || dot(other->normal, own->normal) > 0))))
            return true;
    }
    return false;
}

/* Adds the node's contacts with triangles, and returns its geom's number of contacts. */
STX_INLINE int finish_soft_query(const Pack *p, SoftQuery *query) {
    for (int k = 0; k < query->near_count; k++) {
        const NearTriangle *near = &query->near[k];
        if (is_hidden(query, k))
            continue;
        int node = p->plan->surface_triangles[near->triangle].node[largest_axis(near->weights)];
        int other = p->plan->soft_nodes[node].geom;
        Touch touch = {{{query->geom, NONE, zero3()}, {other, near->triangle, near->weights}},
                       near->normal,
                       near->height - PARAM(p, SizeParams, query->geom, radius) -
                           PARAM(p, SizeParams, other, radius),
                       (unsigned)near->triangle};
        query->count =
            add_touch(p, &touch, soft_speculative_distance(p, query->node, node), query->count);
    }
    return query->count;
}
