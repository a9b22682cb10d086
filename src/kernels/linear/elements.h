/* Turns tetrahedra into compliant rows for Newton's method, by the generalised compliance of
 * Macklin et al., "Non-Smooth Newton Methods for Deformable Multi-Body Dynamics".
 *
 * An element has six rows J_r x = M_r : grad x, for the principal stretches and shears. Each M_r is
 * scaled by l sqrt(k_r / mu), with k_r the energy's curvature along it and l the element's size.
 * The rows are then velocities, and share one compliance. At an iterate dv', with psi_r the
 * energy's derivative, V the volume, beta the damping and a the end_weight(),
 *
 *     R = l^2 / (h V mu (beta + a h)),    e = R h V psi_r + J (beta v - a h dv') / (beta + a h)
 *
 * The principal frames jump from one iterate to the next, so the impulses are carried over as a
 * tensor. */
#pragma once

#include "kernels/data/soft_arrays.h"
#include "kernels/linear/shell_elements.h"
#include "kernels/soft/elasticity.h"

/* Returns M_r for a row of an element's first block (the stretches) or its second (the shears). */
STX_INLINE mat3 element_mode(const ElementWork *work, int half, int row) {
    mat3 u = work->u, v = work->v, mode = m3(zero3(), zero3(), zero3());
    if (half == 0) {
        vec3 stretch = column_of(work->stretches, row);
        mode = mat3_add_outer(mat3_add_outer(mode, mul(u.x, stretch.x), v.x), mul(u.y, stretch.y),
                              v.y);
        return mat3_add_outer(mode, mul(u.z, stretch.z), v.z);
    }
    int i = (row + 1) % 3, j = (row + 2) % 3;
    real size = component(work->shears, row);
    mode = mat3_add_outer(mode, mul(column_of(u, i), size), column_of(v, j));
    return mat3_add_outer(mode, mul(column_of(u, j), size), column_of(v, i));
}

STX_INLINE mat3 gradient_of(const Pack *p, int tet, const real *values) {
    const int *node = p->plan->tets[tet].node;
    mat3 gradient = m3(zero3(), zero3(), zero3());
    for (int k = 1; k < 4; k++)
        gradient = mat3_add_outer(
            gradient, sub(node_vector(p, node[k], values), node_vector(p, node[0], values)),
            shape_gradient(p, tet, k));
    return gradient;
}

/* Returns h V times the first Piola-Kirchhoff stress. */
STX_INLINE mat3 stress_impulse(const Pack *p, int tet, const Stress *stress) {
    return with_singular_values(&stress->f,
                                mul(stress->slope, p->timestep * PARAM(p, TetParams, tet, volume)));
}

/* The rows' own stiffness covers all but this share of the diagonal of the geometric stiffness. */
#define TWIST_SHARE 0.25

STX_INLINE void set_modes(const Pack *p, int tet, const Stress *stress, ElementWork *work) {
    real mu = PARAM(p, TetParams, tet, mu), size = PARAM(p, TetParams, tet, size);
    Eigen stretch = symmetric_eigen(stress->stretch);
    work->u = stress->f.u;
    work->v = stress->f.v;
    for (int k = 0; k < 3; k++) {
        real along = size * square_root(rmax(component(stretch.values, k) / mu, K(MIN_CURVATURE)));
        (&work->stretches.x)[k] = mul(column_of(stretch.vectors, k), along);
        set_component(
            &work->shears, k,
            size * square_root(K(0.5) * rmax(component(stress->shear, k) / mu, K(MIN_CURVATURE))));
    }
    vec3 twist = stress->twist;
    work->twist = K(TWIST_SHARE) * rmax(rmax(rmax(twist.x, twist.y), twist.z), ZERO) *
                  end_weight(p->job) * square(p->timestep) * PARAM(p, TetParams, tet, volume);
}

/* Returns the element's impulses as a tensor, which does not depend on the principal frames. */
STX_INLINE mat3 carried_impulse(const ElementWork *work, const RowBlock blocks[2]) {
    mat3 sum = m3(zero3(), zero3(), zero3());
    ROLLED
    for (int row = 0; row < 6; row++)
        sum = add_scaled_mat3(sum, element_mode(work, row / 3, row % 3),
                              component(blocks[row / 3].vector[IMPULSE], row % 3));
    return sum;
}

/* Builds an element's two blocks at the iterate dv. If dv is NULL, the stress and the impulses are
 * those at the start of the step. */
