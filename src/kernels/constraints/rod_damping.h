/* A step holds a rod's pose fixed, so joints that turn far within it gain energy. Each joint is
 * therefore damped by the inertia m s^2 of its segment, times the sum of
 *
 *     (h w / KINK_TURN)^4,    (h u / (IMPACT_TRAVEL s))^4,    (h c / (WAVE_TRAVEL s))^4
 *
 * A kink moves on within the step, so w^2 sums the squared speeds of the joints nearby, once on
 * each side. The other terms are turns that the speeds do not show yet, for n segments of size s.
 * An impact stops the speed u, and the rod's weight carries waves at c = sqrt(n s g). No term
 * depends on how fast the whole rod moves. */
#pragma once

#include "kernels/constraints/body_constraints.h"

#define KINK_TURN 0.007    /* rad */
#define KINK_DECAY 0.7     /* the weight of a joint in w^2, over that of the next nearer one */
#define IMPACT_TRAVEL 0.15 /* of a segment's size */
#define WAVE_TRAVEL 1      /* of a segment's size */

/* Returns the deepest overlap that a tree's contacts would gain at their present speeds. */
STX_INLINE real stopped_travel(const Pack *p, int tree) {
    real speed = ZERO;
    FOR_RANGE(link, tree_links(p->plan, tree)) {
        FOR_LINK_SIDES(entry, p, link) {
            const BodyConstraint *c = constraint_at(p, entry >> 1);
            if (!is_contact(c->kind))
                continue;
            real excess = -dot(c->data.offset, row_normal(c)) - rmax(c->data.position_bias, ZERO);
            speed = rmax(speed, sel(lanes_mask(c->lanes), excess, ZERO));
        }
    }
    return p->timestep * speed;
}

/* Returns the size of a segment from its mass, since it may have no shape that collides. */
STX_INLINE real segment_size(const Pack *p, int link) {
    vec3 center = PARAM_VEC3(p, MassParams, link, center);
    real spread = sym3_trace(PARAM_SYM3(p, MassParams, link, inertia)) /
                  rmax(PARAM(p, MassParams, link, mass), splat(K(1e-20)));
    return square_root(dot(center, center) + spread);
}

/* Returns the first dof of the ball joint that bends a rod at a link, or NONE. */
STX_INLINE int bending_dof(const Plan *plan, int link) {
    Range dofs = plan->links[link].dofs;
    return dofs.first < dofs.end && plan->dofs[dofs.end - 1].bends_rod ? dofs.end - 3 : NONE;
}

STX_INLINE void damp_joint(const Pack *p, int first, real multiple) {
    int link = p->plan->dofs[first].link;
    real damping = multiple * PARAM(p, MassParams, link, mass) * square(segment_size(p, link));
    for (int dof = first; dof < first + 3; dof++) {
        p->impulse[dof] = mad(-damping, p->qvel[dof], p->impulse[dof]);
        p->diagonal[dof] += damping;
    }
}

/* Takes a sum of squared turns, in units of KINK_TURN, on to the next joint. */
STX_INLINE real add_turn(const Pack *p, int dof, real turns) {
    vec3 turn = mul(load3(p->qvel + dof), splat(p->timestep / K(KINK_TURN)));
    return mad(turns, splat(K(KINK_DECAY)), dot(turn, turn));
}

STX_INLINE void damp_rod(const Pack *p, int tree) {
    real turns = ZERO;
    int segments = 0;
    FOR_RANGE(link, tree_links(p->plan, tree)) {
        int dof = bending_dof(p->plan, link);
        if (dof == NONE)
            continue;
        turns = add_turn(p, dof, turns);
        damp_joint(p, dof, square(turns));
        segments++;
    }
    if (!segments)
        return;
    real impact = K(1 / IMPACT_TRAVEL) * stopped_travel(p, tree);
    real waves = norm(PARAM_VEC3(p, WorldParams, 0, gravity)) *
                 (p->timestep * p->timestep * (scalar)segments / K(WAVE_TRAVEL * WAVE_TRAVEL));
    turns = ZERO;
    FOR_RANGE_REVERSED(link, tree_links(p->plan, tree)) {
        int dof = bending_dof(p->plan, link);
        if (dof == NONE)
            continue;
        real size = segment_size(p, link);
        real unseen = square(square(impact / size)) + square(waves / size);
        turns = add_turn(p, dof, turns);
        damp_joint(p, dof, square(turns) + sel(less(ZERO, size), unseen, ZERO));
    }
}

/* Damps all rods, once their links have lists of their contacts. */
STX_NOINLINE void damp_rods(const Pack *p) {
    TEAM_FOR(tree, p->plan->count.trees) {
        damp_rod(p, tree);
    }
    team_sync();
}
