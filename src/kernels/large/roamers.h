/* The narrow phase of a large world, whose pairs are too many to list. Roamers are what the broad
 * phase sorts out: geoms, and the triangles of soft bodies, which are numbered after all geoms.
 * Fixtures are those few geoms that each roamer is tested against. Of two roamers that meet, the
 * smaller owns the pair, so that no owner has many. Its contacts come in this order: named pairs,
 * fixtures, and other roamers by number. */
#pragma once

#include "kernels/collision/collide.h"
#include "kernels/collision/filters.h"
#include "kernels/large/arrays.h"
#include "kernels/soft/skins.h"

/* NULL for a geom. */
FN const SoftFace *roaming_skin(const Plan *plan, int roamer) {
    return roamer < plan->count.geoms ? NULL : &plan->skins[roamer - plan->count.geoms];
}

FN real roamer_radius(const Pack *p, int geom) {
    return PARAM(p, SizeParams, geom, radius);
}

FN vec3 roamer_velocity(const Pack *p, int geom) {
    int link = p->plan->geoms[geom].link;
    return link == NONE ? zero3() : velocity_at(p->velocity[link], geom_center(p, geom));
}

/* Its part of a pair's skin. Grains at rest would have dozens of neighbours within the usual one.
 * One that moves needs more: it may be stopped within the step, and what follows runs into it. */
FN scalar roamer_skin(const Pack *p, int geom) {
    if (p->plan->geoms[geom].flex != NONE)
        return K(CONTACT_SKIN);
    real travel = p->timestep * norm(roamer_velocity(p, geom));
    return rmin(K(CONTACT_SKIN), mad(K(SKIN_SHARE), roamer_radius(p, geom), travel));
}

/* How far from its centre a geom can find a contact, if that centre stands still. It is padded for
 * the rounding of the world's frame. */
FN Ball standing_ball(const Pack *p, int index) {
    const Geom *geom = &p->plan->geoms[index];
    vec3 center = geom_center(p, index);
    real turn = ZERO;
    if (geom->link != NONE) {
        center = add(p->origin[p->plan->links[geom->link].tree], center);
        turn = geom->type == GEOM_SPHERE ? ZERO : norm(p->velocity[geom->link].w) * p->timestep;
    }
    real padding = PARAM(p, GeomParams, index, margin) + roamer_skin(p, index) +
                   K(4 * EPSILON) * largest_part(center);
    Ball ball = {center, mad(roamer_radius(p, index), ONE + turn, padding)};
    return ball;
}

FN bool balls_meet(Ball a, Ball b, real extra) {
    vec3 apart = sub(a.center, b.center);
    return dot(apart, apart) < square(a.radius + b.radius + extra);
}

FN bool can_move(const Plan *plan, int geom) {
    return moving_link(plan, plan->geoms[geom].link) != NONE;
}

FN bool has_rule(const Plan *plan, int own, int other) {
    return plan->pairs[rule_between(plan, own, other)].geom != NONE && can_move(plan, own) &&
           !is_spared(plan, own, other);
}

FN bool owns_pair(const Pack *p, int own, int other) {
    if (roaming_skin(p->plan, own) || roaming_skin(p->plan, other))
        return !roaming_skin(p->plan, own);
    if (!can_move(p->plan, own) || !can_move(p->plan, other))
        return can_move(p->plan, own);
    real own_radius = roamer_radius(p, own), other_radius = roamer_radius(p, other);
    return own_radius < other_radius || (own_radius == other_radius && own > other);
}

FN bool may_touch_skin(const Plan *plan, int own, const SoftFace *skin) {
    if (roaming_skin(plan, own) || plan->geoms[own].flex == NONE || plan->geoms[own].link == NONE)
        return false;
    const Geom *geom = &plan->geoms[own];
    int node = plan->links[geom->link].node, other = plan->soft_nodes[skin->node[0]].geom;
    if (geom->flex == skin->owner &&
        (!plan->flexes[skin->owner].touches_itself || node == skin->node[0] ||
         node == skin->node[1] || node == skin->node[2]))
        return false;
    return plan->pairs[rule_between(plan, own, other)].geom != NONE;
}

/* For a triangle, the balls have met already. */
FN bool are_neighbours(const Pack *p, int own, int other) {
    if (roaming_skin(p->plan, other))
        return may_touch_skin(p->plan, own, roaming_skin(p->plan, other));
    real travel = p->timestep * norm(sub(roamer_velocity(p, own), roamer_velocity(p, other)));
    return balls_meet(standing_ball(p, own), standing_ball(p, other), travel) &&
           has_rule(p->plan, own, other);
}

