/* Checks a user's problem, and copies it. */
#include "host/sparse/import.h"

#include <inttypes.h>
#include <math.h>

#include "host/sparse/matrix.h"
#include "host/support/sized.h"

/* The asymmetry of A is relative to its diagonal. The limit allows for a matrix that was built in
 * single precision. */
#define MAX_ASYMMETRY 1e-5

static stx_status check_numbers(const char *name, const double *values, int64_t count,
                                bool may_be_negative, stx_error *error) {
    if (count && !values)
        return fail(error, STX_ERROR_ARGUMENT, "%s is NULL", name);
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(values[i]) || (values[i] < 0 && !may_be_negative))
            return fail(error, STX_ERROR_ARGUMENT, "%s[%" PRId64 "] is %g, and must be finite%s",
                        name, i, values[i], may_be_negative ? "" : " and not negative");
    return STX_OK;
}

/* If `values` is NULL, `to` keeps its zeros. */
static stx_status import_numbers(const char *name, const double *values, int count,
                                 bool may_be_negative, double *to, stx_error *error) {
    if (!values)
        return STX_OK;
    TRY(check_numbers(name, values, count, may_be_negative, error));
    dense_copy(to, values, count);
    return STX_OK;
}

static stx_status import_friction(const stx_problem *given, Problem *p, stx_error *error) {
    TRY(check_numbers("mu", given->mu, given->contacts, false, error));
    TRY(check_numbers("spin_mu", given->spin_mu, 2 * given->spins, false, error));
    for (int64_t i = 0; i < given->contacts; i++)
        problem_add(p, SET_CONE, 3)->friction = given->mu[i];
    for (int64_t i = 0; i < given->spins; i++) {
        int contact = given->spin_contact ? given->spin_contact[i] : -1;
        if (contact < 0 || contact >= given->contacts)
            return fail(error, STX_ERROR_ARGUMENT,
                        "spin_contact[%" PRId64 "] is not one of the %" PRId64 " contacts", i,
                        given->contacts);
        Constraint *c = problem_add(p, SET_SPIN, 3);
        c->normal_row = 3 * contact;
        c->friction = given->spin_mu[2 * i];
        c->rolling = given->spin_mu[2 * i + 1];
    }
    return STX_OK;
}

static stx_status import_bounds(const stx_problem *given, Problem *p, stx_error *error) {
    if (given->bounded_rows && !given->bounds)
        return fail(error, STX_ERROR_ARGUMENT, "bounds is NULL");
    for (int64_t i = 0; i < given->bounded_rows; i++) {
        Constraint *c = problem_add(p, SET_BOX, 1);
        c->low = given->bounds[2 * i];
        c->high = given->bounds[2 * i + 1];
        if (!(c->low <= c->high && c->low < INFINITY && c->high > -INFINITY))
            return fail(error, STX_ERROR_ARGUMENT,
                        "bounds[%" PRId64 "] is from %g to %g, which holds no impulse", i, c->low,
                        c->high);
    }
    return STX_OK;
}

static stx_status import_rows(const stx_problem *given, Problem *p, stx_error *error) {
    TRY(import_friction(given, p, error));
    int friction_rows = p->rows;
    TRY(import_bounds(given, p, error));
    TRY(import_numbers("e", given->e, p->rows, true, p->e, error));
    TRY(import_numbers("guess", given->guess, p->rows, true, p->lambda, error));
    TRY(import_numbers("compliance", given->compliance, p->rows, false, p->R, error));
    for (int row = 0; row < friction_rows; row++)
        if (p->R[row] > 0 && (row % 3 || row >= 3 * given->contacts))
            return fail(error, STX_ERROR_UNSUPPORTED,
                        "compliance[%d] is on a row of friction, which cannot have any", row);
    return STX_OK;
}

static void take_diagonal(const Sparse *matrix, double *diagonal) {
    for (int j = 0; j < matrix->n; j++) {
        FOR_ENTRIES(entry, matrix, j) {
            diagonal[j] += matrix->i[entry] == j ? matrix->x[entry] : 0;
        }
    }
}

