/* Bounds and collides the proxies of a large world, whose pairs are too many to list. A proxy is an
 * entry in the broad phase: a geom, which for a soft node stands for its whole patch.
 * The few global geoms bypass the broad phase, and are tested against every moving geom.
 *
 * The smaller of two proxies owns their pair, so that no owner has many. A node owns its pairs with
 * rigid geoms, and two nodes each own theirs. An owner's contacts come in this order: explicit
 * pairs, global geoms, other proxies by index, and soft bodies. */
#pragma once

#include "kernels/collision/filters.h"
#include "kernels/collision/link_pairs.h"
#include "kernels/collision/patch_collider.h"
#include "kernels/collision/patch_pairs.h"
#include "kernels/data/large_arrays.h"

STX_INLINE bool is_node(const Plan *plan, int geom) {
    return plan->geoms[geom].node != NONE;
}

STX_INLINE real proxy_radius(const Pack *p, int geom) {
    return PARAM(p, SizeParams, geom, radius);
}

STX_INLINE vec3 proxy_velocity(const Pack *p, int geom) {
    int link = p->plan->geoms[geom].link;
    return link == NONE ? zero3() : velocity_at(p->link_velocity[link], geom_center(p, geom));
}

/* Returns a geom's contribution to a pair's speculative distance. It scales with the radius,
 * because the full distance would give a small resting particle dozens of contacts. A moving geom
 * gets more, since it may be stopped within the step and then be hit from behind. */
STX_INLINE scalar proxy_speculative_distance(const Pack *p, int geom) {
    if (is_node(p->plan, geom))
        return K(SPECULATIVE_DISTANCE);
    real travel = p->timestep * norm(proxy_velocity(p, geom));
    return rmin(K(SPECULATIVE_DISTANCE),
                mad(K(SPECULATIVE_RADIUS_FRACTION), proxy_radius(p, geom), travel));
}

/* Returns the sphere within which a geom can find a contact, if its centre does not move. It is
 * padded for the rounding of world coordinates. */
STX_INLINE BoundingSphere static_bound(const Pack *p, int index) {
    const Geom *geom = &p->plan->geoms[index];
    vec3 center = geom_center(p, index);
    real angle = ZERO;
    if (geom->link != NONE) {
        center = add(p->origin[p->plan->links[geom->link].tree], center);
        angle =
            geom->type == GEOM_SPHERE ? ZERO : norm(p->link_velocity[geom->link].w) * p->timestep;
    }
    /* A pair with a node has the whole speculative distance, of which each side brings half. */
    real speculative = is_node(p->plan, index) ? ZERO : proxy_speculative_distance(p, index);
    if (p->plan->count.flexes)
        speculative = rmax(speculative, K(SPECULATIVE_DISTANCE / 2));
    real padding = PARAM(p, GeomParams, index, margin) + speculative +
                   strike_margin(p, geom->link) + K(4 * EPSILON) * max_abs3(center);
    BoundingSphere sphere = {center, mad(proxy_radius(p, index), ONE + angle, padding)};
    return sphere;
}

STX_INLINE bool spheres_overlap(BoundingSphere a, BoundingSphere b, real extra) {
    vec3 apart = sub(a.center, b.center);
    return dot(apart, apart) < square(a.radius + b.radius + extra);
}

STX_INLINE bool can_move(const Plan *plan, int geom) {
    return moving_link(plan, plan->geoms[geom].link) != NONE;
}

STX_INLINE bool may_collide(const Plan *plan, int own, int other) {
    return plan->pairs[template_between(plan, own, other)].geom != NONE && can_move(plan, own) &&
           !is_filtered(plan, own, other);
}

STX_INLINE bool owns_pair(const Pack *p, int own, int other) {
    if (!can_move(p->plan, own) || !can_move(p->plan, other))
        return can_move(p->plan, own);
    if (is_node(p->plan, own) || is_node(p->plan, other))
        return is_node(p->plan, own);
    real own_radius = proxy_radius(p, own), other_radius = proxy_radius(p, other);
    return own_radius < other_radius || (own_radius == other_radius && own > other);
}

STX_INLINE bool is_soft_pair(const Plan *plan, int own, int other) {
    return is_node(plan, own) && is_node(plan, other);
}

/* Returns whether two proxies whose swept bounds overlap need the narrow phase. */
STX_INLINE bool are_neighbours(const Pack *p, int own, int other) {
    if (is_soft_pair(p->plan, own, other))
        return can_move(p->plan, own) && patches_may_touch(p, own, other);
    if (is_node(p->plan, own) || is_node(p->plan, other))
        return may_collide(p->plan, own, other);
    real travel = p->timestep * norm(sub(proxy_velocity(p, own), proxy_velocity(p, other)));
    return spheres_overlap(static_bound(p, own), static_bound(p, other), travel) &&
           may_collide(p->plan, own, other);
}

