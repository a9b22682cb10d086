/* Reads the positions and velocities of soft nodes. */
#pragma once

#include "kernels/data/access.h"

/* Returns a node's three entries of a vector over the dofs, or zero for a fixed node. */
STX_INLINE vec3 node_vector(const Pack *p, int node, const real *values) {
    int dof = p->plan->soft_nodes[node].dof;
    return dof == NONE ? zero3() : load3(values + dof);
}

/* Returns the displacement of `to` minus that of `from`. The positions are subtracted before their
 * compensation terms are added, which keeps those terms' digits. */
STX_INLINE vec3 displacement_between(const Pack *p, int from, int to) {
    int a = p->plan->soft_nodes[from].qpos, b = p->plan->soft_nodes[to].qpos;
    vec3 coarse =
        sub(b == NONE ? zero3() : load3(p->qpos + b), a == NONE ? zero3() : load3(p->qpos + a));
    return add(coarse, sub(b == NONE ? zero3() : load3(p->qpos_compensation + b),
                           a == NONE ? zero3() : load3(p->qpos_compensation + a)));
}

STX_INLINE vec3 offset_between(const Pack *p, int from, int to) {
    return add(
        sub(PARAM_VEC3(p, RestParams, to, position), PARAM_VEC3(p, RestParams, from, position)),
        displacement_between(p, from, to));
}

/* Returns a node's displacement from rest. */
STX_INLINE vec3 node_move(const Pack *p, int node) {
    int qpos = p->plan->soft_nodes[node].qpos;
    return qpos == NONE ? zero3() : load3(p->qpos + qpos);
}

STX_INLINE vec3 node_position(const Pack *p, int node) {
    return add(PARAM_VEC3(p, RestParams, node, position), node_move(p, node));
}

STX_INLINE const Flex *flex_of(const Plan *plan, int node) {
    return &plan->flexes[plan->soft_nodes[node].flex];
}

/* Returns the positions of a triangle's corners, measured from a node. */
STX_INLINE mat3 corners_from(const Pack *p, int node, const SurfaceTriangle *triangle) {
    return m3(offset_between(p, node, triangle->node[0]),
              offset_between(p, node, triangle->node[1]),
              offset_between(p, node, triangle->node[2]));
}
