/* A contact is made only where the present velocities lead. An impact changes them within the step,
 * and can throw a body into something that was out of its reach. So once the contacts are known,
 * each tree gets an estimate of how far the impacts can move it. Across a contact, from a body of
 * mass M to one of mass m,
 *
 *     travel = (max(approach in a step, the other's travel) - separation) M / (M + m)
 *
 * A heavy body's mass is passed on through the light ones that it drives. In a large world, a body
 * may be resting on a pile, and then stops a faster one altogether. Along a row of ever slower
 * bodies the approaches add up, and a lever multiplies the travel. If an estimate grows by more
 * than the speculative distance, collision detection runs again, and adds the estimate to that
 * distance.
 *
 * A strike also stops one link of a tree while the others move on. Recovery undoes the overlap that
 * follows, unless two links pass each other's middles, so only a strike of that size counts here.
 */
#pragma once

#include "kernels/constraints/islands.h"

/* A contact passes on no travel below this. */
#define SMALLEST_STRIKE (SPECULATIVE_DISTANCE / 10) /* m */

/* A strike is followed through at most this many contacts in each pass. */
enum { STRIKE_SWEEPS = 64 };

STX_INLINE bool has_strikes(const Plan *plan) {
    return has_several_trees(plan) || plan->thinnest_pair > 0;
}

STX_INLINE void clear_strikes(const Pack *p) {
    TEAM_FOR(tree, has_strikes(p->plan) ? p->plan->count.trees : 0) {
        Strike none = {ZERO, ZERO, ZERO};
        p->strikes[tree].known = p->strikes[tree].found = none;
        p->strikes[tree].reach = p->strikes[tree].margin = ZERO;
    }
}

/* Returns the distance that a link adds to the speculative distance, towards other trees. */
STX_INLINE real strike_margin(const Pack *p, int link) {
    return link == NONE || !has_strikes(p->plan) ? ZERO : p->strikes[tree_of(p, link)].margin;
}

/* Returns the distance that a link adds to it towards its own tree. */
STX_INLINE real strike_margin_within(const Pack *p, int link) {
    real margin = strike_margin(p, link);
    return sel(less(PARAM(p, WorldParams, 0, thinnest_pair), margin), margin, ZERO);
}

/* Returns how far any point of a link moves for a unit of a dof. */
STX_INLINE real farthest_motion(const Pack *p, int link, int dof) {
    return mad(norm(p->axis[dof].w), PARAM(p, BoundParams, link, radius),
               norm(velocity_at(p->axis[dof], p->bound[link].center)));
}

/* Returns how far any point of a link moves, for each unit of travel of a `mass` that strikes it.
 * Each dof responds by its own inverse weight. */
STX_NOINLINE real leverage(const Pack *p, const BodyConstraint *c, int side, real mass) {
    int link = c->link[side];

    real at_contact = ONE / mass, farthest = ZERO;
    for (int dof = p->plan->links[link].dofs.end - 1; dof != NONE;
         dof = p->plan->dofs[dof].parent) {
        vec6 axis = p->axis[dof];
        real along = rabs(dot(velocity_at(axis, c->data.point[side]), c->data.normal));
        real share = along * PARAM(p, DofWeight, dof, invweight);
        at_contact = mad(share, along, at_contact);
        farthest = rmax(farthest, share * farthest_motion(p, link, dof));
    }
    return farthest / at_contact;
}

/* A solid's nodes recover from what they miss, and a shell's do not. */
STX_INLINE bool is_solid_node(const Plan *plan, int link) {
    int node = plan->links[link].node;
    return node != NONE && !plan->flexes[plan->soft_nodes[node].flex].is_shell;
}

