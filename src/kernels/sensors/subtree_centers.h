/* Finds the centre of mass of any body's subtree, from sums that each link keeps for its own. */
#pragma once

#include "kernels/dynamics/frames.h"

/* Leaves the mass and the centre of each link's subtree in `bound`. It is a barrier. */
STX_NOINLINE void sum_link_subtrees(const Pack *p) {
    TEAM_FOR(tree, p->plan->count.trees) {
        Range links = tree_links(p->plan, tree);
        FOR_RANGE(link, links) {
            const Pose *pose = &p->frame[link].pose;
            p->bound[link].mass = PARAM(p, MassParams, link, mass);
            p->bound[link].center = add_product(pose->position, pose->rotation,
                                                PARAM_VEC3(p, MassParams, link, center));
        }
        for (int link = links.end - 1; link > links.first; link--) {
            LinkBound *own = &p->bound[link], *parent = &p->bound[p->plan->links[link].parent];
            parent->mass += own->mass;
            parent->center =
                add_scaled(parent->center, sub(own->center, parent->center),
                           sel(less(ZERO, parent->mass), own->mass / parent->mass, ZERO));
        }
    }
    team_sync();
}

/* Returns the centre of a body's subtree, relative to `origin`. A massless subtree is taken to be
 * at the centre of its root body. */
STX_NOINLINE vec3 subtree_center(const Pack *p, int root, vec3 origin) {
    const Body *bodies = p->plan->bodies;
    vec3 moment = zero3();
    real total = ZERO;
    for (int body = root; body < bodies[root].subtree_end;) {
        int link = bodies[body].link;
        bool starts_link = link != NONE && p->plan->links[link].first_body == body;
        real mass = starts_link ? p->bound[link].mass : field_word(p, FIELD_body_mass, body);
        vec3 center = starts_link ? p->bound[link].center : inertial_frame(p, body).pose.position;
        center = add(sub(link == NONE ? zero3() : p->origin[tree_of(p, link)], origin), center);
        moment = add_scaled(moment, center, mass);
        total += mass;
        body = starts_link ? bodies[body].subtree_end : body + 1;
    }
    mask has_mass = less(splat(K(1e-15)), total);
    vec3 center = mul(moment, ONE / total);
    if (!any_lane(and_not(all_lanes(), has_mass)))
        return center;
    FrameState own = inertial_frame(p, root);
    return sel3(has_mass, center, add(sub(own.origin, origin), own.pose.position));
}

/* Returns the point that MuJoCo's cvel, cinert and cfrc_ext of a body refer to, relative to
 * `origin`. It is the centre of the subtree of the body's ancestor that is a child of the world. */
STX_INLINE vec3 reference_center(const Pack *p, int body, vec3 origin) {
    const Plan *plan = p->plan;
    int link = plan->bodies[body].link;
    int root =
        link == NONE ? body : plan->links[tree_links(plan, tree_of(p, link)).first].first_body;
    while (plan->bodies[root].parent > 0)
        root = plan->bodies[root].parent;
    return subtree_center(p, root, origin);
}

/* Returns the point of a body that a camera follows, relative to `origin`. */
STX_INLINE vec3 tracked_point(const Pack *p, int body, bool is_center, vec3 origin) {
    if (is_center)
        return subtree_center(p, body, origin);
    FrameState frame = body_frame(p, body);
    return add(sub(frame.origin, origin), frame.pose.position);
}
