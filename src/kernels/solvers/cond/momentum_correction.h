/* Makes an unconstrained soft body conserve its momentum, however early COND stops. Rigid motion
 * converges last in that iteration, and its error would accumulate from step to step. The elements
 * exert no net force or torque, so the missing motion is a rigid body's response to the net
 * imbalance. */
#pragma once

#include "kernels/soft/surface_points.h"

STX_INLINE bool bears_load(const BodyConstraint *c) {
    return any_lane(less(ZERO, max_abs3(c->impulse)));
}

STX_INLINE bool is_node_free(const Pack *p, const SoftNode *node) {
    if (node->link == NONE)
        return false;
    bool is_constrained = any_lane(less(ZERO, max_abs3(load3(p->diagonal + node->dof))));
    for (const Dof *dof = p->plan->dofs + node->dof, *end = dof + 3; dof < end; dof++)
        is_constrained |= dof->row_entries.end > dof->row_entries.first;
    FOR_LINK_SIDES(entry, p, node->link) {
        is_constrained |= bears_load(constraint_at(p, entry >> 1));
    }
    return !is_constrained;
}

STX_INLINE bool is_unconstrained(const Pack *p, int flex) {
    FOR_RANGE(node, p->plan->flexes[flex].nodes) {
        if (!is_node_free(p, &p->plan->soft_nodes[node]))
            return false;
    }
    for (int index = 0; p->plan->has_soft_pairs && index < *p->constraint_count; index++) {
        const BodyConstraint *c = constraint_at(p, index);
        if (is_on_triangle(p, c, 1) &&
            p->plan->soft_nodes[point_of_side(p, c, 1).node[0]].flex == flex && bears_load(c))
            return false;
    }
    return true;
}

/* Returns the rigid motion that cancels the net imbalance, about the first node. */
STX_INLINE vec6 missing_motion(const Pack *p, Range nodes) {
    RigidInertia rigid = {ZERO, zero3(), sym3_diagonal(zero3())};
    vec6 imbalance = zero6();
    FOR_RANGE(index, nodes) {
        const SoftNode *node = &p->plan->soft_nodes[index];
        vec3 point = offset_between(p, nodes.first, index);
        vec3 applied = add(p->bias[node->link].v, load3(p->impulse + node->dof));
        real mass = p->inertia[node->link].mass;
        rigid = add_point_mass(rigid, point, mass);
        imbalance =
            add_force_at(imbalance, point, add_scaled(applied, load3(p->dv + node->dof), -mass));
    }
    sym6 inertia = sym6_zero();
    sym6_add_rigid(&inertia, rigid);
    inertia = sym6_inverse(&inertia);
    return sym6_times(&inertia, imbalance);
}

STX_NOINLINE void correct_momentum(const Pack *p) {
    TEAM_FOR(flex, p->plan->count.flexes) {
        Range nodes = p->plan->flexes[flex].nodes;
        if (!is_unconstrained(p, flex))
            continue;
        vec6 motion = missing_motion(p, nodes);
        FOR_RANGE(index, nodes) {
            real *dv = p->dv + p->plan->soft_nodes[index].dof;
            store3(dv, add(load3(dv), velocity_at(motion, offset_between(p, nodes.first, index))));
        }
    }
    team_sync();
}
