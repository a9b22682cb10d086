/* Finds the contacts of a step: bounding spheres of links, then of geoms, then the colliders.
 * Everything is measured from the origin of the first link's tree. */
#pragma once

#include "kernels/collision/box_box.h"
#include "kernels/collision/by_lane.h"
#include "kernels/collision/clusters.h"
#include "kernels/collision/plane.h"
#include "kernels/collision/round.h"
#include "kernels/collision/round_box.h"
#include "kernels/collision/sweep.h"
#include "kernels/constraints/contacts.h"

/* Only as many axes as its shape needs. */
FN void place_geom(const Pack *p, int index, const Pose *link) {
    const Geom *geom = &p->plan->geoms[index];
    Pose local = PARAM_POSE(p, GeomParams, index, pose);
    vec3 *pose = p->geom_pose + geom->pose;
    pose[0] = add_product(link->position, link->rotation, local.position);
    if (geom->type != GEOM_SPHERE)
        pose[1] = rotate(link->rotation, local.rotation.z);
    if (geom->type != GEOM_SPHERE && geom->type != GEOM_CAPSULE)
        pose[2] = rotate(link->rotation, local.rotation.x);
}

STAGE void place_geoms(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        const Pose *pose = &p->frame[link].pose;
        vec6 velocity = p->velocity[link];
        vec3 center =
            add_product(pose->position, pose->rotation, PARAM_VEC3(p, BoundParams, link, center));
        real radius = PARAM(p, BoundParams, link, radius);
        real sweep =
            p->timestep * mad(norm(velocity.w), radius, norm(velocity_at(velocity, center)));
        LinkBound bound = {center, sweep, radius + sweep};
        p->bound[link] = bound;
        for (int geom = p->plan->links[link].first_geom; geom != NONE;
             geom = p->plan->geoms[geom].next)
            place_geom(p, geom, pose);
    }
    if (TEAM_LEADER)
        *p->contact_count = 0;
}

/* Two links near enough to look at. */
typedef struct Encounter {
    vec3 shift; /* the second's origin */
    real reach;
    mask near;
    scalar skin;
} Encounter;

FN vec3 geom_center(const Pack *p, int index) {
    const Geom *geom = &p->plan->geoms[index];
    if (geom->link == NONE)
        return PARAM_VEC3(p, GeomParams, index, pose.position);
    return p->geom_pose[geom->pose];
}

/* Its z axis. */
FN vec3 geom_axis(const Pack *p, int index) {
    const Geom *geom = &p->plan->geoms[index];
    if (geom->link == NONE)
        return PARAM_VEC3(p, GeomParams, index, pose.rotation.z);
    return p->geom_pose[geom->pose + 1];
}

FN Shape load_shape(const Pack *p, int index, vec3 center) {
    const Geom *geom = &p->plan->geoms[index];
    Shape shape = {center, identity3(), PARAM_VEC3(p, SizeParams, index, size)};
    if (geom->link == NONE) {
        shape.axes = PARAM_POSE(p, GeomParams, index, pose).rotation;
    } else if (geom->type != GEOM_SPHERE) {
        shape.axes.z = p->geom_pose[geom->pose + 1];
        if (geom->type != GEOM_CAPSULE) {
            shape.axes.x = p->geom_pose[geom->pose + 2];
            shape.axes.y = cross(shape.axes.z, shape.axes.x);
        }
    }
    return shape;
}

/* A plane or a height field is always the other. */
FN mask bounds_meet(const Pack *p, const Pair *pair, vec3 apart, real reach) {
    int other = pair->other.geom;
    const Geom *geom = &p->plan->geoms[other];
    reach += PARAM(p, SizeParams, pair->geom, radius);
    if (geom->type > GEOM_HFIELD)
        return less(dot(apart, apart), square(reach + PARAM(p, SizeParams, other, radius)));
    return less(dot(apart, geom_axis(p, other)),
                geom->type == GEOM_PLANE ? reach : reach + PARAM(p, SizeParams, other, size.z));
}

FN bool is_round_pair(const Pair *pair) {
    return pair->collider >= COLLIDER_sphere_sphere && pair->collider <= COLLIDER_capsule_capsule;
}

