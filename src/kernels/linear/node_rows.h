/* Gives the Jacobian of the blocks that act on soft nodes other than through their links: elements,
 * and contacts on surface triangles. Packed worlds have neither. */
#pragma once

#include "kernels/linear/row_system.h"

/* A NodeForce is the force on a soft node from a unit impulse of one row. */
typedef struct NodeForce {
    int dof; /* the last of the node's three, or NONE if there is no such node or it is fixed */
    vec3 force;
} NodeForce;

#ifdef STX_LARGE
#include "kernels/linear/elements.h"
#include "kernels/soft/surface_points.h"

STX_INLINE bool acts_through_link(const Pack *p, const RowBlock *b, int side) {
    return b->contact == NONE || !is_on_triangle(p, constraint_at(p, b->contact), side);
}

/* Returns the number of places for block_node_force(). */
STX_INLINE int count_block_nodes(const Pack *p, const RowBlock *b) {
    return b->element != NONE || !acts_through_link(p, b, 0) || !acts_through_link(p, b, 1)
               ? SHELL_NODES
               : 0;
}

STX_NOINLINE NodeForce block_node_force(const Pack *p, const RowBlock *b, int row, int k) {
    int node = NONE, element = b->element / 2, shell = element - p->plan->count.tets;
    NodeForce found = {NONE, zero3()};
    if (b->element == NONE && !acts_through_link(p, b, k / 3)) {
        SurfacePoint point = point_of_side(p, constraint_at(p, b->contact), k / 3);
        node = point.node[k % 3];
        found.force = mul(on_side(column_of(b->axes, row), k / 3), component(point.weights, k % 3));
    } else if (b->element != NONE && shell < 0 && k < 4) {
        node = p->plan->tets[element].node[k];
        found.force = rotate(element_mode(&p->large.tet_work[element].element, b->element % 2, row),
                             shape_gradient(p, element, k));
    } else if (b->element != NONE && shell >= 0 &&
               k < count_row_nodes((ShellPart)(b->element % 2))) {
        ShellPart part = (ShellPart)(b->element % 2);
        node = p->plan->shells[shell].node[k];
        found.force = mul(column_of(row_gradients(&p->large.shell_rows[shell], part, k), row),
                          ONE / root_stiffness(p, shell, part));
    }
    if (node != NONE && p->plan->soft_nodes[node].dof != NONE)
        found.dof = p->plan->soft_nodes[node].dof + 2;
    return found;
}
#else
STX_INLINE bool acts_through_link(const Pack *p, const RowBlock *b, int side) {
    (void)p, (void)b, (void)side;
    return true;
}

STX_INLINE int count_block_nodes(const Pack *p, const RowBlock *b) {
    (void)p, (void)b;
    return 0;
}

STX_INLINE NodeForce block_node_force(const Pack *p, const RowBlock *b, int row, int k) {
    (void)p, (void)b, (void)row, (void)k;
    NodeForce none = {NONE, zero3()};
    return none;
}

STX_INLINE void linearize_elements(const RowSystem *s, const real *dv) {
    (void)s, (void)dv;
}

STX_INLINE void limit_warm_start(const Pack *p) {
    (void)p;
}

STX_INLINE real twisting_stiffness(const Pack *p, int dof) {
    (void)p, (void)dof;
    return ZERO;
}
#endif
