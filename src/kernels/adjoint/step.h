/* Carries cotangents back through one step, from the state after it to the state before it, the
 * controls and the parameters. The contact problem is differentiated implicitly, and the smooth
 * stages by their adjoints. The iterations of a solver never are. docs/theory.md has the equations.
 *
 * One thread takes a cotangent all the way. A GPU's threads share the rows of a Jacobian. */
#pragma once

#include "kernels/adjoint/bodies.h"
#include "kernels/adjoint/integrate.h"
#include "kernels/adjoint/joint_rows.h"
#include "kernels/adjoint/linearize.h"

/* Differentiates the terms of the problem, once z and m are found. */
STX_INLINE void assembly_adjoint(const Adjoint *a) {
    const Pack *p = a->p;
    const Plan *plan = p->plan;
    InertialTerms terms = {a->start, PARAM_VEC3(p, WorldParams, 0, gravity), p->timestep, 1};
    clear_link_cotangents(a);
    inertial_adjoint(a, &terms);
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
    joint_forces_adjoint(a);
    joint_rows_adjoint(a);
    if (plan->count.acts)
        advance_activations_adjoint(a, a->next + 2 * (ptrdiff_t)plan->count.dofs);
    if (plan->count.moments)
        measure_transmissions_adjoint(a);
    TreeMotion motion = {p->qvel, a->record.dv, a->start, plan->count.moments ? a->axis : NULL};
    kinematics_adjoint(a, &motion, a->qvel);
    if (plan->has_gravity)
        add_to_param3(a, FIELD_gravity, 0, a->links[NONE].of.acceleration.v);
}

/* Sets the cotangents of the state and the controls from `next`, and adds to the parameters'. */
STX_NOINLINE void step_adjoint(const Adjoint *a) {
    const Pack *p = a->p;
    const Counts *n = &p->plan->count;
    clear_words(a->act, n->acts);
    clear_words(a->ctrl, n->controls);
    clear_words(a->moment, n->moments);
    clear_words(a->axis, n->moments ? n->dofs * WORDS(vec6) : 0);
    clear_words(a->diagonal, n->dofs);
    for (int link = 0; a->has_params && link < n->links; link++)
        clear_words(&a->links[link].of_inertia, WORDS(RigidInertia));
    integrate_adjoint(a);
    if (a->is_corrected)
        correct_velocity_products_adjoint(a);
    solve_system(a, CONTACT_SYSTEM, a->dv);
    for (int dof = 0; dof < n->dofs; dof++)
        a->diagonal[dof] = mad(-a->z[dof], a->record.dv[dof], a->diagonal[dof]);
    assembly_adjoint(a);
    bool has_inertias = a->has_params && is_per_world(p, TABLE_MassParams);
    for (int body = 0; has_inertias && body < n->bodies; body++)
        if (moving_link(p->plan, p->plan->bodies[body].link) != NONE)
            body_inertia_adjoint(a, body);
}

/* Rows is one row of a caller's array in each of the pack's worlds. */
typedef struct Rows {
    scalar *first;
    ptrdiff_t pitch;
    int width;
} Rows;

/* The array has `count` rows of some width for each world. */
STX_INLINE Rows rows_at(const Pack *p, const void *array, ptrdiff_t count, ptrdiff_t index,
                        int width) {
    Rows rows = {(scalar *)array + (p->first_world * count + index) * width, count * width, width};
    return rows;
}

STX_NOINLINE void load_rows(const Pack *p, Rows rows, real *values) {
    for (int k = 0; k < rows.width; k += LANES)
        load_tile(p, rows.first + k, rows.pitch, rows.width - k < LANES ? rows.width - k : LANES,
                  values + k);
}

/* Writes the chosen worlds, with NaN in those that are not `valid`. */
STX_NOINLINE void store_rows(const Pack *p, Rows rows, const real *values, mask valid) {
    LaneSet chosen = chosen_lanes(p);
    for (int k = 0; k < rows.width; k += LANES)
        store_tile(rows.first + k, rows.pitch, rows.width - k < LANES ? rows.width - k : LANES,
                   values + k, chosen & lanes_of(valid));
    FOR_LANES(lane, chosen & ~lanes_of(valid)) {
        for (int k = 0; k < rows.width; k++)
            rows.first[lane * rows.pitch + k] = (scalar)NAN;
    }
}