/* Collides a pair. Takes the owner's number of contacts so far, and returns the new number. */
STX_NOINLINE int collide_owned(const Pack *p, const Pair *pair, int pair_template, int count) {
    const Geom *geoms = p->plan->geoms;
    PairGroup group = {
        {geoms[pair->geom].link, geoms[pair->other.geom].link}, pair->kind, false, {0, 0}, {0, 0}};
    LinkPairContext link_pair = make_link_pair(p, &group, all_lanes(), false);
    scalar own = proxy_speculative_distance(p, pair->geom);
    real strikes = strike_margin(p, group.link[0]) + strike_margin(p, group.link[1]);
    link_pair.speculative_distance =
        rmin(link_pair.speculative_distance,
             strikes + own +
                 (group.link[1] == NONE ? own : proxy_speculative_distance(p, pair->other.geom)));
    ConstraintSink sink = make_sink(&group, count);
    PairEntry entry = {pair, pair_template, pair->geom};
    if (any_lane(link_pair.near))
        collide_pair(p, entry, &link_pair, &sink);
    return count + sink.slots;
}

STX_INLINE int collide_by_template(const Pack *p, int own, GeomOrBvh other, int count) {
    int pair_template = template_between(p->plan, own, other.geom);
    Pair pair = p->plan->pairs[pair_template];
    pair.geom = own;
    pair.other = other;
    for (int k = 0; k < 2; k++)
        pair.surface[k] = pair.surface[k] ? other.geom : own;
    return collide_owned(p, &pair, pair_template, count);
}

/* Collides a pair of which at most one is a node. */
STX_INLINE int collide_neighbour(const Pack *p, int own, GeomOrBvh other, int count) {
    count = collide_by_template(p, own, other, count);
    GeomOrBvh rigid = {own, {0, 0}};
    if (is_node(p->plan, own))
        return collide_patch(p, p->plan->geoms[own].node, other, count);
    return is_node(p->plan, other.geom)
               ? collide_patch(p, p->plan->geoms[other.geom].node, rigid, count)
               : count;
}

STX_INLINE int first_explicit_pair(const Plan *plan, int own) {
    int low = plan->count.collision_classes * plan->count.collision_classes;
    for (int high = plan->count.pairs; low < high;) {
        int middle = (low + high) >> 1;
        low = plan->pairs[middle].geom < own ? middle + 1 : low;
        high = plan->pairs[middle].geom < own ? high : middle;
    }
    return low;
}

/* Returns whether a sphere is well clear of a static plane, as most proxies are. */
STX_INLINE bool is_clear_of(const Pack *p, BoundingSphere sphere, int global_geom) {
    const Geom *geom = &p->plan->geoms[global_geom];
    if (geom->type != GEOM_PLANE || geom->link != NONE)
        return false;
    vec3 apart = sub(sphere.center, PARAM_VEC3(p, GeomPose, global_geom, pose.position));
    return dot(apart, PARAM_VEC3(p, GeomPose, global_geom, pose.rotation.z)) >
           2 * (sphere.radius + PARAM(p, GeomParams, global_geom, margin));
}

STX_NOINLINE BoundingSphere swept_patch_bound(const Pack *p, int geom) {
    int node = p->plan->geoms[geom].node;
    PatchBound patch = bound_patch(p, node);
    BoundingSphere sphere = static_bound(p, geom);
    sphere.center = add(sphere.center, patch.center);
    sphere.radius += patch.radius + patch.travel;
    return sphere;
}

STX_INLINE BoundingSphere swept_geom_bound(const Pack *p, int geom) {
    BoundingSphere sphere = static_bound(p, geom);
    sphere.radius = mad(p->timestep, norm(proxy_velocity(p, geom)), sphere.radius);
    return sphere;
}

/* Returns a sphere that holds a proxy throughout the step. */
STX_INLINE BoundingSphere swept_bound(const Pack *p, int geom) {
    return is_node(p->plan, geom) ? swept_patch_bound(p, geom) : swept_geom_bound(p, geom);
}

/* Collides the pairs that need no broad phase, and returns their number of contacts. */
STX_INLINE int collide_explicit_and_global(const Pack *p, int own) {
    const Plan *plan = p->plan;
    int count = 0;
    for (int index = first_explicit_pair(plan, own);
         index < plan->count.pairs && plan->pairs[index].geom == own; index++)
        count = collide_owned(p, &plan->pairs[index], index, count);
    if (!can_move(plan, own))
        return count;
    BoundingSphere sphere = swept_geom_bound(p, own);
    for (const GeomOrBvh *global = plan->global_geoms;
         global < plan->global_geoms + plan->count.global_geoms; global++)
        if (!is_clear_of(p, sphere, global->geom) && may_collide(plan, own, global->geom))
            count = collide_neighbour(p, own, *global, count);
    return count;
}