/* Of a geom on a link. A sphere is a capsule without an axis. */
FN Shape load_round(const Pack *p, int index) {
    const Geom *geom = &p->plan->geoms[index];
    const vec3 *pose = p->geom_pose + geom->pose;
    Shape shape = {pose[0], m3(zero3(), zero3(), geom->type == GEOM_CAPSULE ? pose[1] : zero3()),
                   PARAM_VEC3(p, SizeParams, index, size)};
    return shape;
}

/* Whether the nearest points of two spheres or capsules on links are due within the skin. Most of a
 * robot's pairs are of this kind, and near but not due: this spares them the manifold. */
FN mask rounds_are_due(const Pack *p, PairEntry entry, const Encounter *e, const PairGroup *group) {
    Shape a = load_round(p, entry.pair->geom), b = load_round(p, entry.pair->other.geom);
    b.center = add(b.center, e->shift);
    real radii = a.size.x + b.size.x + PARAM(p, PairParams, entry.params, margin);
    mask near = e->near & axes_may_be_within(&a, &b, radii + e->reach);
    if (!any_lane(near))
        return near;
    AxisPair at = nearest_on_axes(&a, a.size.y, &b, b.size.y);
    vec3 points[2] = {along_axis(&a, at.a), along_axis(&b, at.b)};
    vec3 apart = sub(points[0], points[1]);
    near &= less(dot(apart, apart), square(radii + e->reach));
    if (!any_lane(near))
        return near;
    points[1] = sub(points[1], e->shift);
    real distance = norm(apart), parting = dot(apart, relative_velocity(p, group->link, points));
    real room = mad(distance, distance - radii - e->skin, p->timestep * rmin(parting, ZERO));
    return near & (at_most(room, ZERO) | are_aligned(&a, &b));
}

FN void collide_generally(const Pack *p, const Pair *pair, const int32_t *others, const Shape *own,
                          const Shape *other, Manifold *m) {
    const Geom *geoms = p->plan->geoms;
    mask near =
        boxes_meet(own, geoms[pair->geom].type, other, geoms[pair->other.geom].type, m->reach);
    FOR_LANES(lane, lanes_of(m->wanted & near)) {
        collide_lane(p->plan, own, pair->geom, other, others[lane], lane, m);
    }
}

FN vec3 pair_friction(const Pack *p, const Pair *pair, const int32_t *others, LaneSet lanes) {
    vec3 own = PARAM_VEC3(p, FrictionParams, pair->surface[0], friction);
    vec3 other = PARAM_VEC3(p, FrictionParams, pair->surface[1], friction);
    bool clustered = pair->other.nodes.end > pair->other.nodes.first;
    FOR_LANES(lane, clustered && pair->surface[1] == pair->other.geom ? lanes : 0) {
        load_lane(&other, WORDS(vec3), ENTRY_WORDS(p, FrictionParams, others[lane]), lane);
    }
    if (pair->surface[0] == pair->surface[1])
        return other;
    return v3(rmax(own.x, other.x), rmax(own.y, other.y), rmax(own.z, other.z));
}

FN void run_collider(const Pack *p, const Meeting *meeting, const Shape *a, const Shape *b,
                     Manifold *m) {
    const Pair *pair = meeting->entry.pair;
    m->count = 0;
    switch (pair->collider) {
#define X(function, first_type, second_type, contacts)                                             \
    case COLLIDER_##function:                                                                      \
        function(a, b, m);                                                                         \
        break;
        COLLIDERS(X)
#undef X
    case COLLIDER_GENERAL:
        collide_generally(p, pair, meeting->other, a, b, m);
        break;
    case COLLIDER_HOLLOW:
        break;
    }
}

/* How far the collider's first shape goes against its second in a step. It is measured at the
 * smaller one's centre, which a rolling ball's spin leaves out. */
FN vec3 pair_travel(const Pack *p, const Meeting *meeting, const Shape *a, const Shape *b,
                    const PairGroup *group) {
    const Pair *pair = meeting->entry.pair;
    const int *link = group->link;
    vec3 center = pair->swapped ? b->center : a->center;
    if (link[1] != NONE)
        center = sel3(less(PARAM(p, SizeParams, pair->other.geom, radius),
                           PARAM(p, SizeParams, pair->geom, radius)),
                      pair->swapped ? a->center : b->center, center);
    vec3 points[2] = {center, sub(center, meeting->shift)};
    return mul(relative_velocity(p, link, points),
               splat(pair->swapped ? -p->timestep : p->timestep));
}

