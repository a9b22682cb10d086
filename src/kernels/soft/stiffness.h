/* Adds soft bodies to the problem of a step, linearised at its start. With K the stiffness, beta
 * the damping time and a the weight of the step's end (1, or 1/2 for the midpoint rule),
 *
 *     A += S = h (beta + a h) K,    b += h f - S v
 *
 * K must be positive semidefinite, and is exact at rest in any orientation. With g = R n the
 * rotated gradients of the shape functions, and c the gradients of the material's measure of
 * volume, an element's blocks are
 *
 *     K_ab = bulk c_a c_b^T + along (g_a . g_b) I + across g_b g_a^T
 *
 * The three factors bound the true curvature. S is stored in CSR order: a node's three rows follow
 * each other, and each has three numbers for each of the node's blocks. */
#pragma once

#include "kernels/data/soft_arrays.h"
#include "kernels/model/constants.h"
#include "kernels/soft/elasticity.h"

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

STX_INLINE void add_corner_blocks(const TetCorner *corner, const TetStiffness *work,
                                  NodeRows rows) {
    vec3 g = work->rotated_gradient[corner->place],
         c = mul(work->volume_gradient[corner->place], work->bulk);
    vec3 across = mul(g, work->across);
    UNROLLED
    for (int k = 0; k < 4; k++) {
        mat3 block =
            mat3_add_outer(block_rows(rows, corner->block[k]), work->volume_gradient[k], c);
        block = mat3_add_outer(block, across, work->rotated_gradient[k]);
        real along = work->along * dot(g, work->rotated_gradient[k]);
        real *first = rows.first + 3 * (ptrdiff_t)corner->block[k];
        store3(first, v3(block.x.x + along, block.x.y, block.x.z));
        store3(first + rows.length, v3(block.y.x, block.y.y + along, block.y.z));
        store3(first + 2 * rows.length, v3(block.z.x, block.z.y, block.z.z + along));
    }
}

/* Fills a node's rows of S, and returns its part of b. The blocks of a row sum to zero, so S v
 * needs only relative velocities, and a fast body rounds no worse than one at rest. */
STX_INLINE vec3 assemble_node(const Pack *p, int index, const TetWork *tets, real *matrix) {
    const SoftNode *node = &p->plan->soft_nodes[index];
    NodeRows rows = rows_of_node(node, matrix);
    vec3 impulse = zero3(), velocity = node_vector(p, index, p->qvel);
    for (ptrdiff_t k = 0; k < 3 * rows.length; k++)
        rows.first[k] = ZERO;
    FOR_RANGE(entry, node->corners) {
        const TetCorner *corner = &p->plan->tet_corners[entry];
        impulse = add(impulse, tets[corner->tet].stiffness.impulse[corner->place]);
        add_corner_blocks(corner, &tets[corner->tet].stiffness, rows);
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
STX_STAGE void assemble_stiffness(const Pack *p, TetWork *tets, real *matrix) {
    TEAM_FOR(tet, p->plan->count.tets) {
        prepare_tet(p, tet, &tets[tet].stiffness);
    }
    team_sync();
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        int link = p->plan->soft_nodes[index].link;
        if (link != NONE)
            p->bias[link].v = add(p->bias[link].v, assemble_node(p, index, tets, matrix));
    }
    team_sync();
}
