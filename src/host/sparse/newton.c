/* The non-smooth Newton method of Macklin, Erleben, Mueller, Chentanez, Jeschke and Makoviychuk,
 * "Non-Smooth Newton Methods for Deformable Multi-Body Dynamics". complementarity.c turns each row
 * into a du + c dlambda = -phi. With m = A v - b - J^T lambda, and H the matrix A plus a geometric
 * stiffness,
 *
 *     (J H^-1 J^T + R + c / a + epsilon diag(G)) dlambda = J H^-1 m - phi / a
 *     dv = H^-1 (J^T dlambda - m),    v += t dv,    lambda += t dlambda
 *
 * The first equation is solved by preconditioned conjugate residuals (PCR). The iteration can
 * cycle, so it returns its best iterate.
 *
 * Rows that the problem evaluates again at each v rotate as v changes. A secant of the force that
 * this rotation causes is the geometric stiffness:
 *
 *     H_jj = A_jj + max(0, -[(J - J_last)^T lambda]_j / (v - v_last)_j) */
#include <math.h>

#include "host/sparse/augmented.h"
#include "host/sparse/complementarity.h"
#include "host/sparse/residual.h"
#include "host/sparse/solvers.h"

#define REGULARIZATION 1e-6  /* regularisation, as a fraction of the diagonal of G */
#define MAX_STEP 0.75        /* upper bound on t, the fraction of a Newton step that is taken */
#define MIN_STEP 0.2         /* lower bound on t */
#define MIN_BY_VELOCITY 1e-4 /* a row leaves the system if its a (no unit) is below this */
#define MIN_SECANT 1e-3      /* fraction of max |dv| below which a dof has no secant */
#define PCR_TOLERANCE 1e-6   /* fraction of the initial linear residual */

typedef struct Newton {
    Problem *p;
    Factor *H;
    bool is_stiffened; /* if false, H is A */
    Sparse *identity, *stiffness, *last_Jt;
    double *m, *impulse, *dv, *last_v, *best_v, *best_momentum; /* one entry for each dof */
    double *u, *dlambda, *best_lambda; /* one entry for each row, like all below */
    /* The compliance and the inverse diagonal are those of the linear system that PCR solves. The
     * inverse diagonal is 0 for a row that is left out of it. */
    double *compliance, *inverse_diagonal;
    double *z, *Sz, *direction, *Sp;
} Newton;

static Newton make_newton(Problem *p, Arena *scratch, Factor *factor) {
    Newton work = {.p = p, .H = factor};
    double **by_dof[] = {&work.m,      &work.impulse, &work.dv,
                         &work.last_v, &work.best_v,  &work.best_momentum};
    double **by_row[] = {&work.u,          &work.dlambda,          &work.best_lambda,
                         &work.compliance, &work.inverse_diagonal, &work.z,
                         &work.Sz,         &work.direction,        &work.Sp};
    for (size_t i = 0; i < sizeof by_dof / sizeof *by_dof; i++)
        *by_dof[i] = new_vector(scratch, p->dofs);
    for (size_t i = 0; i < sizeof by_row / sizeof *by_row; i++)
        *by_row[i] = new_vector(scratch, p->rows);
    if (p->relinearize) {
        work.identity = sparse_identity(scratch, p->dofs);
        work.stiffness = sparse_identity(scratch, p->dofs);
        work.last_Jt = sparse_adopt(scratch, cs_di_permute(p->Jt, NULL, NULL, 1));
    }
    return work;
}

/* Sets dv = H^-1 impulse, and overwrites `impulse` with A dv. */
static void apply_inverse_H(const Newton *work) {
    if (work->is_stiffened)
        augmented_solve(work->H, work->p, work->impulse, work->dv);
    else
        problem_apply_inverse(work->p, work->impulse, work->dv);
}

static void multiply_by_system(const Newton *work, const double *x, double *y) {
    const Problem *p = work->p;
    dense_zero(work->impulse, p->dofs);
    add_sparse_product(work->impulse, p->Jt, x, 1);
    apply_inverse_H(work);
    for (int row = 0; row < p->rows; row++)
        y[row] = work->inverse_diagonal[row] > 0
                     ? column_dot(p->Jt, row, work->dv) + work->compliance[row] * x[row]
                     : 0;
}

/* Leaves the preconditioned right-hand side in z. A row that leaves the system gets its step in
 * dlambda at once. */
static void form_system(const Newton *work, bool minimum_map) {
    const Problem *p = work->p;
    for (int row = 0; row < p->rows; row++)
        work->u[row] = column_dot(p->Jt, row, p->v) + p->e[row] + p->R[row] * p->lambda[row];
    FOR_CONSTRAINTS(c, p) {
        RowModel models[3];
        model_constraint(c, work->u, p->lambda, minimum_map, models);
        for (int k = 0, row = c->first_row; k < c->rows; k++, row++) {
            RowModel model = models[k];
            bool stays = model.by_velocity >= MIN_BY_VELOCITY;
            double added =
                stays ? model.by_impulse / model.by_velocity + REGULARIZATION * row_weight(c, k)
                      : 0;
            work->compliance[row] = p->R[row] + added;
            work->inverse_diagonal[row] = stays ? 1 / (row_weight(c, k) + added) : 0;
            work->z[row] = stays ? -model.phi / model.by_velocity : 0;
            work->dlambda[row] = stays ? 0 : -model.phi / model.by_impulse;
        }
    }
    dense_copy(work->m, p->momentum, p->dofs);
    dense_add_scaled(work->m, p->b, -1, p->dofs);
    add_sparse_product(work->m, p->Jt, p->lambda, -1);
    dense_copy(work->impulse, work->m, p->dofs);
    add_sparse_product(work->impulse, p->Jt, work->dlambda, -1);
    apply_inverse_H(work);
    for (int row = 0; row < p->rows; row++)
        work->z[row] =
            (work->z[row] + column_dot(p->Jt, row, work->dv)) * work->inverse_diagonal[row];
}