/* The shapes are in the collider's order. The first moves along its path, and is then put back. */
FN void collide_shapes(const Pack *p, Meeting *meeting, Shape *a, const Shape *b, real reach,
                       mask wanted, ContactSink *sink) {
    const Pair *pair = meeting->entry.pair;
    bool has_edges = p->plan->geoms[pair->other.geom].type > GEOM_HFIELD;
    Outline outline = pair->collider == COLLIDER_box_box   ? OUTLINE_BOXES
                      : pair->collider == COLLIDER_GENERAL ? OUTLINE_SHARP
                                                           : OUTLINE_ROUND;
    real margin = PARAM(p, PairParams, meeting->entry.params, margin);
    vec3 start = a->center;
    Sweep sweep = {zero3(), ZERO, ZERO, no_lanes()};
    Manifold m;
    m.reach = reach;
    m.wanted = wanted;
    for (int look = 0;; look++) {
        run_collider(p, meeting, a, b, &m);
        if (look == 0 && !m.count && outline != OUTLINE_BOXES)
            return;
        if (look == 0 && has_edges)
            sweep.travel = pair_travel(p, meeting, a, b, sink->group);
        if (!has_edges || !any_lane(continue_sweep(&sweep, &m, margin, look, outline)))
            break;
        a->center = add_scaled(start, sweep.travel, sweep.share);
    }
    a->center = start;
    if (any_lane(less(ZERO, sweep.share)))
        rewind_touches(&sweep, &m, margin, !pair->swapped);
    if (m.count && sink->group->kind != CONTACT_SMOOTH) {
        meeting->friction = pair_friction(p, pair, meeting->other, lanes_of(wanted));
        meeting->grain = pair->collider == COLLIDER_capsule_plane ? a->axes.z : zero3();
    }
    ROLLED
    for (int k = 0; k < m.count; k++)
        add_contact(p, sink, meeting, &m.touch[k], m.feature[k], m.found[k]);
}

/* Their touches are too many for a manifold, and go straight to the sink. */
OUTLINED ContactSink collide_hollow(Pack pack, Meeting meeting, Shape own, Shape other, real reach,
                                    mask wanted, ContactSink sink) {
    const Pack *p = &pack;
    const Pair *pair = meeting.entry.pair;
    const Geom *geoms = p->plan->geoms;
    wanted &= boxes_meet(&own, geoms[pair->geom].type, &other, geoms[pair->other.geom].type, reach);
    struct {
        Shape own, other;
        vec3 travel;
    } given = {own, other, pair_travel(p, &meeting, &own, &other, sink.group)};
    meeting.friction = pair_friction(p, pair, meeting.other, lanes_of(wanted));
    meeting.grain = zero3();
    FOR_LANES(lane, lanes_of(wanted)) {
        scalar words[2 * WORDS(Shape) + WORDS(vec3)], found[HOLLOW_CONTACTS * FOUND_WORDS];
        extract_lane(words, &given, 2 * WORDS(Shape) + WORDS(vec3), lane);
        int count = ONE_WORLD(hollow_touches)(p->plan, words, pair->geom, meeting.other[lane],
                                              LANE(reach, lane), found);
        ROLLED
        for (int k = 0; k < count; k++) {
            Words touch_words = {found + (ptrdiff_t)k * FOUND_WORDS, false};
            Touch touch = {vec3_at(touch_words, 0), vec3_at(touch_words, 3),
                           word_at(touch_words, 6)};
            add_contact(p, &sink, &meeting, &touch, word_at(touch_words, 7),
                        lanes_mask(1U << lane));
        }
    }
    return sink;
}

FN bool next_in_cluster(const Pack *p, const Pair *pair, const Shape *own, real reach, Walk *walk,
                        Meeting *meeting) {
    vec3 half = padded_extents(p->plan->geoms[pair->geom].type, own, reach);
    Probe probe = make_probe(p, sub(own->center, meeting->shift), half, zero3(), ZERO);
    return walk_on(p, &pair->other, &probe, walk, meeting->other);
}

/* Puts each lane's next geom in the cluster's place, among the shapes in the collider's order. */
FN bool meet_next_in_cluster(const Pack *p, real reach, Walk *walk, Meeting *meeting, Shape *a,
                             Shape *b) {
    const Pair *pair = meeting->entry.pair;
    Shape own = pair->swapped ? *b : *a;
    if (!next_in_cluster(p, pair, &own, reach, walk, meeting))
        return false;
    Shape other = fixed_shapes(p, meeting->other, walk->lanes);
    other.center = add(other.center, meeting->shift);
    *a = pair->swapped ? other : own;
    *b = pair->swapped ? own : other;
    return true;
}

