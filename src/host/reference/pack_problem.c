/* Writes out a pack's mass matrix and constraints as sparse matrices. */
#include "host/reference/pack_problem.h"
#include "kernels/linear/aba.h"
#include "kernels/solvers/admm/adaptive.h"
#include "kernels/solvers/admm/backward_error.h"
#include "kernels/solvers/admm/penalties.h"

#include "host/model/compile/joint_space.h"
#include "kernels/soft/stiffness.h"
#include "kernels/soft/surface_points.h"

static int moving_dofs(const Pack *p, int link) {
    int count = 0;
    for (; link != NONE; link = p->plan->links[link].parent)
        count += p->plan->links[link].dofs.end - p->plan->links[link].dofs.first;
    return count;
}

static bool init_for_pack(const Pack *p, Problem *problem) {
    const Counts *n = &p->plan->count;
    int contacts = *p->constraint_count;
    size_t entries = (size_t)n->row_entries + (n->surface_triangles ? 54 * (size_t)contacts : 0);
    for (int index = 0; index < contacts; index++)
        for (int side = 0; side < 2; side++)
            entries += 3 * (size_t)moving_dofs(p, constraint_at(p, index)->link[side]);
    problem->sides = ARENA_ARRAY(&problem->arena, ConstraintSide, 2 * contacts + n->row_entries);
    problem->side_Jt =
        sparse_create(&problem->arena, n->dofs, 6 * contacts + n->row_entries, entries);
    return problem_init(problem, n->dofs, contacts + n->rows, 3 * contacts + n->rows);
}

/* Adds a side to a constraint. The caller then appends the side's rows of J_s. */
static void add_side(Problem *problem, Constraint *c, ConstraintSide side) {
    side.initial_penalty = side.penalty;
    side.first_row = problem->side_Jt->n;
    problem->sides[problem->side_count++] = side;
    c->sides++;
}

/* Every dof that moves the link gets an entry, even one that is zero in this pose. */
static void add_side_row(const Pack *p, int link, vec6 force, Sparse *side_Jt) {
    sparse_add_column(side_Jt);
    for (; link != NONE; link = p->plan->links[link].parent) {
        FOR_RANGE(dof, p->plan->links[link].dofs) {
            sparse_add_entry(side_Jt, dof, dot6(p->axis[dof], force));
        }
    }
}

static void add_triangle_side(const Pack *p, int index, int side, mat3 axes, Problem *problem,
                              Constraint *c) {
    const BodyConstraint *contact = constraint_at(p, index);
    add_side(problem, c,
             (ConstraintSide){.coefficient = side ? -1 : 1,
                              .penalty = constraint_penalty(p, index, false),
                              .invweight = side_invweight(p, contact, 0),
                              .sharing = 1});
    SurfacePoint point = point_of_side(p, contact, side);
    for (int row = 0; row < c->rows; row++) {
        sparse_add_column(problem->side_Jt);
        for (int k = 0; k < 9; k++) {
            int dof = p->plan->soft_nodes[point.node[k / 3]].dof;
            if (dof != NONE)
                sparse_add_entry(problem->side_Jt, dof + k % 3,
                                 component(point.weights, k / 3) *
                                     component(column_of(axes, row), k % 3));
        }
    }
}

static ConstraintSet set_of(BodyConstraintKind kind) {
    switch (kind) {
    case CONTACT_FRICTIONAL:
        return SET_CONE;
    case CONTACT_TORSIONAL:
        return SET_SPIN;
    case CONTACT_FRICTIONLESS:
    case EQ_ORIENTATION:
    case EQ_POINT:
        break;
    }
    return SET_BOX;
}

static void add_body_constraint_rows(const Pack *p, int index, Problem *problem) {
    const BodyConstraint *contact = constraint_at(p, index);
    BodyConstraintKind kind = contact->kind;
    ConstraintSet set = set_of(kind);
    Constraint *c = problem_add(problem, set, kind == CONTACT_FRICTIONLESS ? 1 : 3);
    c->friction = largest_friction(p, contact);
    c->rolling = contact->data.rolling;
    c->is_contact = is_contact(kind);
    c->max_in_series = is_angular(kind) ? 0 : *tree_value(p, contact->link[0], TREE_FREE_TREES);
    c->normal_row = set == SET_SPIN ? c[-1].first_row : 0;
    c->low = kind == CONTACT_FRICTIONLESS ? 0 : -INFINITY;
    c->high = INFINITY;

    mat3 axes = constraint_axes(p, contact),
         own_axes = kind == CONTACT_FRICTIONLESS ? identity3() : axes;
    for (int k = 0; k < c->rows; k++) {
        problem->R[c->first_row + k] = k == 0 || is_equality(kind) ? contact->data.compliance : 0;
        problem->e[c->first_row + k] = dot(contact->data.offset, column_of(own_axes, k));
        problem->lambda[c->first_row + k] = component(parts_along(own_axes, contact->impulse), k);
    }
    for (int side = 0; side < 2; side++) {
        if (is_on_triangle(p, contact, side))
            add_triangle_side(p, index, side, axes, problem, c);
        if (is_on_triangle(p, contact, side) || contact->link[side] == NONE)
            continue;
        add_side(problem, c,
                 (ConstraintSide){.coefficient = side ? -1 : 1,
                                  .penalty = constraint_penalty(p, index, false),
                                  .invweight = side_invweight(p, contact, side),
                                  .sharing = p->side_counts[contact->link[side]].all});
        for (int k = 0; k < c->rows; k++)
            add_side_row(
                p, contact->link[side],
                row_wrench(is_angular(kind), contact->data.point[side], column_of(axes, k)),
                problem->side_Jt);
    }
}