/* Returns the squared norm of the linear residual D z, where D is the system's diagonal. */
static double squared_linear_residual(const Newton *work) {
    double sum = 0;
    for (int row = 0; row < work->p->rows; row++) {
        double inverse = work->inverse_diagonal[row],
               part = inverse > 0 ? work->z[row] / inverse : 0;
        sum += part * part;
    }
    return sum;
}

static void conjugate_residuals(const Newton *work, int iterations) {
    int rows = work->p->rows;
    double target = PCR_TOLERANCE * PCR_TOLERANCE * squared_linear_residual(work),
           last_zSz = INFINITY;
    dense_zero(work->direction, rows);
    dense_zero(work->Sp, rows);
    for (int i = 0; i < iterations && squared_linear_residual(work) > target; i++) {
        multiply_by_system(work, work->z, work->Sz);
        double zSz = dense_dot(work->z, work->Sz, rows), beta = zSz / last_zSz, length = 0;
        for (int row = 0; row < rows; row++) {
            work->direction[row] = work->z[row] + beta * work->direction[row];
            work->Sp[row] = work->Sz[row] + beta * work->Sp[row];
            length += work->Sp[row] * work->Sp[row] * work->inverse_diagonal[row];
        }
        if (!(zSz > 0 && length > 0))
            return;
        for (int row = 0; row < rows; row++) {
            work->dlambda[row] += zSz / length * work->direction[row];
            work->z[row] -= zSz / length * work->Sp[row] * work->inverse_diagonal[row];
        }
        last_zSz = zSz;
        if (is_interrupted(work->p))
            return;
    }
}

static void take_step(const Newton *work, double t) {
    const Problem *p = work->p;
    dense_zero(work->impulse, p->dofs);
    dense_add_scaled(work->impulse, work->m, -1, p->dofs);
    add_sparse_product(work->impulse, p->Jt, work->dlambda, 1);
    apply_inverse_H(work);
    dense_copy(work->last_v, p->v, p->dofs);
    dense_add_scaled(p->v, work->dv, t, p->dofs);
    dense_add_scaled(p->momentum, work->impulse, t, p->dofs);
    dense_add_scaled(p->lambda, work->dlambda, t, p->rows);
}

static void relinearize_and_stiffen(Newton *work) {
    Problem *p = work->p;
    double *stiffness = work->stiffness->x, *change = work->dv;
    dense_copy(work->last_Jt->x, p->Jt->x, sparse_entries(p->Jt));
    p->relinearize(p->context, p);
    dense_add_scaled(work->last_Jt->x, p->Jt->x, -1, sparse_entries(p->Jt));
    dense_zero(stiffness, p->dofs);
    add_sparse_product(stiffness, work->last_Jt, p->lambda, 1);
    dense_copy(change, p->v, p->dofs);
    dense_add_scaled(change, work->last_v, -1, p->dofs);
    double min_change = MIN_SECANT * largest_entry(change, p->dofs);
    for (int j = 0; j < p->dofs; j++)
        stiffness[j] = fabs(change[j]) > min_change ? fmax(stiffness[j] / change[j], 0) : 0;
    work->is_stiffened = largest_entry(stiffness, p->dofs) > 0 &&
                         augmented_factor(work->H, p, work->identity, work->stiffness, true);
}

/* Returns the distance between v and the v of lambda, which problem_residual() has just rebuilt. */
static double measure_velocity_error(const Newton *work) {
    const Problem *p = work->p;
    dense_copy(work->dv, p->v, p->dofs);
    dense_add_scaled(work->dv, p->rebuilt_v, -1, p->dofs);
    return largest_entry(work->dv, p->dofs);
}

static void save_iterate(const Newton *work) {
    dense_copy(work->best_v, work->p->v, work->p->dofs);
    dense_copy(work->best_momentum, work->p->momentum, work->p->dofs);
    dense_copy(work->best_lambda, work->p->lambda, work->p->rows);
}

static void restore_iterate(const Newton *work, bool relinearizes) {
    Problem *p = work->p;
    dense_copy(p->v, work->best_v, p->dofs);
    dense_copy(p->momentum, work->best_momentum, p->dofs);
    dense_copy(p->lambda, work->best_lambda, p->rows);
    if (relinearizes)
        p->relinearize(p->context, p);
}

ReferenceResult newton_solve(Problem *problem, const SolverOptions *options, Arena *scratch,
                             Factor *factor) {
    Newton work = make_newton(problem, scratch, factor);
    ReferenceResult result = {0};
    if (scratch->exhausted)
        return result;
    bool relinearizes = problem->relinearize && options->relinearized != RELINEARIZE_NONE;
    if (relinearizes)
        problem->relinearize(problem->context, problem);
    save_iterate(&work);
    for (double t = MAX_STEP, last = INFINITY, best = INFINITY;;) {
        form_system(&work, options->uses_minimum_map);
        conjugate_residuals(&work, pcr_iterations(options));
        take_step(&work, t);
        if (relinearizes)
            relinearize_and_stiffen(&work);
        double residual = problem_residual(problem, false),
               velocity_error = measure_velocity_error(&work);
        double score = fmax(residual, velocity_error);
        if (score < best) {
            best = score;
            save_iterate(&work);
        }
        if (is_finished(problem, options, velocity_error, &result))
            break;
        t = score > last ? fmax(t / 2, MIN_STEP) : fmin(1.1 * t, MAX_STEP);
        last = score;
    }
    if (!result.converged)
        restore_iterate(&work, relinearizes);
    return result;
}
