/* Relinearises a pack's constraints for the reference's Newton solver. */
#include "host/reference/pack_motion.h"

#include "host/model/compile/joint_space.h"
#include "kernels/constraints/relinearize.h"
#include "kernels/solvers/admm/penalties.h"

typedef struct PackMotion {
    const Pack *pack;
    Trial trial;
    double *row; /* one dense row of J */
} PackMotion;

static void update_body_constraint(const PackMotion *m, const BodyConstraint *contact,
                                   Problem *problem, const Constraint *c) {
    vec3 point[2], offset = relinearize_body_constraint(&m->trial, contact, point);
    mat3 axes = constraint_axes(m->pack, contact);
    for (int k = 0; k < c->rows; k++) {
        vec3 axis = column_of(axes, k);
        dense_zero(m->row, problem->dofs);
        for (int side = 0; side < 2; side++)
            add_generalized_force(
                &m->trial.after, contact->link[side],
                row_wrench(is_angular(contact->kind), point[side], side ? neg(axis) : axis),
                m->row);
        problem_set_row(problem, c->first_row + k, m->row);
        problem->e[c->first_row + k] = dot(offset, axis);
    }
}

static void update_joint_row(const PackMotion *m, int row, Problem *problem, const Constraint *c) {
    const Pack *after = &m->trial.after;
    problem->e[c->first_row] = relinearize_row(&m->trial, row);
    dense_zero(m->row, problem->dofs);
    FOR_ROW_ENTRIES(entry, after, row) {
        m->row[after->plan->row_entries[entry].dof] += after->coefficient[entry];
    }
    problem_set_row(problem, c->first_row, m->row);
}

static void update_rows(void *context, Problem *problem) {
    const PackMotion *m = context;
    const Pack *p = m->pack;
    const Constraint *c = problem->constraints;
    move_trial(&m->trial, problem->v);
    for (int index = 0; index < *p->constraint_count; index++, c++)
        if (relinearizes_body_constraint(p, constraint_at(p, index)))
            update_body_constraint(m, constraint_at(p, index), problem, c);
    for (int row = 0; row < p->plan->count.rows; c += row_is_active(p, row++))
        if (relinearizes_row(p, row))
            update_joint_row(m, row, problem, c);
}

void enable_relinearization(const Pack *p, Problem *problem) {
    if (!has_rows_to_relinearize(p))
        return;
    PackMotion *m = ARENA_ARRAY(&problem->arena, PackMotion, 1);
    double *row = ARENA_ARRAY(&problem->arena, double, problem->dofs);
    if (!m || !row)
        return;
    m->pack = p;
    m->row = row;
    init_trial(p, &m->trial);
    problem->relinearize = update_rows;
    problem->context = m;
}