STX_INLINE void pass_on_strike(const Pack *p, const BodyConstraint *c, mask lanes) {
    bool paired = c->link[1] != NONE;
    if (!(c->lanes & lanes_of(lanes)) || !is_contact(c->kind) ||
        is_solid_node(p->plan, c->link[0]) ||
        (paired && tree_of(p, c->link[0]) == tree_of(p, c->link[1])))
        return;
    real approach = -p->timestep * dot(c->data.offset, row_normal(c));
    real separation = p->timestep * rmax(c->data.position_bias, ZERO);
    real smallest = has_several_trees(p->plan) ? splat(K(SMALLEST_STRIKE))
                                               : PARAM(p, WorldParams, 0, thinnest_pair);
    for (int side = 0; side <= paired; side++) {
        Strike from = {ZERO, ZERO, ZERO};
        if (paired)
            from = p->strikes[tree_of(p, c->link[1 - side])].known;
        real travel = rmax(approach, from.travel) - separation, overtaken = ZERO;
        mask strikes = lanes & lanes_mask(c->lanes) & less(smallest, travel);
        if (!any_lane(strikes))
            continue;
        int tree = tree_of(p, c->link[side]);
        real reach = ZERO;
        if (paired) {

            from.mass = rmax(from.mass, ONE / side_invweight(p, c, 1 - side));
            real ratio = from.mass * side_invweight(p, c, side), share = ratio / (ratio + ONE);
            mask is_slower = less(p->bound[c->link[side]].motion_bound,
                                  p->bound[c->link[1 - side]].motion_bound);
            if (p->plan->chains[tree].position == NONE)
                reach = travel * leverage(in_memory(p), c, side, from.mass);
            overtaken = sel(is_slower, share * (approach + from.overtaken - separation), ZERO);
            real stopped = rmax(travel, rmin(approach + from.travel - separation,
                                             p->bound[c->link[side]].motion_bound));
            travel = rmax(share * travel,
                          sel(is_slower, overtaken, p->plan->count.is_large ? stopped : ZERO));
        }
        Strike *own = &p->strikes[tree].found;
        raise_lanes(&own->travel, sel(strikes, travel, ZERO));
        raise_lanes(&own->overtaken, sel(strikes, overtaken, ZERO));
        raise_lanes(&own->mass, sel(strikes, from.mass, ZERO));
        raise_lanes(&p->strikes[tree].reach, sel(strikes, rmax(travel, reach), ZERO));
    }
}

/* Returns the lanes in which a link moves far enough for a strike to count within its tree. */
STX_INLINE mask outruns_thickness(const Pack *p) {
    real farthest = ZERO;
    TEAM_FOR(link, p->plan->count.links) {
        farthest = rmax(farthest, p->bound[link].motion_bound);
    }
    return less(PARAM(p, WorldParams, 0, thinnest_pair), 2 * team_max(p->reduce_buffer, farthest));
}

/* Estimates the strikes of the contacts that have been found. Returns the lanes in which collision
 * detection must run again, and widens their margins. */
STX_STAGE mask find_strikes(const Pack *p, mask lanes) {
    int count =
        *p->constraint_count <= p->job->capacity && any_lane(lanes) ? *p->constraint_count : 0;
    if (!has_several_trees(p->plan)) {
        lanes &= outruns_thickness(p);
        if (!pack_any(lanes))
            return lanes;
    }
    real excess = ZERO;
    mask growing = lanes;
    for (int sweep = 0; sweep < STRIKE_SWEEPS; sweep++) {
        TEAM_FOR(index, count) {
            pass_on_strike(p, constraint_at(p, index), growing);
        }
        team_sync();
        real growth = ZERO;
        TEAM_FOR(tree, p->plan->count.trees) {
            TreeStrike *own = &p->strikes[tree];
            growth = rmax(growth, own->found.travel - own->known.travel);
            growth = rmax(growth, own->found.overtaken - own->known.overtaken);

            own->known = own->found;
            excess = rmax(excess, own->reach - own->margin);
        }
        growing &= less(splat(K(SMALLEST_STRIKE)), team_max(p->reduce_buffer, growth));
        if (!pack_any(growing))
            break;
    }
    mask repeats = lanes & less(splat(K(SPECULATIVE_DISTANCE)), team_max(p->reduce_buffer, excess));
    TEAM_FOR(tree, p->plan->count.trees) {
        TreeStrike *own = &p->strikes[tree];
        own->margin = sel(repeats, own->reach, own->margin);
    }
    return repeats;
}

/* Removes the contacts of `lanes`, and keeps their equalities. Other lanes keep their slots, so the
 * new contacts follow all the old ones. */
STX_INLINE void remove_contacts(const Pack *p, mask lanes) {
    int equalities = p->plan->count.body_equalities;
    if (LANES == 1 && any_lane(lanes) && TEAM_LEADER)
        *p->constraint_count = equalities;
    for (int index = equalities; index < (LANES > 1 ? *p->constraint_count : 0); index++) {
        BodyConstraint *c = constraint_at(p, index);
        c->lanes &= ~lanes_of(lanes);
        for (int word = 0; word < WORDS(BodyConstraintData); word++)
            store_if((real *)&c->data + word, lanes, ZERO);
    }
    team_sync();
}

/* Ends a pass of collision detection over `lanes`. Returns whether another is needed, and then sets
 * `lanes` to those that need it. */
STX_INLINE bool repeats_collision(const Pack *p, int pass, mask *lanes) {
    team_sync();
    if (!has_strikes(p->plan) || pass + 1 == COLLISION_PASSES)
        return false;
    *lanes = find_strikes(p, *lanes);
    if (!pack_any(*lanes))
        return false;
    remove_contacts(p, *lanes);
    return true;
}
