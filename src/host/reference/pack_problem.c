#include "host/reference/pack_problem.h"

#include "host/model/joint_space.h"
#include "kernels/solvers/penalties.h"

ProblemSize largest_problem(const Job *job) {
    const Counts *n = &job->plan.count;
    int contacts = job->capacity;
    return (ProblemSize){.dofs = n->dofs,
                         .constraints = contacts + n->rows,
                         .rows = 3 * contacts + n->rows,
                         .sides = 2 * contacts + n->sides,
                         .side_rows = 6 * contacts + n->sides};
}

static Constraint *add_constraint(Problem *problem, int rows) {
    ProblemSize *size = &problem->size;
    Constraint *c = &problem->constraints[size->constraints++];
    *c = (Constraint){.first_row = size->rows, .rows = rows, .first_side = size->sides};
    dense_zero(problem->R + size->rows, rows);
    size->rows += rows;
    return c;
}

/* Returns its rows of J_s, zeroed. */
static double *add_side(Problem *problem, Constraint *c, ConstraintSide side) {
    ProblemSize *size = &problem->size;
    double *rows = ROW(problem->side_J, size->side_rows, size->dofs);
    dense_zero(rows, (ptrdiff_t)c->rows * size->dofs);
    side.first_row = size->side_rows;
    problem->sides[size->sides++] = side;
    size->side_rows += c->rows;
    c->sides++;
    return rows;
}

/* The k-th of the normal and two tangents, in the coordinates of the contact's own rows. */
static vec3 contact_axis(const Contact *contact, int k) {
    mat3 basis = contact->kind >= CONTACT_PIN ? identity3() : basis_around(row_normal(contact));
    return k == 0 ? basis.z : k == 1 ? basis.x : basis.y;
}

static void add_pack_contact(const Pack *p, int index, Problem *problem) {
    const Contact *contact = contact_at(p, index);
    ContactKind kind = contact->kind;
    Constraint *c = add_constraint(problem, kind == CONTACT_SMOOTH ? 1 : 3);
    c->set = kind == CONTACT_ROUGH ? SET_CONE : kind == CONTACT_SPIN ? SET_SPIN : SET_BOX;
    c->friction = contact->data.friction;
    c->rolling = contact->data.rolling;
    c->low = kind == CONTACT_SMOOTH ? 0 : -INFINITY;
    c->high = INFINITY;
    problem->R[c->first_row] = contact->data.compliance;
    for (int k = 0; k < c->rows; k++) {
        problem->e[c->first_row + k] = dot(contact->data.offset, contact_axis(contact, k));
        problem->lambda[c->first_row + k] = dot(contact->impulse, contact_axis(contact, k));
    }
    for (int side = 0; side < 2 && contact->link[side] != NONE; side++) {
        ConstraintSide added = {0, side ? -1 : 1, contact_penalty(p, index),
                                contact_invweight(p, contact)};
        double *rows = add_side(problem, c, added);
        for (int k = 0; k < c->rows; k++) {
            vec3 direction =
                kind == CONTACT_SMOOTH ? contact->data.normal : contact_axis(contact, k);
            add_joint_share(p, contact->link[side],
                            is_angular(kind) ? v6(direction, zero3())
                                             : force_at(contact->data.point[side], direction),
                            ROW(rows, k, problem->size.dofs));
        }
    }
}

static void add_pack_row(const Pack *p, int row, Problem *problem) {
    const RowData *data = &p->row[row];
    Constraint *c = add_constraint(problem, 1);
    double invweight = row_invweight(p, row);
    c->low = data->low;
    c->high = data->high;
    problem->e[c->first_row] = data->offset;
    problem->R[c->first_row] = data->compliance;
    problem->lambda[c->first_row] = row_warm_start(p, row, invweight);
    FOR_SIDES(side, p, row) {
        double weight = side_invweight(p, side);
        ConstraintSide added = {0, p->coefficient[side], row_factor(p, row, invweight) / weight,
                                weight};
        add_side(problem, c, added)[p->plan->sides[side].dof] = 1;
    }
}

static void set_masses(const Pack *p, Problem *problem) {
    double total = 0, logarithms = 0;
    int touched = 0;
    for (int link = 0; link < p->plan->count.links; link++) {
        double mass = p->inertia[link].mass;
        int contacts = 0;
        for (int entry = p->first_side[link]; entry != NONE; contacts++)
            entry = contact_at(p, entry >> 1)->next[entry & 1];
        total += mass;
        if (contacts && mass > 0) {
            logarithms += log(mass / contacts);
            touched++;
        }
    }
    problem->tree_mass = total > 0 ? total / p->plan->count.trees : 1;
    problem->side_mass = touched ? exp(logarithms / touched) : problem->tree_mass;
}

void problem_from_pack(const Pack *p, Problem *problem) {
    int n = problem->size.dofs;
    joint_space_inertia(p, problem->A);
    joint_space_bias(p, problem->b);
    for (int dof = 0; dof < n; dof++) {
        ROW(problem->A, dof, n)[dof] += p->diagonal[dof];
        problem->b[dof] += p->impulse[dof];
    }
    dense_copy(problem->v, p->dv, n);
    for (int index = 0; index < *p->contact_count; index++)
        add_pack_contact(p, index, problem);
    for (int row = 0; row < p->plan->count.rows; row++)
        if (row_is_active(p, row))
            add_pack_row(p, row, problem);
    set_masses(p, problem);
}

void answer_to_pack(const Problem *problem, const Pack *p) {
    const double *lambda = problem->lambda;
    dense_copy(p->dv, problem->v, problem->size.dofs);
    for (int index = 0; index < *p->contact_count; index++) {
        Contact *contact = contact_at(p, index);
        contact->impulse = zero3();
        for (int k = 0; k < problem->constraints[index].rows; k++)
            contact->impulse = add_scaled(contact->impulse, contact_axis(contact, k), *lambda++);
    }
    for (int row = 0; row < p->plan->count.rows; row++)
        p->row_impulse[row] = row_is_active(p, row) ? *lambda++ : 0;
}
