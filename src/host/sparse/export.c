/* Exports and copies problems, as views that own their arrays. */
#include "host/sparse/export.h"

#include <stdlib.h>

#include "host/sparse/import.h"
#include "host/sparse/matrix.h"

typedef struct OwnedProblem {
    stx_problem view; /* first member, so that a pointer to it is a pointer to the whole */
    Arena arena;
} OwnedProblem;

/* A RowOrder maps between the problem's rows and the public ones. */
typedef struct RowOrder {
    int rows;
    int *source;      /* the problem's row for each public row */
    int *destination; /* the public row for each of the problem's rows */
} RowOrder;

static void append_rows(const Problem *p, ConstraintSet set, RowOrder *order) {
    FOR_CONSTRAINTS(c, p) {
        for (int row = c->first_row; c->set == set && row < c->first_row + c->rows; row++) {
            order->destination[row] = order->rows;
            order->source[order->rows++] = row;
        }
    }
}

/* Copies values[source[i]]. A NULL `source` keeps the order. */
static const double *gather(const double *values, const int *source, int count, Arena *arena) {
    double *copy = new_vector(arena, count);
    for (int i = 0; copy && i < count; i++)
        copy[i] = values[source ? source[i] : i];
    return copy;
}

static stx_matrix gather_rows(const Sparse *transpose, const int *source, Arena *arena) {
    return view_matrix(sparse_adopt(arena, cs_di_permute(transpose, NULL, source, 1)));
}

static void export_constraints(const Problem *p, const RowOrder *order, stx_problem *view,
                               Arena *arena) {
    double *mu = new_vector(arena, p->rows), *spin_mu = new_vector(arena, p->rows);
    double *bounds = new_vector(arena, 2 * p->rows);
    int32_t *spin_contact = ARENA_ARRAY(arena, int32_t, p->rows);
    if (arena->exhausted)
        return;
    FOR_CONSTRAINTS(c, p) {
        if (c->set == SET_CONE)
            mu[view->contacts++] = c->friction;
        if (c->set == SET_SPIN) {
            spin_mu[2 * view->spins] = c->friction;
            spin_mu[2 * view->spins + 1] = c->rolling;
            spin_contact[view->spins++] = order->destination[c->normal_row] / 3;
        }
        for (int k = 0; c->set == SET_BOX && k < c->rows; k++) {
            bounds[2 * view->bounded_rows] = c->low;
            bounds[2 * view->bounded_rows++ + 1] = c->high;
        }
    }
    view->mu = mu;
    view->spin_mu = spin_mu;
    view->spin_contact = spin_contact;
    view->bounds = bounds;
}

static void fill(const Problem *p, stx_problem *view, Arena *arena) {
    RowOrder order = {0, ARENA_ARRAY(arena, int, p->rows), ARENA_ARRAY(arena, int, p->rows)};
    if (arena->exhausted)
        return;
    append_rows(p, SET_CONE, &order);
    append_rows(p, SET_SPIN, &order);
    append_rows(p, SET_BOX, &order);
    if (p->Wt) { /* Only an imported problem has the local form, so its rows are in order. */
        view->W = gather_rows(p->Wt, NULL, arena);
    } else {
        view->A = gather_rows(p->A, NULL, arena);
        view->b = gather(p->b, NULL, p->dofs, arena);
        view->J = gather_rows(p->Jt, order.source, arena);
    }
    view->e = gather(p->e, order.source, p->rows, arena);
    view->compliance = gather(p->R, order.source, p->rows, arena);
    view->guess = gather(p->lambda, order.source, p->rows, arena);
    export_constraints(p, &order, view, arena);
}

stx_status problem_export(const Problem *problem, stx_problem **exported, stx_error *error) {
    OwnedProblem *owned = malloc(sizeof *owned);
    if (!owned)
        return fail_memory(error);
    *owned = (OwnedProblem){.view = stx_problem_defaults()};
    fill(problem, &owned->view, &owned->arena);
    if (owned->arena.exhausted) {
        stx_problem_free(&owned->view);
        return fail_memory(error);
    }
    *exported = &owned->view;
    return STX_OK;
}

stx_status stx_problem_copy(const stx_problem *problem, stx_problem **copy, stx_error *error) {
    if (!problem || !copy)
        return fail_null(error);
    Problem imported = {0};
    *copy = NULL;
    stx_status status = problem_import(problem, &imported, error);
    if (status == STX_OK)
        status = problem_export(&imported, copy, error);
    problem_free(&imported);
    return status;
}

void stx_problem_free(stx_problem *problem) {
    if (problem)
        arena_free(&((OwnedProblem *)problem)->arena);
    free(problem);
}
