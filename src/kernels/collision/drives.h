/* Contacts are made where the present velocities lead, but a drive can move a light link further
 * than the speculative distance within one of the long steps that soft bodies take. In a model that
 * has them, each tree therefore starts with a strike margin: how far its drives alone would move
 * it. The nodes of a soft body get the margin of the link that carries it. */
#pragma once

#include "kernels/collision/strikes.h"
#include "kernels/constraints/recovery.h"
#include "kernels/soft/nodes.h"

/* Each dof responds by its own inverse weight. */
STX_INLINE real driven_travel(const Pack *p, int link) {
    real speed = ZERO;
    for (int dof = p->plan->links[link].dofs.end - 1; dof != NONE; dof = p->plan->dofs[dof].parent)
        speed = mad(driving_impulse(p, dof) * PARAM(p, DofWeight, dof, invweight),
                    farthest_motion(p, link, dof), speed);
    return p->timestep * speed;
}

/* The links' bounds and the joint rows must have been found. */
STX_NOINLINE void anticipate_drives(const Pack *p) {
    const Plan *plan = p->plan;
    if (!plan->count.flexes || !has_strikes(plan))
        return;
    team_sync();
    TEAM_FOR(tree, plan->count.trees) {
        real travel = ZERO;
        FOR_RANGE(link, tree_links(plan, tree)) {
            if (moving_link(plan, link) != NONE && plan->links[link].node == NONE)
                travel = rmax(travel, driven_travel(p, link));
        }
        p->strikes[tree].margin = p->strikes[tree].reach = travel;
    }
    team_sync();
    TEAM_FOR(node, plan->count.soft_nodes) {
        int link = plan->soft_nodes[node].link, carrier = flex_of(plan, node)->carrier;
        if (link != NONE && carrier != NONE)
            p->strikes[tree_of(p, link)].margin = p->strikes[tree_of(p, link)].reach =
                strike_margin(p, carrier);
    }
    team_sync();
}
