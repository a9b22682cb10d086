/* Carries cotangents back through one step, from the state after it to the state before it, the
 * controls and the parameters. The contact problem is differentiated implicitly, and the smooth
 * stages by their adjoints. The iterations of a solver never are. docs/theory.md has the equations.
 */
#pragma once

#include "kernels/adjoint/bodies.h"
#include "kernels/adjoint/integrate.h"
#include "kernels/adjoint/islands.h"
#include "kernels/adjoint/joint_rows.h"
#include "kernels/adjoint/linearize.h"

/* Differentiates the terms of the problem, once z and m are found. */
STX_INLINE void assembly_adjoint(const Adjoint *a) {
    const Pack *p = a->p;
    const Plan *plan = p->plan;
    bool in_fluid = plan->count.body_fluid_geoms > 0; /* A fluid's inertia is in A, but not in b. */
    InertialTerms terms = {a->start, PARAM_VEC3(p, WorldParams, 0, gravity), p->timestep,
                           K(!in_fluid), in_fluid},
                  changes = {a->start, zero3(), 0, 1, false};
    clear_link_cotangents(a);
    inertial_adjoint(a, &terms);
    if (in_fluid)
        inertial_adjoint(a, &changes);
    for (int tree = 0; tree < plan->count.trees; tree++)
        if (plan->chains[tree].is_single_body && !plan->chains[tree].has_equality)
            implicit_gyroscopic_adjoint(a, plan->chains[tree].links.first);
    for (int body = 0; has_external_wrenches(p) && body < plan->count.bodies; body++)
        if (moving_link(plan, plan->bodies[body].link) != NONE)
            external_wrenches_adjoint(a, body);
    for (int index = 0; index < *p->constraint_count; index++) {
        if (is_contact(constraint_at(p, index)->kind))
            contact_adjoint(a, index);
        else if (is_equality(constraint_at(p, index)->kind))
            body_equality_adjoint(a, index);
    }
    joint_rows_adjoint(a);
    /* Recovery reads the dofs' impulses too, so for these stages their cotangent is more than z. */
    copy_words(a->step, a->z, plan->count.dofs);
    for (int tree = 0; tree < plan->count.trees; tree++)
        weigh_island_adjoint(a, tree);
    joint_forces_adjoint(a);
    copy_words(a->z, a->step, plan->count.dofs);
    if (plan->count.acts)
        advance_activations_adjoint(a, a->next + 2 * (ptrdiff_t)plan->count.dofs);
    if (plan->count.moments)
        measure_transmissions_adjoint(a);
    TreeMotion motion = {p->qvel, a->record.dv, a->start,
                         axis_cotangents(&plan->count) ? a->axis : NULL};
    kinematics_adjoint(a, &motion, a->qvel);
    if (plan->has_gravity)
        add_to_param3(a, FIELD_gravity, 0, neg(a->links[NONE].of.acceleration.v));
}

/* Sets the cotangents of the state and the controls from `next`, and adds to the parameters'. */
STX_NOINLINE void step_adjoint(const Adjoint *a) {
    const Pack *p = a->p;
    const Counts *n = &p->plan->count;
    clear_words(a->act, n->acts);
    clear_words(a->ctrl, n->controls);
    clear_words(a->moment, n->moments);
    clear_words(a->axis, axis_cotangents(n) * WORDS(vec6));
    clear_words(a->impulses, n->body_equalities * WORDS(vec3));
    clear_words(a->islands, n->trees * WORDS(IslandCotangents));
    clear_words(a->diagonal, n->dofs);
    for (int link = 0; a->has_params && link < n->links; link++)
        clear_words(&a->links[link].of_inertia, WORDS(RigidInertia));
    integrate_adjoint(a);
    if (a->is_corrected)
        correct_velocity_products_adjoint(a);
    solve_system(a, CONTACT_SYSTEM, a->dv,
                 n->body_equalities && p->job->adjoint.has_impulses ? a->next_impulses : NULL);
    for (int dof = 0; dof < n->dofs; dof++)
        a->diagonal[dof] = mad(-a->z[dof], a->record.dv[dof], a->diagonal[dof]);
    assembly_adjoint(a);
    bool has_inertias = a->has_params && is_per_world(p, TABLE_MassParams);
    for (int body = 0; has_inertias && body < n->bodies; body++)
        if (moving_link(p->plan, p->plan->bodies[body].link) != NONE)
            body_inertia_adjoint(a, body);
}
