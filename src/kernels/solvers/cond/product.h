/* Gives one node's part of S x, where S is the stiffness matrix. On a GPU, cuSPARSE has already
 * formed the whole product. */
#pragma once

#include "kernels/solvers/cond/nodalize.h"

#ifdef __CUDACC__
STX_INLINE vec3 stiffness_product(const Pack *p, int node) {
    return load3((const real *)p->large.product.part[PRODUCT_RESULT] + 3 * (ptrdiff_t)node);
}
#else
typedef scalar Quad __attribute__((vector_size(4 * sizeof(scalar)), aligned(sizeof(scalar))));

/* The fourth element of each Quad reads beyond its 3 by 3 block, and is discarded. */
STX_INLINE vec3 stiffness_product(const Pack *p, int index) {
    const SoftNode *node = &p->plan->soft_nodes[index];
    NodeRows rows = stiffness_rows(p, node);
    const real *entries = rows.first;
    Quad x = {0}, y = {0}, z = {0};
    FOR_RANGE(block, node->blocks) {
        Quad operand = *(const Quad *)operand_of(p, p->plan->columns[block]);
        x += *(const Quad *)entries * operand;
        y += *(const Quad *)(entries + rows.length) * operand;
        z += *(const Quad *)(entries + 2 * rows.length) * operand;
        entries += 3;
    }
    return v3(x[0] + x[1] + x[2], y[0] + y[1] + y[2], z[0] + z[1] + z[2]);
}
#endif