FN void collide_pair(const Pack *p, PairEntry entry, const Encounter *e, ContactSink *sink) {
    const Pair *pair = entry.pair;
    bool is_round = !IS_LARGE && sink->group->link[1] != NONE && is_round_pair(pair);
    mask wanted = is_round ? rounds_are_due(p, entry, e, sink->group) : e->near;
    if (!any_lane(wanted))
        return;
    bool clustered = pair->other.nodes.end > pair->other.nodes.first, swapped = pair->swapped;
    vec3 centers[2] = {geom_center(p, pair->geom), add(geom_center(p, pair->other.geom), e->shift)};
    real reach = e->reach + PARAM(p, PairParams, entry.params, margin);
    if (!is_round && !clustered)
        wanted &= bounds_meet(p, pair, sub(centers[0], centers[1]), reach);
    if (!any_lane(wanted))
        return;

    Shape a =
        load_shape(p, swapped ? pair->other.geom : pair->geom, swapped ? centers[1] : centers[0]);
    Shape b =
        load_shape(p, swapped ? pair->geom : pair->other.geom, swapped ? centers[0] : centers[1]);
    Walk walk = start_walk(&pair->other, wanted);
    Meeting meeting;
    meeting.shift = e->shift;
    meeting.friction = meeting.grain = zero3();
    meeting.skin = e->skin;
    meeting.entry = entry;
    for (int lane = 0; lane < LANES; lane++)
        meeting.other[lane] = pair->other.geom;
    do {
        if (clustered && !meet_next_in_cluster(p, reach, &walk, &meeting, &a, &b))
            return;
        if (clustered)
            wanted = lanes_mask(walk.lanes);
        if (pair->collider == COLLIDER_HOLLOW)
            *sink = collide_hollow(*p, meeting, a, b, reach, wanted, *sink);
        else
            collide_shapes(p, &meeting, &a, &b, reach, wanted, sink);
    } while (clustered);
}

FN vec3 origin_low_words(const Pack *p, int tree) {
    int position = p->plan->chains[tree].position;
    return position == NONE ? zero3() : load3(p->position_low + position);
}

/* The high words go first: nearby trees cancel there exactly, however far out they are. */
FN vec3 origin_shift(const Pack *p, const PairGroup *group) {
    int from = p->plan->links[group->link[0]].tree;
    if (group->link[1] == NONE)
        return neg(add(p->origin[from], origin_low_words(p, from)));
    int to = p->plan->links[group->link[1]].tree;
    if (to == from)
        return zero3();
    return add(sub(p->origin[to], p->origin[from]),
               sub(origin_low_words(p, to), origin_low_words(p, from)));
}

FN Encounter meet_links(const Pack *p, const PairGroup *group, mask healthy) {
    const LinkBound *a = &p->bound[group->link[0]];
    Encounter e = {zero3(), a->sweep + K(CONTACT_SKIN), healthy, K(CONTACT_SKIN)};
    if (!group->in_one_tree) {
        e.shift = origin_shift(p, group);
        /* A mocap body may hold a plane, which no sphere bounds. */
        if (moving_link(p->plan, group->link[1]) == NONE)
            return e;
    }
    const LinkBound *b = &p->bound[group->link[1]];
    vec3 apart = sub(a->center, add(b->center, e.shift));
    e.reach += b->sweep;
    e.near &= less(dot(apart, apart), square(a->radius + b->radius + K(CONTACT_SKIN)));
    return e;
}

/* The count may end above the capacity: it then says how much room the step needs. */
STAGE void collide(const Pack *p, mask healthy) {
    TEAM_RANGE(index, p->plan->count.bonds, p->plan->count.groups) {
        const PairGroup *group = &p->plan->groups[index];
        Encounter e = meet_links(p, group, healthy);
        if (!any_lane(e.near))
            continue;
        ContactSink sink = open_sink(group, index);
        FOR_RANGE(pair, group->pairs) {
            PairEntry entry = {&p->plan->pairs[pair], pair, pair};
            collide_pair(p, entry, &e, &sink);
        }
    }
}
