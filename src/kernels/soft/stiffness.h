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

/* Returns the stiffness against twist, less a small part that would only brake a rolling body. */
STX_INLINE real twist_stiffness(const Stress *stress, real mu) {
    return rmax(mad(K(-IGNORED_TWIST_STIFFNESS), mu, max_component(stress->twist)), ZERO);
}

STX_INLINE void prepare_tet(const Pack *p, int tet, TetStiffness *work) {
    Stress stress = stress_at(p, tet, deformation(p, tet));
    real h = p->timestep, volume = PARAM(p, TetParams, tet, volume),
         mu = PARAM(p, TetParams, tet, mu);
    real scale = h * volume * mad(end_weight(p->job), h, PARAM(p, TetParams, tet, damping));
    real twist = twist_stiffness(&stress, mu), shear = max_component(stress.shear);
    real bulk = PARAM(p, TetParams, tet, lambda);
    if (p->plan->tets[tet].is_neo_hookean) {
        shear = rmax(shear, mad(splat(2), max_component(stress.twist), -mu));
        bulk =
            mad(mu, ONE - 3 / rmax(dot(stress.volume_gradient, stress.volume_gradient), splat(3)),
                bulk);
    }
    work->along = K(0.5) * scale * (shear + twist);
    work->across = K(0.5) * scale * (shear - twist);
    work->bulk = scale * bulk;
    UNROLLED
    for (int corner = 0; corner < 4; corner++) {
        vec3 n = unrotate(stress.f.v, shape_gradient(p, tet, corner));
        work->rotated_gradient[corner] = rotate(stress.f.u, n);
        work->volume_gradient[corner] = rotate(stress.f.u, times(stress.volume_gradient, n));
        work->impulse[corner] = rotate(stress.f.u, mul(times(stress.slope, n), -h * volume));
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
    for (int k = 0; k < 4; k++) {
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
            if (corner->block[k] == NONE)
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

/* Fills a node's rows of S, and returns its part of b. The blocks of a row sum to zero, so S v
 * needs only relative velocities, and a fast body rounds no worse than one at rest. */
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
    FOR_RANGE(block, node->blocks) {
        vec3 relative_velocity = sub(velocity, node_vector(p, p->plan->columns[block], p->qvel));
        impulse =
            add(impulse, unrotate(block_rows(rows, block - node->blocks.first), relative_velocity));
    }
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
