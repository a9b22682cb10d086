/* Applies the forces of pressure chambers. A wall gives each of its nodes a third of its area times
 * the pressure, which sums to the pressure times the gradient of the chamber's volume. */
#pragma once

#include "kernels/dynamics/actuation.h"
#include "kernels/soft/elasticity.h"

STX_INLINE vec3 pressure_force(const Pack *p, const SoftNode *node) {
    vec3 force = zero3();
    FOR_RANGE(index, node->walls) {
        const SoftFace *wall = &p->plan->walls[index];
        LinearizedForce actuation = linearize_transmission(p, wall->owner);
        vec3 area = cross(offset_between(p, wall->node[0], wall->node[1]),
                          offset_between(p, wall->node[0], wall->node[2]));
        force = add_scaled(force, area, limited_force(&actuation) * K(-1.0 / 6));
    }
    return force;
}

/* Adds the pressure impulses to the nodes' `bias`. The caller must put a barrier on either side. */
STX_STAGE void add_pressures(const Pack *p) {
    TEAM_FOR(index, p->plan->count.walls ? p->plan->count.soft_nodes : 0) {
        const SoftNode *node = &p->plan->soft_nodes[index];
        if (node->link != NONE)
            p->bias[node->link].v =
                add_scaled(p->bias[node->link].v, pressure_force(p, node), p->timestep);
    }
}
