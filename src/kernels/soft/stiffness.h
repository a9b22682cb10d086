/* Adds soft bodies to the problem of a step, linearised at its start. With K the stiffness, beta
 * the damping time and a the weight of the step's end (1, or 1/2 for the midpoint rule),
 *
 *     A += S = h (beta + a h) K,    b += h f - S v
 *
 * K must be positive semidefinite, and is exact at rest in any orientation. A shell's is that of
 * shell.h. With g = R n the rotated gradients of the shape functions, and c the gradients of the
 * material's measure of volume, a tetrahedron's blocks are
 *
 *     K_ab = bulk c_a c_b^T + along (g_a . g_b) I + across g_b g_a^T
 *
 * The three factors bound the true curvature. S is stored in CSR order: a node's three rows follow
 * each other, and each has three numbers for each of the node's blocks. */
#pragma once

#include "kernels/data/soft_arrays.h"
#include "kernels/model/constants.h"
#include "kernels/soft/elasticity.h"
#include "kernels/soft/shell.h"

STX_INLINE real max_component(vec3 a) {
    return rmax(rmax(a.x, a.y), a.z);
}

/* A TetResponse is an element's stress, and the three factors of its stiffness. */
typedef struct TetResponse {
    mat3 rotation;
    mat3 stress;          /* the first Piola-Kirchhoff stress */
    mat3 volume_gradient; /* in F, of the material's measure of volume */
    real bulk, shear, twist;
} TetResponse;

/* This material needs only F = R S. Its curvature against twist is greatest at the least or the
 * greatest sum of two stretches, which the deviator of S bounds. */
STX_INLINE TetResponse corotational_response(mat3 f, real mu, real lambda) {
    mat3 r = nearest_rotation(f), zero = m3(zero3(), zero3(), zero3()),
         strain = add_scaled_mat3(f, r, -ONE);
    real dilation = contract(r, strain), slope = mad(lambda, dilation, -2 * mu);
    real spread = square_root(K(2.0 / 3) *
                              rmax(contract(strain, strain) - K(1.0 / 3) * square(dilation), ZERO));
    real pair_sum =
        rmax(mad(K(2.0 / 3), dilation, splat(2)) - spread * sign_of(slope), K(MIN_STRETCH_SUM));
    TetResponse found = {
        r,      add_scaled_mat3(add_scaled_mat3(zero, strain, 2 * mu), r, lambda * dilation),
        r,      lambda,
        2 * mu, 2 * (mu + slope / pair_sum)};
    return found;
}

STX_NOINLINE TetResponse neo_hookean_response(mat3 f, real mu, real lambda) {
    Stress own = neo_hookean_stress(svd3(f), mu, lambda);
    real twist = max_component(own.twist), areas = dot(own.volume_gradient, own.volume_gradient);
    TetResponse found = {with_singular_values(&own.f, v3(ONE, ONE, ONE)),
                         with_singular_values(&own.f, own.slope),
                         with_singular_values(&own.f, own.volume_gradient),
                         mad(mu, ONE - 3 / rmax(areas, splat(3)), lambda),
                         rmax(max_component(own.shear), mad(splat(2), twist, -mu)),
                         twist};
    return found;
}

STX_INLINE void prepare_tet(const Pack *p, int tet, TetStiffness *work) {
    real h = p->timestep, volume = PARAM(p, TetParams, tet, volume),
         mu = PARAM(p, TetParams, tet, mu), lambda = PARAM(p, TetParams, tet, lambda);
    mat3 f = deformation(p, tet);
    TetResponse own = p->plan->tets[tet].is_neo_hookean ? neo_hookean_response(f, mu, lambda)
                                                        : corotational_response(f, mu, lambda);
    real scale = h * volume * mad(end_weight(p->job), h, PARAM(p, TetParams, tet, damping));
    real twist = rmax(mad(K(-IGNORED_TWIST_STIFFNESS), mu, own.twist), ZERO);
    work->along = K(0.5) * scale * (own.shear + twist);
    work->across = K(0.5) * scale * (own.shear - twist);
    work->bulk = scale * own.bulk;
    UNROLLED
    for (int corner = 0; corner < 4; corner++) {
        vec3 n = shape_gradient(p, tet, corner);
        vec3 rotated = rotate(own.rotation, n);
        work->rotated_gradient[corner] = rotated;
        work->volume_gradient[corner] =
            sel3(p->plan->tets[tet].is_neo_hookean, rotate(own.volume_gradient, n), rotated);
        work->impulse[corner] = rotate(own.stress, mul(n, -h * volume));
    }
}

/* NodeRows points to a node's three rows of S, each of `length` numbers. */
typedef struct NodeRows {
    real *first;
    ptrdiff_t length;
} NodeRows;

STX_INLINE NodeRows rows_of_node(const SoftNode *node, real *matrix) {
    NodeRows rows = {matrix + 9 * (ptrdiff_t)node->blocks.first,
                     3 * (ptrdiff_t)(node->blocks.end - node->blocks.first)};
    return rows;
}

/* Returns the transpose of a block of S, so the result's columns are the block's rows. */
STX_INLINE mat3 block_rows(NodeRows rows, int block) {
    const real *first = rows.first + 3 * (ptrdiff_t)block;
    return m3(load3(first), load3(first + rows.length), load3(first + 2 * rows.length));
}

