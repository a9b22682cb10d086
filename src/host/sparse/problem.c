#include "host/sparse/problem.h"

#include <math.h>

#include "host/sparse/monitor.h"

/* No joint may be able to move along a row, and any positive g has the same solutions. */
#define MIN_WEIGHT 1e-6

/* Times 1 / g, for a problem that comes without sides. */
#define FIRST_PENALTY 3

bool problem_open(Problem *problem, int dofs, int most_constraints, int most_rows) {
    Arena *arena = &problem->arena;
    problem->dofs = dofs;
    problem->adaptation = 1;
    problem->constraints = ARENA_ARRAY(arena, Constraint, most_constraints);
    problem->b = new_vector(arena, dofs);
    problem->v = new_vector(arena, dofs);
    problem->momentum = new_vector(arena, dofs);
    problem->impulse = new_vector(arena, dofs);
    problem->rebuilt_v = new_vector(arena, dofs);
    problem->e = new_vector(arena, most_rows);
    problem->R = new_vector(arena, most_rows);
    problem->lambda = new_vector(arena, most_rows);
    problem->u = new_vector(arena, most_rows);
    return !arena->exhausted;
}

Constraint *problem_add(Problem *problem, ConstraintSet set, int rows) {
    Constraint *c = &problem->constraints[problem->constraint_count++];
    *c = (Constraint){
        .set = set, .first_row = problem->rows, .rows = rows, .first_side = problem->side_count};
    problem->rows += rows;
    return c;
}

/* `column` is all zeros, before and after. */
static void measure_block(const Problem *p, Constraint *c, double *column) {
    c->g = 0;
    for (int j = 0, row = c->first_row; j < c->rows; j++, row++) {
        add_column(column, p->push, row, 1);
        for (int i = 0; i < c->rows; i++)
            c->G.at[i][j] = column_dot(p->pull, c->first_row + i, column);
        add_column(column, p->push, row, -1);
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
            (ConstraintSide){c->first_row, 1, 1 / c->g, FIRST_PENALTY / c->g, c->g, {0}};
    }
}

static bool prepare_global(Problem *p) {
    Factored factored = factor_sparse(&p->factor, p->A, true, INFINITY);
    p->arena.exhausted |= factored == FACTOR_OUT_OF_MEMORY;
    if (factored != FACTORED)
        return false;
    p->push = p->pull = factor_half_solve(&p->factor, p->Jt, &p->arena);
    add_sparse_product(p->momentum, p->A, p->v, 1);
    return true;
}

bool problem_prepare(Problem *problem) {
    double *column = new_vector(&problem->arena, problem->dofs);
    if (problem->arena.exhausted)
        return false;
    if (problem->Wt) {
        problem->push = problem->Jt;
        problem->pull = problem->Wt;
        problem_follow_impulses(problem);
    } else if (!prepare_global(problem) || !problem->push) {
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

void problem_respond(Problem *problem, const double *impulse, double *v) {
    if (problem->Wt) {
        transposed_product(v, problem->Wt, impulse);
    } else {
        dense_copy(v, impulse, problem->dofs);
        factor_solve(&problem->factor, v);
    }
    /* Each response comes with products by J, and with a pass over the constraints. */
    spend(problem, (problem->Wt ? sparse_entries(problem->Wt) : problem->factor.solve_cost) +
                       2.0 * sparse_entries(problem->Jt) + ROW_COST * problem->rows);
}

void problem_rebuild(Problem *problem, const double *lambda) {
    dense_copy(problem->impulse, problem->b, problem->dofs);
    add_sparse_product(problem->impulse, problem->Jt, lambda, 1);
    problem_respond(problem, problem->impulse, problem->rebuilt_v);
    for (int row = 0; row < problem->rows; row++)
        problem->u[row] = column_dot(problem->Jt, row, problem->rebuilt_v) + problem->e[row] +
                          problem->R[row] * lambda[row];
}

void problem_follow_impulses(Problem *problem) {
    problem_rebuild(problem, problem->lambda);
    dense_copy(problem->v, problem->rebuilt_v, problem->dofs);
    dense_copy(problem->momentum, problem->impulse, problem->dofs);
}

Sparse *block_diagonal(const Problem *problem, Arena *arena) {
    Sparse *blocks = sparse_open(arena, problem->rows, problem->rows, 3 * (size_t)problem->rows);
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

/* Frobenius's norm bounds the largest eigenvalue, and is that eigenvalue at rank one. A step is
 * stable below twice its inverse. */
double block_weight(const Constraint *constraint) {
    double squares = 0;
    for (int i = 0; i < constraint->rows; i++)
        squares += dense_dot(constraint->G.at[i], constraint->G.at[i], constraint->rows);
    return fmax(constraint->g, sqrt(squares) / 1.75);
}