/* Replaces A with its symmetric part, or fails if A is far from symmetric. */
static stx_status symmetrize(Problem *p, stx_error *error) {
    Sparse *transpose = sparse_adopt(&p->arena, cs_di_transpose(p->A, 1));
    Sparse *skew = sparse_adopt(&p->arena, cs_di_add(p->A, transpose, 1, -1));
    p->A = sparse_adopt(&p->arena, cs_di_add(p->A, transpose, 0.5, 0.5));
    double *diagonal = new_vector(&p->arena, p->dofs);
    if (!p->A || !skew || !diagonal)
        return fail_memory(error);
    take_diagonal(p->A, diagonal);
    for (int j = 0; j < p->dofs; j++) {
        FOR_ENTRIES(entry, skew, j) {
            int i = skew->i[entry];
            if (fabs(skew->x[entry]) > MAX_ASYMMETRY * sqrt(fabs(diagonal[i] * diagonal[j])))
                return fail(error, STX_ERROR_ARGUMENT,
                            "A is not symmetric: A[%d, %d] differs from A[%d, %d]", i, j, j, i);
        }
    }
    return STX_OK;
}

static stx_status import_global(const stx_problem *given, Problem *p, stx_error *error) {
    TRY(import_matrix(&given->A, "A", p->dofs, p->dofs, &p->arena, &p->A, error));
    stx_matrix J = is_present(&given->J) || p->rows ? given->J : stx_dense_matrix(0, p->dofs, NULL);
    TRY(import_matrix(&J, "J", p->rows, p->dofs, &p->arena, &p->Jt, error));
    TRY(check_numbers("b", given->b, p->dofs, true, error));
    dense_copy(p->b, given->b, p->dofs);
    return symmetrize(p, error);
}

static stx_status import_local(const stx_problem *given, Problem *p, stx_error *error) {
    if (is_present(&given->A) || is_present(&given->J) || given->b)
        return fail(error, STX_ERROR_ARGUMENT, "a problem has W, or A, b and J, but not both");
    TRY(import_matrix(&given->W, "W", p->rows, p->rows, &p->arena, &p->Wt, error));
    p->Jt = sparse_identity(&p->arena, p->rows);
    double *diagonal = new_vector(&p->arena, p->rows);
    if (!p->Jt || !diagonal)
        return fail_memory(error);
    take_diagonal(p->Wt, diagonal);
    double round_off = 1e-12 * largest_entry(diagonal, p->rows);
    for (int row = 0; row < p->rows; row++)
        if (diagonal[row] < -round_off)
            return fail(error, STX_ERROR_ARGUMENT, "W[%d, %d] is negative", row, row);
    return STX_OK;
}

static bool is_count(int64_t count, int64_t limit) {
    return count >= 0 && count <= limit;
}

stx_status problem_import(const stx_problem *given, Problem *problem, stx_error *error) {
    stx_problem whole = stx_problem_defaults();
    TRY(import_struct(&whole, given, error));
    enum { MAX_ITEMS = MAX_PROBLEM_COUNT / 8 };
    if (!is_count(whole.contacts, MAX_ITEMS) || !is_count(whole.spins, MAX_ITEMS) ||
        !is_count(whole.bounded_rows, MAX_ITEMS) || !is_count(whole.A.rows, MAX_ITEMS))
        return fail(
            error, STX_ERROR_ARGUMENT,
            "contacts, spins, bounded rows and dofs must each number from 0 to the limit of %d",
            MAX_ITEMS);
    bool is_local = is_present(&whole.W);
    int constraints = (int)(whole.contacts + whole.spins + whole.bounded_rows);
    int rows = (int)(3 * whole.contacts + 3 * whole.spins + whole.bounded_rows);
    if (!problem_init(problem, is_local ? rows : (int)whole.A.rows, constraints, rows))
        return fail_memory(error);
    TRY(import_rows(&whole, problem, error));
    return is_local ? import_local(&whole, problem, error) : import_global(&whole, problem, error);
}