STX_INLINE int diagonal_block(const Plan *plan, const SoftNode *node) {
    const ElementCorner *corner = &plan->element_corners[node->corners.first];
    return corner->block[corner->place];
}

/* Stores such a transpose, with `diagonal` times the identity added. */
STX_INLINE void store_block(NodeRows rows, int block, mat3 m, real diagonal) {
    real *first = rows.first + 3 * (ptrdiff_t)block;
    store3(first, v3(m.x.x + diagonal, m.x.y, m.x.z));
    store3(first + rows.length, v3(m.y.x, m.y.y + diagonal, m.y.z));
    store3(first + 2 * rows.length, v3(m.z.x, m.z.y, m.z.z + diagonal));
}

STX_INLINE void add_corner_blocks(const ElementCorner *corner, const TetStiffness *work,
                                  NodeRows rows) {
    vec3 g = work->rotated_gradient[corner->place],
         c = mul(work->volume_gradient[corner->place], work->bulk);
    vec3 across = mul(g, work->across);
    UNROLLED
    for (int other = 1; other < 4; other++) {
        int k = (corner->place + other) & 3;
        mat3 block =
            mat3_add_outer(block_rows(rows, corner->block[k]), work->volume_gradient[k], c);
        block = mat3_add_outer(block, across, work->rotated_gradient[k]);
        store_block(rows, corner->block[k], block, work->along * dot(g, work->rotated_gradient[k]));
    }
}

/* Adds a shell's blocks to a node's rows, and returns its impulse on that node. */
STX_NOINLINE vec3 add_shell_blocks(const Pack *p, const ElementCorner *corner,
                                   const ShellRows *work, NodeRows rows) {
    real h = p->timestep, lookahead = end_weight(p->job) * h;
    vec3 impulse = zero3();
    for (int index = corner->place < 3 ? STRETCHING : BENDING; index <= BENDING; index++) {
        ShellPart part = (ShellPart)index;
        mat3 own = row_gradients(work, part, corner->place);
        impulse = add_product(impulse, own, mul(work->value[part], -h));
        real scale = h * (lookahead + shell_damping(p, corner->element, part));
        own = transpose(m3(mul(own.x, scale), mul(own.y, scale), mul(own.z, scale)));
        for (int k = 0; k < count_row_nodes(part); k++) {
            if (corner->block[k] == NONE || k == corner->place)
                continue;
            mat3 block = block_rows(rows, corner->block[k]), other = row_gradients(work, part, k);
            real geometric = part == STRETCHING
                                 ? h * lookahead * component(work->geometric[corner->place], k)
                                 : ZERO;
            store_block(rows, corner->block[k],
                        m3(add_product(block.x, other, own.x), add_product(block.y, other, own.y),
                           add_product(block.z, other, own.z)),
                        geometric);
        }
    }
    return impulse;
}

/* ElementWorks points to the working memory of all elements. */
typedef struct ElementWorks {
    TetWork *tets;
    ShellRows *shells;
} ElementWorks;

/* Fills a node's rows of S, and returns its part of b. The blocks of a row sum to zero, which gives
 * the diagonal one. S v then needs only relative velocities, and a fast body rounds no worse than
 * one at rest. */
STX_INLINE vec3 assemble_node(const Pack *p, int index, ElementWorks work, real *matrix) {
    const SoftNode *node = &p->plan->soft_nodes[index];
    NodeRows rows = rows_of_node(node, matrix);
    vec3 impulse = zero3(), velocity = node_vector(p, index, p->qvel);
    for (ptrdiff_t k = 0; k < 3 * rows.length; k++)
        rows.first[k] = ZERO;
    FOR_RANGE(entry, node->corners) {
        const ElementCorner *corner = &p->plan->element_corners[entry];
        if (flex_of(p->plan, index)->is_shell) {
            impulse =
                add(impulse, add_shell_blocks(p, corner, &work.shells[corner->element], rows));
            continue;
        }
        const TetStiffness *tet = &work.tets[corner->element].stiffness;
        impulse = add(impulse, tet->impulse[corner->place]);
        add_corner_blocks(corner, tet, rows);
    }
    mat3 diagonal = m3(zero3(), zero3(), zero3());
    FOR_RANGE(block, node->blocks) {
        mat3 own = block_rows(rows, block - node->blocks.first);
        impulse =
            add(impulse,
                unrotate(own, sub(velocity, node_vector(p, p->plan->columns[block], p->qvel))));
        diagonal = m3(sub(diagonal.x, own.x), sub(diagonal.y, own.y), sub(diagonal.z, own.z));
    }
    store_block(rows, diagonal_block(p->plan, node), diagonal, ZERO);
    return impulse;
}

/* Fills S, and adds the elastic impulses to the nodes' `bias`. Fixed nodes keep their columns,
 * which a product multiplies by zeros. */
STX_STAGE void assemble_stiffness(const Pack *p, ElementWorks work, real *matrix) {
    TEAM_FOR(tet, p->plan->count.tets) {
        prepare_tet(p, tet, &work.tets[tet].stiffness);
    }
    TEAM_FOR(shell, p->plan->count.shells) {
        evaluate_shell(p, shell, NULL, ZERO, &work.shells[shell]);
    }
    team_sync();
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        int link = p->plan->soft_nodes[index].link;
        if (link != NONE)
            p->bias[link].v = add(p->bias[link].v, assemble_node(p, index, work, matrix));
    }
    team_sync();
}
