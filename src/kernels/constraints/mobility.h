/* Finds the contacts that no joint can open or close, such as that of a turret that is built into
 * its base. Their normal force is arbitrary, and its friction would lock the joint. */
#pragma once

#include "kernels/constraints/body_constraints.h"

/* Returns whether a constraint acts on a soft body, which gives way by itself. */
STX_INLINE bool acts_on_node(const Pack *p, const BodyConstraint *c) {
    return p->plan->count.node_links &&
           (p->plan->links[c->link[0]].node != NONE ||
            (c->link[1] != NONE && p->plan->links[c->link[1]].node != NONE));
}

/* Returns the largest part of any dof's motion at a contact that is along its normal, from 0 to 1.
 * Dofs that carry both links do not move the contact. */
STX_INLINE real normal_mobility(const Pack *p, const BodyConstraint *c) {
    const Plan *plan = p->plan;
    int dof[2] = {NONE, NONE};
    bool in_one_tree = c->link[1] != NONE && tree_of(p, c->link[0]) == tree_of(p, c->link[1]);
    for (int side = 0; side < 2 && c->link[side] != NONE; side++) {
        if (!in_one_tree && plan->chains[tree_of(p, c->link[side])].position != NONE)
            return ONE;
        dof[side] = plan->links[c->link[side]].dofs.end - 1;
    }
    real squared = ZERO;
    while (dof[0] != dof[1]) {
        bool is_second = dof[1] > dof[0];
        int own = is_second ? dof[1] : dof[0];
        vec3 motion = velocity_at(p->axis[own], c->data.point[is_second]);
        /* A point on a joint's axis has a motion of pure round-off, which must not count. */
        real rounding = K(MIN_MOBILITY * TYPICAL_LEVER * MIN_MOBILITY * TYPICAL_LEVER) *
                        dot(p->axis[own].w, p->axis[own].w);
        squared =
            rmax(square(dot(motion, c->data.normal)) / add_dot(rounding, motion, motion), squared);
        dof[0] = is_second ? dof[0] : plan->dofs[own].parent;
        dof[1] = is_second ? plan->dofs[own].parent : dof[1];
    }
    return square_root(squared);
}

/* Ignores a rigid contact in the lanes where it touches and is immobile, and returns those. A
 * contact that `was_open` has been closed by the joints, however shallow its slope. */
STX_INLINE mask ignore_if_immobile(const Pack *p, BodyConstraint *c, mask was_open) {
    BodyConstraintData *data = &c->data;
    mask touches = at_most(data->compliance, ZERO) & lanes_mask(c->lanes) &
                   less(data->position_bias, splat(K(PENETRATION_SLOP) / p->timestep));
    if (!any_lane(touches))
        return no_lanes();
    mask is_ignored =
        touches & less(normal_mobility(p, c),
                       sel(was_open, splat(K(ROUNDED_MOBILITY)), splat(K(MIN_MOBILITY))));
    if (any_lane(is_ignored)) {
        data->offset = add_scaled(data->offset, row_normal(c),
                                  sel(is_ignored, splat(K(IGNORED_APPROACH)), ZERO));
        data->position_bias = sel(is_ignored, ZERO, data->position_bias);
        c->impulse = sel3(is_ignored, zero3(), c->impulse);
    }
    return is_ignored;
}