/* Returns an infinity for an absent bound. The kernels use a huge number, which a servo's row
 * multiplies by the time step. */
static double widen_bound(double bound) {
    return fabs(bound) < 1e-13 * UNBOUNDED ? bound : copysign(INFINITY, bound);
}

static void add_joint_row(const Pack *p, int row, Problem *problem) {
    const RowData *data = &p->row[row];
    Constraint *c = problem_add(problem, SET_BOX, 1);
    double invweight = row_invweight(p, row);
    c->is_joint_row = true;
    c->low = widen_bound(data->low);
    c->high = widen_bound(data->high);
    problem->e[c->first_row] = data->offset;
    problem->R[c->first_row] = data->compliance;
    problem->lambda[c->first_row] = row_warm_start(p, row, invweight);
    FOR_ROW_ENTRIES(entry, p, row) {
        double weight = entry_invweight(p, entry);
        add_side(problem, c,
                 (ConstraintSide){.coefficient = p->coefficient[entry],
                                  .penalty = row_factor(p, row, invweight) / weight,
                                  .invweight = weight,
                                  .sharing = 1});
        sparse_add_column(problem->side_Jt);
        sparse_add_entry(problem->side_Jt, p->plan->row_entries[entry].dof, 1);
    }
}

static void sum_sides(Problem *problem) {
    int side_rows = problem->side_Jt->n;
    Sparse *sum = sparse_create(&problem->arena, side_rows, problem->rows, (size_t)side_rows);
    FOR_CONSTRAINTS(c, problem) {
        for (int k = 0; sum && k < c->rows; k++) {
            sparse_add_column(sum);
            for (int s = c->first_side; s < c->first_side + c->sides; s++)
                sparse_add_entry(sum, problem->sides[s].first_row + k,
                                 problem->sides[s].coefficient);
        }
    }
    problem->Jt = sparse_adopt(&problem->arena, cs_di_multiply(problem->side_Jt, sum));
}

/* Appends a tree's block of A. It reads the lower triangle alone, so that A is exactly
 * symmetric. */
static void add_tree_inertia(const Pack *p, int tree, double *dense, Sparse *A) {
    Range dofs = tree_dofs(p->plan, tree);
    int n = dofs.end - dofs.first;
    joint_space_inertia(p, tree_links(p->plan, tree), dofs, dense);
    for (int i = 0; i < n; i++) {
        ROW(dense, i, n)[i] += p->diagonal[dofs.first + i];
        sparse_add_column(A);
        for (int j = 0; j < n; j++) {
            double entry = j < i ? ROW(dense, i, n)[j] : ROW(dense, j, n)[i];
            if (entry != 0)
                sparse_add_entry(A, dofs.first + j, entry);
        }
    }
}

/* Returns the soft bodies' stiffness S, or NULL if memory runs out. S is symmetric, so its rows
 * serve as columns. */
static Sparse *soft_stiffness(const Pack *p, Arena *arena) {
    const Plan *plan = p->plan;
    ElementWorks work = {ARENA_ARRAY(arena, TetWork, plan->count.tets),
                         ARENA_ARRAY(arena, ShellRows, plan->count.shells)};
    double *entries = ARENA_ARRAY(arena, double, 9 * (size_t)plan->count.columns);
    Sparse *stiffness =
        sparse_create(arena, plan->count.dofs, plan->count.dofs, 9 * (size_t)plan->count.columns);
    if (arena->exhausted || !stiffness)
        return NULL;
    assemble_stiffness(p, work, entries);
    for (int dof = 0; dof < plan->count.dofs; dof++) {
        int index = plan->links[plan->dofs[dof].link].node;
        sparse_add_column(stiffness);
        if (index == NONE)
            continue;
        const SoftNode *node = &plan->soft_nodes[index];
        NodeRows rows = rows_of_node(node, entries);
        for (int k = 0; k < rows.length; k++) {
            int other = plan->soft_nodes[plan->columns[node->blocks.first + k / 3]].dof;
            if (other != NONE)
                sparse_add_entry(stiffness, other + k % 3,
                                 rows.first[(dof - node->dof) * rows.length + k]);
        }
    }
    return stiffness;
}

