/* The broad phase of a packed world tests the bounding spheres of each listed pair of links, and
 * then those of runs of their geoms. */
#pragma once

#include "kernels/collision/narrowphase.h"

STX_INLINE vec3 origin_compensation(const Pack *p, int tree) {
    int position = p->plan->chains[tree].position;
    return position == NONE ? zero3() : load3(p->qpos_compensation + position);
}

/* Returns the origin of the second link's tree relative to the first's. The origins are subtracted
 * before their Kahan compensations, so nearby trees cancel exactly however far out they are. */
STX_INLINE vec3 origin_shift(const Pack *p, const PairGroup *group) {
    int from = p->plan->links[group->link[0]].tree;
    if (group->link[1] == NONE)
        return neg(add(p->origin[from], origin_compensation(p, from)));
    int to = p->plan->links[group->link[1]].tree;
    if (to == from)
        return zero3();
    return add(sub(p->origin[to], p->origin[from]),
               sub(origin_compensation(p, to), origin_compensation(p, from)));
}

/* Returns how far a mocap link's points move within another link's bound. */
STX_INLINE real mocap_motion_near(const Pack *p, int link, const LinkBound *bound, vec3 shift) {
    vec6 velocity = p->link_velocity[link];
    return p->timestep * mad(norm(velocity.w), bound->radius,
                             norm(velocity_at(velocity, sub(bound->center, shift))));
}

/* The first pass of collision detection knows of no strikes, and need not read their margins. */
STX_INLINE LinkPairContext make_link_pair(const Pack *p, const PairGroup *group, mask healthy,
                                          bool is_first_pass) {
    const LinkBound *a = &p->bound[group->link[0]];
    real speculative = splat(K(SPECULATIVE_DISTANCE));
    if (!is_first_pass)
        speculative += group->in_one_tree
                           ? strike_margin_within(p, group->link[0])
                           : strike_margin(p, group->link[0]) + strike_margin(p, group->link[1]);
    LinkPairContext link_pair = {
        zero3(), a->motion_bound + speculative, speculative, healthy, group, NULL, NULL, NULL,
        false};
    if (!group->in_one_tree) {
        link_pair.shift = origin_shift(p, group);
        if (group->link[1] != NONE && moving_link(p->plan, group->link[1]) == NONE)
            link_pair.max_distance += mocap_motion_near(p, group->link[1], a, link_pair.shift);
        /* A mocap body may hold a plane, which no sphere bounds. */
        if (moving_link(p->plan, group->link[1]) == NONE)
            return link_pair;
    }
    const LinkBound *b = &p->bound[group->link[1]];
    vec3 apart = sub(a->center, add(b->center, link_pair.shift));
    link_pair.max_distance += b->motion_bound;
    link_pair.near &= less(dot(apart, apart), square(a->radius + b->radius + speculative));
    return link_pair;
}

STX_INLINE vec3 point_on_link(const Pack *p, int link, vec3 local) {
    return link == NONE
               ? local
               : add_product(p->frame[link].pose.position, p->frame[link].pose.rotation, local);
}

STX_INLINE bool node_may_touch(const Pack *p, int node, const LinkPairContext *link_pair) {
    const PairGroup *group = link_pair->group;
    vec3 first = point_on_link(p, group->link[0], PARAM_VEC3(p, PairNodeParams, node, first)),
         second = point_on_link(p, group->link[1], PARAM_VEC3(p, PairNodeParams, node, second));
    vec3 apart = sub(first, add(second, link_pair->shift));
    return any_lane(link_pair->near &
                    less(dot(apart, apart),
                         square(PARAM(p, PairNodeParams, node, radii) + link_pair->max_distance)));
}

/* A PairWalk is a position in a group's pairs, and in its hierarchy. */
typedef struct PairWalk {
    int pair, node;
} PairWalk;

STX_INLINE PairWalk start_pair_walk(const PairGroup *group) {
    PairWalk walk = {group->pairs.first, group->nodes.first};
    return walk;
}

/* Returns the group's next run of pairs, which is empty at its end. It skips each node that is out
 * of reach, and does not look below one of at most `whole` pairs. */
STX_INLINE Range next_near_pairs(const Pack *p, const LinkPairContext *link_pair, int whole,
                                 PairWalk *walk) {
    const PairGroup *group = link_pair->group;
    Range run = {walk->pair, group->pairs.end};
    while (walk->node != group->nodes.end) {
        PairNode node = p->plan->pair_nodes[walk->node];
        if (node.pairs.first != run.first) {
            run.end = node.pairs.first;
            break;
        }
        if (!node_may_touch(p, walk->node, link_pair)) {
            run.first = node.pairs.end;
            walk->node = node.after;
        } else if (node.pairs.end - node.pairs.first > whole) {
            walk->node++;
        } else {
            run.end = node.pairs.end;
            walk->node = node.after;
            break;
        }
    }
    walk->pair = run.end;
    return run;
}

STX_INLINE PairEntry listed_pair(const Pack *p, int pair) {
    PairEntry entry = {&p->plan->pairs[pair], pair, pair};
    return entry;
}

#ifndef STX_PACK_IS_BLOCK
/* Finds a packed world's contacts. Their count may end above the capacity, and then gives the
 * capacity that the step needs. The cache may be NULL. */
STX_STAGE void collide(const Pack *p, mask healthy, bool is_first_pass,
                       SeparationCache *separations) {
    Shortlists shortlists;
    shortlists.tree = NONE;
    shortlists.count = 0;
    PairQueue queue;
    clear_queue(&queue);
    if (separations)
        rewind_separations(separations);
    ConstraintSink sink = make_sink(NULL, 0);
    TEAM_RANGE(index, p->plan->count.body_equalities, p->plan->count.groups) {
        LinkPairContext link_pair =
            make_link_pair(p, &p->plan->groups[index], healthy, is_first_pass);
        if (!any_lane(link_pair.near))
            continue;
        link_pair.shortlists = &shortlists;
        link_pair.queue = &queue;
        link_pair.separations = separations;
        for (PairWalk walk = start_pair_walk(link_pair.group);
             walk.pair < link_pair.group->pairs.end;) {
            Range run = next_near_pairs(p, &link_pair, 0, &walk);
            FOR_RANGE(pair, run) {
                collide_pair(p, listed_pair(p, pair), &link_pair, &sink);
            }
        }
    }
    flush_queue(p, &queue, &sink);
}
#endif