STX_NOINLINE void linearize_element(const Pack *p, int tet, const real *dv, RowBlock blocks[2]) {
    ElementWork *work = &p->large.tet_work[tet].element;
    real lookahead = end_weight(p->job) * p->timestep, damping = PARAM(p, TetParams, tet, damping);
    mat3 f = deformation(p, tet), f_rate = gradient_of(p, tet, p->qvel),
         none = m3(zero3(), zero3(), zero3());
    mat3 viscous = add_scaled_mat3(none, f_rate, dv ? damping : damping + lookahead),
         impulse = none;
    if (dv) {
        mat3 change = gradient_of(p, tet, dv);
        f = add_scaled_mat3(add_scaled_mat3(f, f_rate, lookahead), change, lookahead);
        viscous = add_scaled_mat3(viscous, change, -lookahead);
        impulse = carried_impulse(work, blocks);
    }
    Stress stress = stress_at(p, tet, f);
    mat3 load = stress_impulse(p, tet, &stress);
    real compliance = square(PARAM(p, TetParams, tet, size)) /
                      (p->timestep * PARAM(p, TetParams, tet, volume) *
                       PARAM(p, TetParams, tet, mu) * (damping + lookahead));
    impulse = dv ? impulse : add_scaled_mat3(none, load, -ONE);
    set_modes(p, tet, &stress, work);
    ROLLED
    for (int row = 0; row < 6; row++) {
        RowBlock *b = &blocks[row / 3];
        mat3 mode = element_mode(work, row / 3, row % 3);
        real inverse = ONE / contract(mode, mode);
        b->compliance = compliance;
        set_component(&b->vector[IMPULSE], row % 3, contract(impulse, mode) * inverse);
        set_component(&b->offset, row % 3,
                      mad(compliance * inverse, contract(load, mode),
                          contract(viscous, mode) / (damping + lookahead)));
    }
}

/* Builds the blocks of all elements, which are the last of the system. */
STX_NOINLINE void linearize_elements(const RowSystem *s, const real *dv) {
    int tets = s->pack.plan->count.tets;
    RowBlock *first = s->scratch.blocks + s->count - count_element_blocks(s->pack.plan);
    team_sync();
    TEAM_FOR(tet, tets) {
        linearize_element(&s->pack, tet, dv, first + 2 * (ptrdiff_t)tet);
    }
    TEAM_FOR(shell, s->pack.plan->count.shells) {
        linearize_shell(&s->pack, shell, dv, first + 2 * ((ptrdiff_t)tets + shell));
    }
    team_sync();
}

/* Returns a diagonal estimate of the geometric stiffness that the rows leave out. */
STX_INLINE real twisting_stiffness(const Pack *p, int dof) {
    int node = p->plan->links[p->plan->dofs[dof].link].node;
    real sum = ZERO;
    if (node == NONE)
        return sum;
    FOR_RANGE(place, p->plan->soft_nodes[node].corners) {
        const ElementCorner *corner = &p->plan->element_corners[place];
        if (!flex_of(p->plan, node)->is_shell) {
            vec3 n = shape_gradient(p, corner->element, corner->place);
            sum = mad(p->large.tet_work[corner->element].element.twist, dot(n, n), sum);
        } else if (corner->place < 3) {
            sum = mad(component(p->large.shell_rows[corner->element].geometric[corner->place],
                                corner->place),
                      end_weight(p->job) * square(p->timestep), sum);
        }
    }
    return sum;
}

/* The twisting stiffness ties smooth modes to the iterate. From the last step's dv, their
 * acceleration would lag the force, and a stressed body would swing ever wider. A node therefore
 * keeps only its own mass's share of that dv, about the mean of a body that is not pinned. */
STX_NOINLINE void limit_warm_start(const Pack *p) {
    TEAM_FOR(flex, p->plan->count.flexes) {
        Range nodes = p->plan->flexes[flex].nodes;
        vec3 momentum = zero3();
        real mass = ZERO;
        bool is_pinned = false;
        for (int side = 0; side < 2 * p->plan->count.body_equalities; side++) {
            int link = p->plan->groups[side / 2].link[side % 2];
            int node = link == NONE ? NONE : p->plan->links[link].node;
            is_pinned |= node >= nodes.first && node < nodes.end;
        }
        FOR_RANGE(index, nodes) {
            const SoftNode *node = &p->plan->soft_nodes[index];
            is_pinned |= node->link == NONE;
            real own = node->link == NONE ? ZERO : p->inertia[node->link].mass;
            momentum = add_scaled(momentum, node_vector(p, index, p->dv), own);
            mass += own;
        }
        vec3 mean = is_pinned ? zero3() : mul(momentum, ONE / mass);
        FOR_RANGE(index, nodes) {
            const SoftNode *node = &p->plan->soft_nodes[index];
            if (node->link == NONE)
                continue;
            real own = p->inertia[node->link].mass, *dv = p->dv + node->dof;
            store3(dv, add_scaled(mean, sub(load3(dv), mean),
                                  own / (own + twisting_stiffness(p, node->dof))));
        }
    }
    team_sync();
}
