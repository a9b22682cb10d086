/* Differentiates the correction c that moves the velocity products to the midpoint; see
 * pipeline/velocity_products.h. It solves
 *
 *     A c + h (n(v') - n(v)) = J^T mu,    J c + h (a(v') - a(v)) + R mu = 0
 *
 * for the equalities alone, with v' = v + (dv + c) / 2. The matrix leaves out how a(v') depends on
 * c, which is of second order in the angle that a tree turns in a step. */
#pragma once

#include "kernels/adjoint/conditioning.h"
#include "kernels/adjoint/equalities.h"
#include "kernels/adjoint/link_forces.h"

STX_INLINE mask is_corrected(const Adjoint *a, int tree) {
    return less(ZERO, a->record.is_corrected[a->p->plan->couplings[tree].first_tree]);
}

STX_NOINLINE void linearize_velocity_products(const Adjoint *a, int entries, mask healthy) {
    const Pack *p = a->p;
    for (int dof = 0; dof < p->plan->count.dofs; dof++)
        a->midpoint_speeds[dof] =
            mad(splat(K(0.5)), a->record.dv[dof] + a->record.correction[dof], p->qvel[dof]);
    move_links(p, a->midpoint_speeds, a->record.correction, a->midpoint);
    linearize_midpoint_rows(a);
    copy_matrix(bare_matrix(a, MIDPOINT_SYSTEM), bare_matrix(a, CONTACT_SYSTEM), entries);
    add_coriolis_matrix(a, bare_matrix(a, MIDPOINT_SYSTEM));
    factor_system(a, MIDPOINT_SYSTEM, entries);
    a->rounds[MIDPOINT_SYSTEM] = ONE;
    if (p->plan->count.equalities)
        count_rounds(a, MIDPOINT_SYSTEM, healthy);
}

/* Differentiates the terms at the midpoint, or those at the start of the step. */
STX_NOINLINE void correction_pass(const Adjoint *a, bool at_midpoint, real *of_speeds) {
    const Pack *p = a->p;
    InertialTerms terms = {at_midpoint ? a->midpoint : a->start, zero3(),
                           at_midpoint ? p->timestep : -p->timestep, K(at_midpoint), false};
    clear_link_cotangents(a);
    inertial_adjoint(a, &terms);
    for (int index = 0; index < equality_count(p); index++) {
        int own = p->plan->equalities[index].body_equality;
        if (own == NONE)
            continue;
        const BodyConstraint *c = constraint_at(p, own);
        vec3 of_u = neg(multiplier_of(a, own));
        RelativeCotangents of = {zero3(), zero3(), zero3(), mul(of_u, splat(terms.duration))};
        if (at_midpoint) {
            of.z = sel3(is_corrected(a, tree_of(p, c->link[0])), a->record.equality_impulse[index],
                        zero3());
            of.change = of_u;
        }
        relative_motion_adjoint(a, c, terms.links, &of);
    }
    TreeMotion motion = {at_midpoint ? a->midpoint_speeds : p->qvel, a->record.correction,
                         terms.links, NULL};
    kinematics_adjoint(a, &motion, of_speeds);
}

/* Takes the cotangent of the corrected dv in `dv`, and leaves that of the solver's there. */
STX_NOINLINE void correct_velocity_products_adjoint(const Adjoint *a) {
    const Pack *p = a->p;
    int dofs = p->plan->count.dofs;
    real *temporary = a->diagonal;
    for (int dof = 0; dof < dofs; dof++)
        temporary[dof] =
            sel(is_corrected(a, tree_of(p, p->plan->dofs[dof].link)), a->dv[dof], ZERO);
    solve_system(a, MIDPOINT_SYSTEM, temporary, NULL);
    clear_words(temporary, dofs);
    correction_pass(a, true, temporary);
    correction_pass(a, false, a->qvel);
    for (int dof = 0; dof < dofs; dof++) {
        a->qvel[dof] += temporary[dof];
        a->dv[dof] = mad(splat(K(0.5)), temporary[dof], a->dv[dof]);
        a->diagonal[dof] = -a->z[dof] * a->record.correction[dof];
    }
}
