/* Gives one node's part of S x, where S is the stiffness matrix. On a GPU, cuSPARSE has already
 * formed the whole product. */
#pragma once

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
typedef scalar Octet __attribute__((vector_size(8 * sizeof(scalar)), aligned(sizeof(scalar))));

#define OCTET_AT(words) (*(const Octet *)(words))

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
        x += OCTET_AT(entries) * operand;
        y += OCTET_AT(entries + rows.length) * operand;
        z += OCTET_AT(entries + 2 * rows.length) * operand;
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
    x += __builtin_shufflevector(x, x, 3, 4, 5, 3, 4, 5, 6, 7);
    y += __builtin_shufflevector(y, y, 3, 4, 5, 3, 4, 5, 6, 7);
    z += __builtin_shufflevector(z, z, 3, 4, 5, 3, 4, 5, 6, 7);
    return v3(x[0] + x[1] + x[2], y[0] + y[1] + y[2], z[0] + z[1] + z[2]);
}
#endif
