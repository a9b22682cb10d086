/* Answers an AdjointQuery for one step, and moves the cotangents between the caller's arrays and
 * the pack. One thread takes a cotangent all the way, and a GPU's threads share the rows of a
 * Jacobian. */
#pragma once

#include "kernels/adjoint/step.h"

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

STX_INLINE Rows impulse_rows(const Pack *p, int cotangent) {
    const AdjointQuery *query = &p->job->adjoint;
    const Counts *n = &p->plan->count;
    return rows_at(p, query->by_impulses, query->is_jacobian ? state_entries(n) : 1, cotangent,
                   3 * n->body_equalities);
}

STX_NOINLINE void store_inputs(const Adjoint *a, int cotangent, mask healthy) {
    store_rows(a->p, state_rows(a->p, cotangent), a->qpos, healthy);
    store_rows(a->p, ctrl_rows(a->p, cotangent), a->ctrl, healthy);
    store_rows(a->p, impulse_rows(a->p, cotangent), (const real *)a->impulses, healthy);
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
        start_params(a);
    } else {
        load_rows(p, state_rows(p, cotangent), a->next);
        load_rows(p, params, a->params);
        healthy &= at_most(a->next[0], a->next[0]); /* A later step was flagged. */
    }
    if (query->has_impulses)
        load_rows(p, impulse_rows(p, cotangent), (real *)a->next_impulses);
    if (query->ends_frame)
        add_loss(a);
    if (any_lane(healthy))
        step_adjoint(a);
    if (!query->ends_frame) {
        load_rows(p, ctrl_rows(p, cotangent), a->words);
        add_words(a->ctrl, a->words, n->controls);
    }
    store_inputs(a, cotangent, healthy);
    store_rows(p, params, a->params, healthy);
}

STX_INLINE void set_unit_cotangent(const Adjoint *a, int entry) {
    clear_words(a->next, state_entries(&a->p->plan->count));
    a->next[entry] = ONE;
}

STX_INLINE void find_jacobian_row(const Adjoint *a, int entry, mask healthy) {
    set_unit_cotangent(a, entry);
    if (any_lane(healthy))
        step_adjoint(a);
    store_inputs(a, entry, healthy);
}

/* Finds the rows of some dofs that move together. Those of their positions follow from those of
 * their speeds, by the integrator alone. */
STX_NOINLINE void find_jacobian_rows(const Adjoint *a, Range dofs, mask healthy) {
    const Counts *n = &a->p->plan->count;
    int width = input_entries(n);
    FOR_RANGE(dof, dofs) {
        find_jacobian_row(a, n->dofs + dof, healthy);
        for (int k = 0; k < width; k++)
            a->words[(dof - dofs.first) * width + k] = a->qpos[k];
    }
    FOR_RANGE(position, dofs) {
        set_unit_cotangent(a, position);
        integrate_adjoint(a);
        clear_words(a->qvel, width - n->dofs);
        FOR_RANGE(dof, dofs) {
            for (int k = 0; k < width; k++)
                a->qpos[k] = mad(a->dv[dof], a->words[(dof - dofs.first) * width + k], a->qpos[k]);
        }
        store_inputs(a, position, healthy);
    }
}

/* Runs the items of the query that fall to one of some threads. */
STX_INLINE void answer_query(const Adjoint *a, int thread, int threads, mask healthy) {
    const Plan *plan = a->p->plan;
    const AdjointQuery *query = &a->p->job->adjoint;
    int entries = state_entries(&plan->count);
    if (!query->is_jacobian || !query->is_last_step) {
        for (int cotangent = thread; cotangent < (query->is_jacobian ? entries : 1);
             cotangent += threads)
            carry_cotangent(a, cotangent, healthy);
        return;
    }
    Range dofs = {0, 0};
    for (int item = 0; dofs.end < plan->count.dofs; item++) {
        dofs = joint_motion_dofs(plan, dofs.end);
        if (item % threads == thread)
            find_jacobian_rows(a, dofs, healthy);
    }
    for (int entry = 2 * plan->count.dofs + thread; entry < entries; entry += threads)
        find_jacobian_row(a, entry, healthy);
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
    int threads = TEAM_SIZE < p->job->adjoint_threads ? TEAM_SIZE : p->job->adjoint_threads;
    if (TEAM_RANK < threads && any_lane(chosen))
        answer_query(&a, TEAM_RANK, threads, healthy);
}
