/* Gives the Jacobian of the blocks that act on soft nodes other than through their links: an
 * element acts on four nodes, and a contact with a surface triangle on three. Packed worlds have
 * neither. */
#pragma once

#include "kernels/linear/row_system.h"

#ifdef STX_LARGE
#include "kernels/collision/soft_surface.h"
#include "kernels/linear/elements.h"

STX_INLINE int count_block_nodes(const Pack *p, const RowBlock *b) {
    if (b->element != NONE)
        return 4;
    return b->contact != NONE && is_on_triangle(p, constraint_at(p, b->contact)) ? 3 : 0;
}

/* Returns the last of the three dofs of the block's k-th node, or NONE if that node is fixed. */
STX_INLINE int block_node_dof(const Pack *p, const RowBlock *b, int k) {
    int node = b->element != NONE ? p->plan->tets[b->element / 2].node[k]
                                  : triangle_of(p, constraint_at(p, b->contact))->node[k];
    return p->plan->soft_nodes[node].dof == NONE ? NONE : p->plan->soft_nodes[node].dof + 2;
}

/* Computes the force on each of the block's nodes from a unit impulse of one row. */
STX_INLINE void block_node_forces(const Pack *p, const RowBlock *b, int row, vec3 forces[4]) {
    if (b->element == NONE) {
        for (int k = 0; k < 3; k++)
            forces[k] = mul(column_of(b->axes, row), -component(b->point[1], k));
        return;
    }
    mat3 mode = element_mode(&p->large.tet_work[b->element / 2].element, b->element % 2, row);
    for (int k = 0; k < 4; k++)
        forces[k] = rotate(mode, shape_gradient(p, b->element / 2, k));
}
#else
STX_INLINE int count_block_nodes(const Pack *p, const RowBlock *b) {
    (void)p, (void)b;
    return 0;
}

STX_INLINE int block_node_dof(const Pack *p, const RowBlock *b, int k) {
    (void)p, (void)b, (void)k;
    return NONE;
}

STX_INLINE void block_node_forces(const Pack *p, const RowBlock *b, int row, vec3 forces[4]) {
    (void)p, (void)b, (void)row, (void)forces;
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
