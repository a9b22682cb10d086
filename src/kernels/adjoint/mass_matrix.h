/* Forms A, and the derivative N of the velocity products by the speeds, from composite bodies
 * (Singh, Russell and Wensing, "Efficient Analytical Derivatives of Rigid-Body Dynamics using
 * Spatial Vector Algebra"). With the sums over the links beyond both dofs,
 *
 *     A_ij = S_i . sum I S_j,    N_ij = S_i . sum (I Psi_j + B S_j)
 *     Psi = (V_before + V_after) x S,    B S = S x* I V + V x* I S - I (V x S)
 *
 * where V_before and V_after are the velocities on the two sides of the joint. B S is zero for a
 * translation, so B has three columns. */
#pragma once

#include "kernels/adjoint/kinematics.h"
#include "kernels/adjoint/sparse_lu.h"

STX_NOINLINE void form_mass_matrix(const Adjoint *a, MatrixEntry *matrix) {
    const Pack *p = a->p;
    for (int link = 0; link < p->plan->count.links; link++)
        a->composites[link].inertia = p->inertia[link];
    for (int index = p->plan->count.links - 1; index >= 0; index--) {
        const Link *link = &p->plan->links[index];
        const RigidInertia *inertia = &a->composites[index].inertia;
        FOR_RANGE(dof, link->dofs) {
            vec6 momentum = momentum_of(inertia, p->axis[dof]);
            add_to_entry(a->pattern, matrix, dof, dof, a->record.diagonal[dof], ZERO);
            for (int other = dof; other != NONE; other = p->plan->dofs[other].parent) {
                real entry = dot6(p->axis[other], momentum);
                add_to_entry(a->pattern, matrix, dof, other, entry, entry);
            }
        }
        if (link->parent != NONE)
            add_words(&a->composites[link->parent].inertia, inertia, WORDS(RigidInertia));
    }
}

/* Finds each link's own B, and leaves each dof's Psi in `psi`. */
STX_INLINE void find_coriolis_terms(const Adjoint *a, vec6 *psi) {
    const Pack *p = a->p;
    for (int index = 0; index < p->plan->count.links; index++) {
        const Link *link = &p->plan->links[index];
        const RigidInertia *inertia = &p->inertia[index];
        vec6 velocity = a->midpoint[link->parent].velocity;
        for (Range dofs = {0, link->dofs.first}; dofs.end < link->dofs.end;) {
            dofs = joint_motion_dofs(p->plan, dofs.end);
            vec6 before = velocity;
            velocity = add6(velocity, motion_of(p, dofs, a->midpoint_speeds));
            FOR_RANGE(dof, dofs) {
                psi[dof] = add_motion_cross(zero6(), add6(before, velocity), p->axis[dof]);
            }
        }
        vec6 momentum = momentum_of(inertia, velocity);
        ROLLED
        for (int k = 0; k < 3; k++) {
            vec6 s = v6(unit3(k), zero3());
            vec6 column = momentum_of(inertia, add_motion_cross(zero6(), s, velocity));
            a->composites[index].coriolis[k] = add_force_cross(add_force_cross(column, s, momentum),
                                                               velocity, momentum_of(inertia, s));
        }
    }
}

/* Adds h N^T / 2 at the midpoint. form_mass_matrix() must have run. */
STX_NOINLINE void add_coriolis_matrix(const Adjoint *a, MatrixEntry *matrix) {
    const Pack *p = a->p;
    const scalar half_step = p->timestep / 2;
    vec6 *psi = a->dof_vectors;
    find_coriolis_terms(a, psi);
    for (int index = p->plan->count.links - 1; index >= 0; index--) {
        const Link *link = &p->plan->links[index];
        const Composite *own = &a->composites[index];
        const vec6 *b = own->coriolis;
        FOR_RANGE(dof, link->dofs) {
            vec6 s = p->axis[dof], momentum = momentum_of(&own->inertia, s);
            vec6 force = add_scaled6(
                add_scaled6(add_scaled6(momentum_of(&own->inertia, psi[dof]), b[0], s.w.x), b[1],
                            s.w.y),
                b[2], s.w.z);
            vec3 by_turn = v3(dot6(s, b[0]), dot6(s, b[1]), dot6(s, b[2]));
            for (int other = dof; other != NONE; other = p->plan->dofs[other].parent)
                add_to_entry(
                    a->pattern, matrix, dof, other, half_step * dot6(p->axis[other], force),
                    half_step * add_dot(dot6(momentum, psi[other]), by_turn, p->axis[other].w));
        }
        if (link->parent != NONE)
            add_words(a->composites[link->parent].coriolis, b, 3 * WORDS(vec6));
    }
}
