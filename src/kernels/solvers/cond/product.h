/* Gives one node's part of S x, where S is the stiffness matrix. On a GPU, cuSPARSE has already
 * formed the whole product. */
#pragma once

#include "kernels/math/octet.h"
#include "kernels/solvers/cond/nodalize.h"

/* A StiffnessMatrix caches the addresses that a product reads. */
typedef struct StiffnessMatrix {
    const SoftNode *nodes;
    const int *columns;
    Product product;
} StiffnessMatrix;

STX_INLINE StiffnessMatrix stiffness_matrix(const Pack *p) {
    StiffnessMatrix matrix = {p->plan->soft_nodes, p->plan->columns, p->large.product};
    return matrix;
}

#ifdef __CUDACC__
STX_INLINE vec3 stiffness_product(const StiffnessMatrix *matrix, int node) {
    return load3((const real *)matrix->product.part[PRODUCT_RESULT] + 3 * (ptrdiff_t)node);
}
#else
/* An Octet holds a row of two blocks, or their operands. Its last two elements are discarded. */
STX_INLINE vec3 stiffness_product(const StiffnessMatrix *matrix, int index) {
    const SoftNode *node = &matrix->nodes[index];
    NodeRows rows = rows_of_node(node, (real *)matrix->product.part[PRODUCT_MATRIX]);
    const real *entries = rows.first, *operands = matrix->product.part[PRODUCT_OPERAND];
    const int *column = matrix->columns + node->blocks.first,
              *last = matrix->columns + node->blocks.end - 1;
    Octet x = {0}, y = {0}, z = {0}, zero = {0};
    for (; column < last; column += 2, entries += 6) {
        Octet operand = __builtin_shufflevector(OCTET_AT(operands + 4 * (ptrdiff_t)column[0]),
                                                OCTET_AT(operands + 4 * (ptrdiff_t)column[1] - 3),
                                                0, 1, 2, 11, 12, 13, 14, 15);
        add_products(&x, entries, &operand);
        add_products(&y, entries + rows.length, &operand);
        add_products(&z, entries + 2 * rows.length, &operand);
    }
    if (column == last) {
        Octet operand = OCTET_AT(operands + 4 * (ptrdiff_t)column[0]);
        x +=
            __builtin_shufflevector(OCTET_AT(entries) * operand, zero, 0, 1, 2, 11, 12, 13, 14, 15);
        y += __builtin_shufflevector(OCTET_AT(entries + rows.length) * operand, zero, 0, 1, 2, 11,
                                     12, 13, 14, 15);
        z += __builtin_shufflevector(OCTET_AT(entries + 2 * rows.length) * operand, zero, 0, 1, 2,
                                     11, 12, 13, 14, 15);
    }
    /* The first halves hold x and y, and the second halves their second blocks. */
    Octet xy = __builtin_shufflevector(x, y, 0, 1, 2, 3, 8, 9, 10, 11) +
               __builtin_shufflevector(x, y, 3, 4, 5, 6, 11, 12, 13, 14);
    z += __builtin_shufflevector(z, z, 3, 4, 5, 3, 4, 5, 6, 7);
    xy += __builtin_shufflevector(xy, xy, 1, 0, 0, 0, 5, 4, 4, 4) +
          __builtin_shufflevector(xy, xy, 2, 0, 0, 0, 6, 4, 4, 4);
    return v3(xy[0], xy[4], z[0] + z[1] + z[2]);
}
#endif
