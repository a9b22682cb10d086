/* Contacts between soft bodies, and of one with itself: each node against the nearest triangle.
 *
 * Such a contact has no second link. Its other geom is that of the triangle's nearest node, its
 * feature is the triangle, and its second point holds the weights of the three nodes. */
#pragma once

#include "kernels/collision/filters.h"
#include "kernels/collision/hollow/surface.h"
#include "kernels/constraints/contacts.h"
#include "kernels/materials/elasticity.h"

FN bool is_on_skin(const Pack *p, const Contact *c) {
    return c->pair[0] >= 0 && c->link[1] == NONE && p->plan->geoms[c->other[0]].flex != NONE &&
           p->plan->links[c->link[0]].node != NONE;
}

FN const SoftFace *skin_of(const Pack *p, const Contact *c) {
    return &p->plan->skins[c->feature[0]];
}

FN vec3 skin_part(const Pack *p, const SoftFace *skin, vec3 weights, const real *values) {
    return rotate(m3(node_part(p, skin->node[0], values), node_part(p, skin->node[1], values),
                     node_part(p, skin->node[2], values)),
                  weights);
}

/* The weights of the triangle's point that is nearest to the origin. */
FN vec3 nearest_weights(mat3 corners) {
    vec3 normal = cross(sub(corners.y, corners.x), sub(corners.z, corners.x));
    vec3 areas = unrotate(
        m3(cross(corners.y, corners.z), cross(corners.z, corners.x), cross(corners.x, corners.y)),
        normal);
    if (rmin(rmin(areas.x, areas.y), areas.z) > 0)
        return mul(areas, ONE / (areas.x + areas.y + areas.z));
    vec3 best = zero3();
    real least = UNBOUNDED;
    UNROLLED
    for (int k = 0; k < 3; k++) {
        vec3 start = column_of(corners, k), run = sub(column_of(corners, next_corner(k)), start);
        real share = nearest_share(neg(start), run);
        vec3 point = add_scaled(start, run, share);
        if (dot(point, point) < least) {
            least = dot(point, point);
            best = add_scaled(mul(unit3(k), ONE - share), unit3(next_corner(k)), share);
        }
    }
    return best;
}

/* The best triangle for a node so far. */
typedef struct SkinFind {
    int skin;
    real score;
    vec3 weights;
    Touch touch; /* its gap is between the node and the triangle themselves */
} SkinFind;

FN SkinFind no_skin(void) {
    SkinFind none = {NONE, UNBOUNDED, zero3(), {zero3(), zero3(), ZERO}};
    return none;
}

/* Those that lie near a node at rest are its own surroundings. */
FN bool is_beside(const Pack *p, int node, const SoftFace *skin, real reach) {
    vec3 at = PARAM_VEC3(p, RestParams, node, position);
    mat3 corners = m3(sub(PARAM_VEC3(p, RestParams, skin->node[0], position), at),
                      sub(PARAM_VEC3(p, RestParams, skin->node[1], position), at),
                      sub(PARAM_VEC3(p, RestParams, skin->node[2], position), at));
    real side = rmax(norm(sub(corners.y, corners.x)), norm(sub(corners.z, corners.x)));
    return norm(rotate(corners, nearest_weights(corners))) < mad(K(1.1), side, reach);
}

OUTLINED void try_skin(const Pack *p, int geom, int index, SkinFind *best) {
    const SoftFace *skin = &p->plan->skins[index];
    int node = p->plan->links[p->plan->geoms[geom].link].node;
    mat3 corners =
        m3(offset_between(p, node, skin->node[0]), offset_between(p, node, skin->node[1]),
           offset_between(p, node, skin->node[2]));
    vec3 area = cross(sub(corners.y, corners.x), sub(corners.z, corners.x)),
         face = normalized(area);
    vec3 weights = nearest_weights(corners), away = neg(rotate(corners, weights));
    real height = dot(away, face), distance = norm(away), rounding = K(1e-3) * root(norm(area));
    bool is_over = square(distance) - square(height) <= square(rounding);
    /* Two triangles are as near at their edge, and the one that the node is in front of counts. */
    real score = height < 0 && !is_over ? distance + rounding : distance;
    /* Far behind a triangle is the body's other side, or for the same body just its inside. */
    if (height < 0 && distance > K(DEEPEST_IN_SKIN) * root(norm(area)))
        return;
    if (score >= best->score || (skin->owner == p->plan->geoms[geom].flex &&
                                 is_beside(p, node, skin, 2 * PARAM(p, SizeParams, geom, radius))))
        return;
    SkinFind found = {index,
                      score,
                      weights,
                      {zero3(), is_over ? face : mul(away, sign_of(height) / distance),
                       is_over ? height : distance * sign_of(height)}};
    *best = found;
}

/* Returns the number of contacts. */
OUTLINED int touch_skin(const Pack *p, int geom, const SkinFind *find, int order) {
    const Plan *plan = p->plan;
    const SoftFace *skin = &plan->skins[find->skin];
    int other = plan->soft_nodes[skin->node[largest_axis(find->weights)]].geom;
    int rule = rule_between(plan, geom, other);
    const Pair *pair = &plan->pairs[rule];
    PairGroup group = {{plan->geoms[geom].link, NONE}, pair->kind, false, {0, 0}};
    ContactSink sink = open_sink(&group, order);
    real friction = rmax(PARAM(p, FrictionParams, pair->surface[0] ? other : geom, friction.x),
                         PARAM(p, FrictionParams, pair->surface[1] ? other : geom, friction.x));
    Meeting meeting = {zero3(), v3(friction, ZERO, ZERO), zero3(),
                       {other}, K(CONTACT_SKIN),          {pair, rule, geom}};
    Touch touch = find->touch;
    touch.gap -= PARAM(p, SizeParams, geom, radius) + PARAM(p, SizeParams, other, radius);
    vec3 velocity = sub(p->velocity[group.link[0]].v, skin_part(p, skin, find->weights, p->qvel));
    add_moving_contact(p, &sink, &meeting, &touch, find->weights, velocity, (scalar)find->skin,
                       true);
    return sink.slots;
}
