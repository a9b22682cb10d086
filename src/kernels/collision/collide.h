/* Finds the contacts of a step: bounding spheres of links, then of geoms, then the colliders.
 * Everything is measured from the origin of the first link's tree. */
#pragma once

#include "kernels/collision/box_box.h"
#include "kernels/collision/plane.h"
#include "kernels/collision/round.h"
#include "kernels/collision/round_box.h"
#include "kernels/constraints/contacts.h"

STAGE void place_geoms(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        const Pose *pose = &p->frame[link].pose;
        vec6 velocity = p->velocity[link];
        vec3 center = add_product(pose->position, pose->rotation,
                                  PARAM_VEC3(p, LinkParams, link, bound_center));
        real speed = mad(norm(velocity.w), PARAM(p, LinkParams, link, bound_radius),
                         norm(velocity_at(velocity, center)));
        p->bound[link].center = center;
        p->bound[link].sweep = p->timestep * speed;
    }
    TEAM_FOR(index, p->plan->count.geoms) {
        const Geom *geom = &p->plan->geoms[index];
        if (geom->link == NONE)
            continue;
        const Pose *link = &p->frame[geom->link].pose;
        Pose local = PARAM_POSE(p, GeomParams, index, pose);
        vec3 *pose = p->geom_pose + geom->pose;
        pose[0] = add_product(link->position, link->rotation, local.position);
        if (geom->type != GEOM_SPHERE)
            pose[1] = rotate(link->rotation, local.rotation.z);
        if (geom->type == GEOM_BOX)
            pose[2] = rotate(link->rotation, local.rotation.x);
    }
    if (TEAM_LEADER)
        *p->contact_count = 0;
}

/* Two links near enough to look at. */
typedef struct Encounter {
    vec3 shift; /* the second's origin */
    real reach;
    mask near;
} Encounter;

FN vec3 geom_center(const Pack *p, int index) {
    const Geom *geom = &p->plan->geoms[index];
    if (geom->link == NONE)
        return PARAM_VEC3(p, GeomParams, index, pose.position);
    return p->geom_pose[geom->pose];
}

FN Shape load_shape(const Pack *p, int index, GeomType type, vec3 center) {
    const Geom *geom = &p->plan->geoms[index];
    Shape shape = {center, identity3(), PARAM_VEC3(p, GeomParams, index, size)};
    if (geom->link == NONE) {
        shape.axes = PARAM_POSE(p, GeomParams, index, pose).rotation;
    } else if (type != GEOM_SPHERE) {
        shape.axes.z = p->geom_pose[geom->pose + 1];
        if (type == GEOM_BOX) {
            shape.axes.x = p->geom_pose[geom->pose + 2];
            shape.axes.y = cross(shape.axes.z, shape.axes.x);
        }
    }
    return shape;
}

FN mask bounds_meet(const Pack *p, const Pair *pair, vec3 apart, real reach) {
    reach += PARAM(p, GeomParams, pair->geom[0], bound_radius);
    if (p->plan->geoms[pair->geom[1]].type == GEOM_PLANE)
        return less(dot(apart, PARAM_VEC3(p, GeomParams, pair->geom[1], pose.rotation.z)), reach);
    reach += PARAM(p, GeomParams, pair->geom[1], bound_radius);
    return less(dot(apart, apart), square(reach));
}

FN void collide_pair(const Pack *p, int index, const Encounter *e, ContactSink *sink) {
    const Pair *pair = &p->plan->pairs[index];
    vec3 first = geom_center(p, pair->geom[0]), second = geom_center(p, pair->geom[1]);
    if (pair->swapped)
        first = add(first, e->shift);
    else
        second = add(second, e->shift);
    real reach = e->reach + PARAM(p, PairParams, index, margin);
    mask wanted = e->near & bounds_meet(p, pair, sub(first, second), reach);
    if (!any_lane(wanted))
        return;

    Manifold m;
    m.reach = reach;
    m.wanted = wanted;
    m.count = 0;
    switch (pair->collider) {
#define X(function, first_type, second_type, contacts)                                             \
    case COLLIDER_##function: {                                                                    \
        Shape a = load_shape(p, pair->geom[0], first_type, first);                                 \
        Shape b = load_shape(p, pair->geom[1], second_type, second);                               \
        function(&a, &b, &m);                                                                      \
        break;                                                                                     \
    }
        COLLIDERS(X)
#undef X
    }
    ROLLED
    for (int k = 0; k < m.count; k++)
        add_contact(p, sink, index, e->shift, &m.touch[k], m.feature[k], m.found[k]);
}

/* The high words go first: nearby trees cancel there exactly, however far out they are. */
FN vec3 origin_shift(const Pack *p, const PairGroup *group) {
    int from = p->plan->links[group->link[0]].tree;
    vec3 high = p->origin[from], low = load3(p->position_low + (ptrdiff_t)3 * from);
    if (group->link[1] == NONE)
        return neg(add(high, low));
    int to = p->plan->links[group->link[1]].tree;
    if (to == from)
        return zero3();
    return add(sub(p->origin[to], high), sub(load3(p->position_low + (ptrdiff_t)3 * to), low));
}

FN Encounter meet_links(const Pack *p, const PairGroup *group, mask healthy) {
    int a = group->link[0], b = group->link[1];
    Encounter e = {origin_shift(p, group), p->bound[a].sweep + K(CONTACT_SKIN), healthy};
    if (b != NONE) {
        vec3 apart = sub(p->bound[a].center, add(p->bound[b].center, e.shift));
        e.reach += p->bound[b].sweep;
        real radii = PARAM(p, LinkParams, a, bound_radius) + PARAM(p, LinkParams, b, bound_radius);
        e.near &= less(dot(apart, apart), square(radii + e.reach));
    }
    return e;
}

/* The count may end above the capacity: it then says how much room the step needs. */
STAGE void collide(const Pack *p, mask healthy) {
    TEAM_FOR(index, p->plan->count.groups) {
        const PairGroup *group = &p->plan->groups[index];
        Encounter e = meet_links(p, group, healthy);
        if (!any_lane(e.near))
            continue;
        ContactSink sink = open_sink(index);
        FOR_RANGE(pair, group->pairs) {
            collide_pair(p, pair, &e, &sink);
        }
    }
}