/* `count` is that of the owner's contacts so far, and the result the new one. */
OUTLINED int collide_owned(const Pack *p, const Pair *pair, int rule, int count) {
    const Geom *geoms = p->plan->geoms;
    PairGroup group = {
        {geoms[pair->geom].link, geoms[pair->other.geom].link}, pair->kind, false, {0, 0}};
    Encounter e = meet_links(p, &group, all_lanes());
    scalar own = roamer_skin(p, pair->geom);
    e.skin = rmin(e.skin, own + (group.link[1] == NONE ? own : roamer_skin(p, pair->other.geom)));
    ContactSink sink = open_sink(&group, count);
    PairEntry entry = {pair, rule, pair->geom};
    if (any_lane(e.near))
        collide_pair(p, entry, &e, &sink);
    return count + sink.slots;
}

FN int collide_by_rule(const Pack *p, int own, Target other, int count) {
    int rule = rule_between(p->plan, own, other.geom);
    Pair pair = p->plan->pairs[rule];
    pair.geom = own;
    pair.other = other;
    for (int k = 0; k < 2; k++)
        pair.surface[k] = pair.surface[k] ? other.geom : own;
    return collide_owned(p, &pair, rule, count);
}

/* One owner's contacts so far. Of the triangles, it keeps only the best for now. */
typedef struct Tally {
    int own, count;
    SkinFind skin;
} Tally;

FN void collide_neighbour(const Pack *p, Tally *tally, int other) {
    Target target = {other, {0, 0}};
    if (roaming_skin(p->plan, other))
        try_skin(p, tally->own, other - p->plan->count.geoms, &tally->skin);
    else
        tally->count = collide_by_rule(p, tally->own, target, tally->count);
}

/* Returns the owner's number of contacts. */
FN int close_tally(const Pack *p, const Tally *tally) {
    return tally->count +
           (tally->skin.skin == NONE ? 0 : touch_skin(p, tally->own, &tally->skin, tally->count));
}

FN int first_named_pair(const Plan *plan, int own) {
    int low = plan->count.sorts * plan->count.sorts;
    for (int high = plan->count.pairs; low < high;) {
        int middle = (low + high) >> 1;
        low = plan->pairs[middle].geom < own ? middle + 1 : low;
        high = plan->pairs[middle].geom < own ? high : middle;
    }
    return low;
}

/* Most roamers are far from most planes. */
FN bool is_clear_of(const Pack *p, Ball ball, int fixture) {
    const Geom *geom = &p->plan->geoms[fixture];
    if (geom->type != GEOM_PLANE || geom->link != NONE)
        return false;
    vec3 apart = sub(ball.center, PARAM_VEC3(p, GeomParams, fixture, pose.position));
    return dot(apart, PARAM_VEC3(p, GeomParams, fixture, pose.rotation.z)) >
           2 * (ball.radius + PARAM(p, GeomParams, fixture, margin));
}

OUTLINED Ball skin_ball(const Pack *p, const SoftFace *skin) {
    const int *node = skin->node;
    int geom = p->plan->soft_nodes[node[0]].geom;
    vec3 second = offset_between(p, node[0], node[1]), third = offset_between(p, node[0], node[2]);
    vec3 middle = mul(add(second, third), K(1.0 / 3));
    real speed = ZERO,
         radius = rmax(norm(middle), rmax(norm(sub(second, middle)), norm(sub(third, middle))));
    for (int k = 0; k < 3; k++)
        speed = rmax(speed, norm(node_part(p, node[k], p->qvel)));
    Ball ball = standing_ball(p, geom);
    ball.center = add(ball.center, middle);
    ball.radius += mad(p->timestep, speed, radius) - K(CONTACT_SKIN);
    return ball;
}

/* It holds the roamer throughout the step. */
FN Ball swept_ball(const Pack *p, int geom) {
    if (roaming_skin(p->plan, geom))
        return skin_ball(p, roaming_skin(p->plan, geom));
    Ball ball = standing_ball(p, geom);
    ball.radius = mad(p->timestep, norm(roamer_velocity(p, geom)), ball.radius);
    return ball;
}

/* The pairs that need no broad phase. Returns their number of contacts. */
FN int collide_named_and_fixed(const Pack *p, int own) {
    const Plan *plan = p->plan;
    int count = 0;
    for (int index = first_named_pair(plan, own);
         index < plan->count.pairs && plan->pairs[index].geom == own; index++)
        count = collide_owned(p, &plan->pairs[index], index, count);
    if (!can_move(plan, own))
        return count;
    Ball ball = swept_ball(p, own);
    for (const Target *t = plan->fixtures; t < plan->fixtures + plan->count.fixtures; t++)
        if (!is_clear_of(p, ball, t->geom) && has_rule(plan, own, t->geom))
            count = collide_by_rule(p, own, *t, count);
    return count;
}

FN Tally open_tally(const Pack *p, int own) {
    Tally tally = {own, collide_named_and_fixed(p, own), no_skin()};
    return tally;
}