static void set_dynamics(const Pack *p, Problem *problem) {
    size_t entries = 0, widest = 0;
    for (int tree = 0; tree < p->plan->count.trees; tree++) {
        size_t n = (size_t)(tree_dofs(p->plan, tree).end - tree_dofs(p->plan, tree).first);
        entries += n * n;
        widest = n > widest ? n : widest;
    }
    double *dense = ARENA_ARRAY(&problem->arena, double, widest *widest);
    problem->A = sparse_create(&problem->arena, problem->dofs, problem->dofs, entries);
    for (int tree = 0; dense && problem->A && tree < p->plan->count.trees; tree++)
        add_tree_inertia(p, tree, dense, problem->A);
    if (p->plan->count.flexes)
        problem->A = sparse_adopt(&problem->arena,
                                  cs_di_add(problem->A, soft_stiffness(p, &problem->arena), 1, 1));
    joint_space_bias(p, problem->b);
    dense_add_scaled(problem->b, p->impulse, 1, problem->dofs);
}

/* The problem's sides are in the pack's order: those of the body constraints, and then the entries
 * of the active rows. */
static void set_updated_penalties(const void *world, Problem *problem) {
    const Pack *p = world;
    ConstraintSide *side = problem->sides;
    solution_to_pack(problem, p);
    tree_propagate(p, p->dv);
    count_inactive_contacts(p, true);
    for (int index = 0; index < *p->constraint_count; index++)
        for (int k = 0; k < problem->constraints[index].sides; k++, side++)
            if (!is_equality(constraint_at(p, index)->kind))
                side->penalty = constraint_penalty(p, index, true);
    for (int row = 0; row < p->plan->count.rows; row++) {
        if (!row_is_active(p, row))
            continue;
        FOR_ROW_ENTRIES(entry, p, row) {
            if (updates_row_penalty(p, row))
                side->penalty = updated_row_factor(p, row) / side->invweight;
            side++;
        }
    }
}

static void set_allowances(const void *world, Problem *problem) {
    const Pack *p = world;
    ConstraintSide *side = problem->sides;
    solution_to_pack(problem, p);
    tree_propagate(p, p->dv);
    measure_allowances(p, p->job->options.relative_tolerance);
    for (int index = 0; index < *p->constraint_count; index++)
        for (int k = 0; k < problem->constraints[index].sides; k++)
            side++->allowance = constraint_allowance(p, constraint_at(p, index));
    for (int row = 0; row < p->plan->count.rows; row++) {
        if (!row_is_active(p, row))
            continue;
        FOR_ROW_ENTRIES(entry, p, row) {
            side++->allowance = dof_allowance(p, p->plan->row_entries[entry].dof);
        }
    }
}

bool problem_from_pack(const Pack *p, Problem *problem) {
    if (!init_for_pack(p, problem))
        return false;
    set_dynamics(p, problem);
    dense_copy(problem->v, p->dv, problem->dofs);
    tree_propagate(p, p->dv);
    count_inactive_contacts(p, false);
    for (int index = 0; index < *p->constraint_count; index++)
        add_body_constraint_rows(p, index, problem);
    for (int row = 0; row < p->plan->count.rows; row++)
        if (row_is_active(p, row))
            add_joint_row(p, row, problem);
    sum_sides(problem);
    problem->falling_speed = STANDARD_GRAVITY * p->timestep;
    problem->dof_weights = new_vector(&problem->arena, problem->dofs);
    real inverse_mass = inverse_tree_mass(p);
    for (int dof = 0; problem->dof_weights && dof < problem->dofs; dof++)
        problem->dof_weights[dof] = imbalance_weight(p, dof, inverse_mass);
    problem->hooks = (AutoHooks){set_updated_penalties, set_allowances, p};
    return !problem->arena.exhausted;
}

void solution_to_pack(const Problem *problem, const Pack *p) {
    const double *lambda = problem->lambda;
    dense_copy(p->dv, problem->v, problem->dofs);
    for (int index = 0; index < *p->constraint_count; index++) {
        BodyConstraint *contact = constraint_at(p, index);
        mat3 axes =
            contact->kind == CONTACT_FRICTIONLESS ? identity3() : constraint_axes(p, contact);
        contact->impulse = zero3();
        for (int k = 0; k < problem->constraints[index].rows; k++)
            contact->impulse = add_scaled(contact->impulse, column_of(axes, k), *lambda++);
    }
    for (int row = 0; row < p->plan->count.rows; row++)
        p->row_impulse[row] = row_is_active(p, row) ? *lambda++ : 0;
}
