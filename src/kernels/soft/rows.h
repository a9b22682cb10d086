/* The parts of a System's blocks that act on nodes without being links of theirs: an element's
 * four, and the three of a triangle that is touched. Small worlds have neither. */
#pragma once

#include "kernels/system/system.h"

#ifdef STX_LARGE
#include "kernels/materials/elements.h"
#include "kernels/soft/skins.h"

FN int count_block_nodes(const Pack *p, const RowBlock *b) {
    if (b->element != NONE)
        return 4;
    return b->contact != NONE && is_on_skin(p, contact_at(p, b->contact)) ? 3 : 0;
}

/* The last of its three, or NONE if it is fixed. */
FN int block_node_dof(const Pack *p, const RowBlock *b, int k) {
    int node = b->element != NONE ? p->plan->tets[b->element / 2].node[k]
                                  : skin_of(p, contact_at(p, b->contact))->node[k];
    return p->plan->soft_nodes[node].dof == NONE ? NONE : p->plan->soft_nodes[node].dof + 2;
}

/* The force on each of those nodes from a unit impulse of one row. */
FN void block_node_forces(const Pack *p, const RowBlock *b, int row, vec3 forces[4]) {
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
FN int count_block_nodes(const Pack *p, const RowBlock *b) {
    (void)p, (void)b;
    return 0;
}

FN int block_node_dof(const Pack *p, const RowBlock *b, int k) {
    (void)p, (void)b, (void)k;
    return NONE;
}

FN void block_node_forces(const Pack *p, const RowBlock *b, int row, vec3 forces[4]) {
    (void)p, (void)b, (void)row, (void)forces;
}

FN void linearize_elements(const System *s, const real *dv) {
    (void)s, (void)dv;
}

FN real twisting_stiffness(const Pack *p, int dof) {
    (void)p, (void)dof;
    return ZERO;
}
#endif
