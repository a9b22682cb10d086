/* Builds a contact problem, and applies its matrices. */
#include "host/sparse/problem.h"

#include <math.h>

#include "host/sparse/monitor.h"
#include "kernels/base/compiler.h"

/* A row's weight is at least this fraction of a typical one. The floor is needed where no joint can
 * move along the row, and is harmless because any positive g has the same solutions. */
#define MIN_WEIGHT 1e-6

/* A problem that comes without sides starts with a penalty of this over g. */
#define INITIAL_PENALTY 3

bool problem_init(Problem *problem, int dofs, int max_constraints, int max_rows) {
    Arena *arena = &problem->arena;
    problem->dofs = dofs;
    problem->adaptation = 1;
    problem->constraints = ARENA_ARRAY(arena, Constraint, max_constraints);
    problem->b = new_vector(arena, dofs);
    problem->v = new_vector(arena, dofs);
    problem->momentum = new_vector(arena, dofs);
    problem->impulse = new_vector(arena, dofs);
    problem->rebuilt_v = new_vector(arena, dofs);
    problem->e = new_vector(arena, max_rows);
    problem->R = new_vector(arena, max_rows);
    problem->lambda = new_vector(arena, max_rows);
    problem->u = new_vector(arena, max_rows);
    return !arena->exhausted;
}

Constraint *problem_add(Problem *problem, ConstraintSet set, int rows) {
    STX_ASSERT(rows == 3 || (set == SET_BOX && rows >= 1 && rows < 3));
    Constraint *c = &problem->constraints[problem->constraint_count++];
    *c = (Constraint){
        .set = set, .first_row = problem->rows, .rows = rows, .first_side = problem->side_count};
    problem->rows += rows;
    return c;
}

/* `column` is all zeros on entry and on return. */
static void measure_block(const Problem *p, Constraint *c, double *column) {
    c->g = 0;
    for (int j = 0, row = c->first_row; j < c->rows; j++, row++) {
        add_column(column, p->G_right, row, 1);
        for (int i = 0; i < c->rows; i++)
            c->G.at[i][j] = column_dot(p->G_left, c->first_row + i, column);
        add_column(column, p->G_right, row, -1);
        c->G.at[j][j] += p->R[row];
        c->g += c->G.at[j][j] / c->rows;
    }
    if (c->sides)
        c->g = fmax(c->g, MIN_WEIGHT * p->sides[c->first_side].invweight);
}

static void measure_blocks(Problem *p, double *column) {
    double largest = 0;
    for (int i = 0; i < p->constraint_count; i++) {
        measure_block(p, &p->constraints[i], column);
        largest = fmax(largest, p->constraints[i].g);
    }
    for (int i = 0; i < p->constraint_count; i++)
        if (p->constraints[i].g <= 0)
            p->constraints[i].g = largest > 0 ? largest : 1;
}

static void make_single_sides(Problem *p) {
    p->sides = ARENA_ARRAY(&p->arena, ConstraintSide, p->constraint_count);
    p->side_Jt = p->Jt;
    for (; p->sides && p->side_count < p->constraint_count; p->side_count++) {
        Constraint *c = &p->constraints[p->side_count];
        c->first_side = p->side_count;
        c->sides = 1;
        p->sides[p->side_count] =
            (ConstraintSide){c->first_row, 1, 1 / c->g, INITIAL_PENALTY / c->g, c->g, 1, 0};
    }
}

static bool prepare_global(Problem *p) {
    Factored factored = factor_sparse(&p->factor, p->A, true, INFINITY);
    p->arena.exhausted |= factored == FACTOR_OUT_OF_MEMORY;
    if (factored != FACTORED)
        return false;
    p->G_right = p->G_left = factor_half_solve(&p->factor, p->Jt, &p->arena);
    add_sparse_product(p->momentum, p->A, p->v, 1);
    return true;
}

bool problem_prepare(Problem *problem) {
    double *column = new_vector(&problem->arena, problem->dofs);
    if (problem->arena.exhausted)
        return false;
    if (problem->Wt) {
        problem->G_right = problem->Jt;
        problem->G_left = problem->Wt;
        problem_set_velocities(problem);
    } else if (!prepare_global(problem) || !problem->G_right) {
        return false;
    }
    measure_blocks(problem, column);
    if (!problem->sides)
        make_single_sides(problem);
    return !problem->arena.exhausted;
}

void problem_free(Problem *problem) {
    factor_free(&problem->factor);
    arena_free(&problem->arena);
}

void problem_set_row(Problem *problem, int row, const double *values) {
    FOR_ENTRIES(entry, problem->Jt, row) {
        problem->Jt->x[entry] = values[problem->Jt->i[entry]];
    }
}

void problem_apply_inverse(Problem *problem, const double *impulse, double *v) {
    if (problem->Wt) {
        transposed_product(v, problem->Wt, impulse);
    } else {
        dense_copy(v, impulse, problem->dofs);
        factor_solve(&problem->factor, v);
    }
    /* The cost includes the products with J and the pass over the constraints that go with each
     * call. */
    spend(problem, (problem->Wt ? sparse_entries(problem->Wt) : problem->factor.solve_cost) +
                       2.0 * sparse_entries(problem->Jt) + ROW_COST * problem->rows);
}

void problem_rebuild(Problem *problem, const double *lambda) {
    dense_copy(problem->impulse, problem->b, problem->dofs);
    add_sparse_product(problem->impulse, problem->Jt, lambda, 1);
    problem_apply_inverse(problem, problem->impulse, problem->rebuilt_v);
    for (int row = 0; row < problem->rows; row++)
        problem->u[row] = column_dot(problem->Jt, row, problem->rebuilt_v) + problem->e[row] +
                          problem->R[row] * lambda[row];
}

void problem_set_velocities(Problem *problem) {
    problem_rebuild(problem, problem->lambda);
    dense_copy(problem->v, problem->rebuilt_v, problem->dofs);
    dense_copy(problem->momentum, problem->impulse, problem->dofs);
}

Sparse *block_diagonal(const Problem *problem, Arena *arena) {
    Sparse *blocks = sparse_create(arena, problem->rows, problem->rows, 3 * (size_t)problem->rows);
    FOR_CONSTRAINTS(c, problem) {
        for (int j = 0; blocks && j < c->rows; j++) {
            sparse_add_column(blocks);
            for (int i = 0; i < c->rows; i++)
                sparse_add_entry(blocks, c->first_row + i, 0);
        }
    }
    return blocks;
}

void set_block(Sparse *blocks, const Constraint *constraint, const Block3 *block, double scale) {
    double *entry = blocks->x + blocks->p[constraint->first_row];
    for (int j = 0; j < constraint->rows; j++)
        for (int i = 0; i < constraint->rows; i++)
            *entry++ = scale * block->at[i][j];
}

double row_weight(const Constraint *constraint, int k) {
    return fmax(constraint->G.at[k][k], MIN_WEIGHT * constraint->g);
}

/* The Frobenius norm bounds the largest eigenvalue, and equals it at rank one. A step is stable
 * below twice the inverse of that eigenvalue. */
double block_weight(const Constraint *constraint) {
    double squares = 0;
    for (int i = 0; i < constraint->rows; i++)
        squares += dense_dot(constraint->G.at[i], constraint->G.at[i], constraint->rows);
    return fmax(constraint->g, sqrt(squares) / 1.75);
}