STX_INLINE Rows state_rows(const Pack *p, int cotangent) {
    const AdjointQuery *query = &p->job->adjoint;
    int entries = state_entries(&p->plan->count);
    return rows_at(p, query->by_state, query->is_jacobian ? entries : 1, cotangent, entries);
}

STX_INLINE Rows ctrl_rows(const Pack *p, int cotangent) {
    const AdjointQuery *query = &p->job->adjoint;
    const Counts *n = &p->plan->count;
    return query->is_jacobian
               ? rows_at(p, query->by_ctrl, state_entries(n), cotangent, n->controls)
               : rows_at(p, query->by_ctrl, query->frames, query->frame, n->controls);
}

/* Adds the loss's derivatives by the state at the end of this frame to `next`. */
STX_INLINE void add_loss(const Adjoint *a) {
    const Pack *p = a->p;
    const Counts *n = &p->plan->count;
    const AdjointQuery *query = &p->job->adjoint;
    const void *given[3] = {query->qpos, query->qvel, query->act};
    const int widths[3] = {n->qpos, n->dofs, n->acts};
    ROLLED
    for (int part = 0; part < 3; part++) {
        if (!given[part])
            continue;
        load_rows(p, rows_at(p, given[part], query->frames, query->frame, widths[part]), a->words);
        if (part == 0)
            add_qpos_cotangent(a, a->words);
        else
            add_words(a->next + (ptrdiff_t)part * n->dofs, a->words, widths[part]);
    }
}

/* Starts the parameters' cotangents. One that has no derivative is NaN, as is a muscle's curve. */
STX_NOINLINE void start_params(const Adjoint *a) {
    const Pack *p = a->p;
    for (int field = 0; field < PARAMETER_COUNT; field++) {
        real *words = param_cotangent(a, (Field)field);
        for (int k = 0; words && k < p->job->row_words[field]; k++) {
            bool is_curve = (field == FIELD_actuator_gainprm &&
                             p->plan->actuators[k / 10].gain_type == GAIN_MUSCLE) ||
                            (field == FIELD_actuator_biasprm &&
                             p->plan->actuators[k / 10].bias_type == BIAS_MUSCLE);
            words[k] = is_differentiable((Parameter)field) && !is_curve ? ZERO : splat((scalar)NAN);
        }
    }
}

/* Carries one of the query's cotangents through the step. */
STX_NOINLINE void carry_cotangent(const Adjoint *a, int cotangent, mask healthy) {
    const Pack *p = a->p;
    const Counts *n = &p->plan->count;
    const AdjointQuery *query = &p->job->adjoint;
    Rows params = rows_at(p, query->by_params, 1, 0, a->has_params ? p->job->varied_words : 0);
    if (query->is_last_step) {
        clear_words(a->next, state_entries(n));
        a->next[cotangent] = query->is_jacobian ? ONE : ZERO;
        start_params(a);
    } else {
        load_rows(p, state_rows(p, cotangent), a->next);
        load_rows(p, params, a->params);
        healthy &= at_most(a->next[0], a->next[0]); /* A later step was flagged. */
    }
    if (query->ends_frame)
        add_loss(a);
    if (any_lane(healthy))
        step_adjoint(a);
    if (!query->ends_frame) {
        load_rows(p, ctrl_rows(p, cotangent), a->words);
        add_words(a->ctrl, a->words, n->controls);
    }
    store_rows(p, state_rows(p, cotangent), a->qpos, healthy);
    store_rows(p, ctrl_rows(p, cotangent), a->ctrl, healthy);
    store_rows(p, params, a->params, healthy);
}

STX_INLINE void run_adjoint(const Pack *p) {
    mask chosen = lanes_mask(chosen_lanes(p));
    if (!pack_any(chosen))
        return;
    Adjoint a;
    init_adjoint(&a, p);
    gather_state(p);
    gather_warm_start(p, false);
    mask healthy = chosen & less(ZERO, *a.record.is_healthy);
    linearize_step(&a, healthy);
    int cotangents = p->job->adjoint.is_jacobian ? state_entries(&p->plan->count) : 1;
    int threads = TEAM_SIZE < ADJOINT_THREADS ? TEAM_SIZE : ADJOINT_THREADS;
    for (int cotangent = TEAM_RANK;
         TEAM_RANK < threads && any_lane(chosen) && cotangent < cotangents; cotangent += threads)
        carry_cotangent(&a, cotangent, healthy);
}
