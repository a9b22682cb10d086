/* Macklin, Erleben, Mueller, Chentanez, Jeschke and Makoviychuk, "Non-Smooth Newton Methods for
 * Deformable Multi-Body Dynamics". complementarity.c turns each row into a du + c dlambda = -phi.
 * With m = A v - b - J^T lambda, and H the matrix A plus a geometric stiffness,
 *
 *     (J H^-1 J^T + R + c / a + epsilon diag(G)) dlambda = J H^-1 m - phi / a
 *     dv = H^-1 (J^T dlambda - m),    v += t dv,    lambda += t dlambda
 *
 * The first is solved by preconditioned conjugate residuals (PCR). The iteration can cycle, so its
 * answer is its best iterate.
 *
 * Rows that the problem evaluates again at each v turn as it changes. A secant of the force that
 * this turning makes is the geometric stiffness:
 *
 *     H_jj = A_jj + max(0, -[(J - J_last)^T lambda]_j / (v - v_last)_j) */
#include <math.h>

#include "host/sparse/complementarity.h"
#include "host/sparse/loaded.h"
#include "host/sparse/residual.h"
#include "host/sparse/solvers.h"

#define EPSILON 1e-6
#define LONGEST_STEP 0.75 /* t */
#define SHORTEST_STEP 0.2
#define MIN_BY_SPEED 1e-4 /* a row with a smaller a leaves the system */
#define MIN_SECANT 1e-3   /* of the largest change of v */
#define PCR_TOLERANCE 1e-6
enum { MAX_PCR_ITERATIONS = 50 };

typedef struct Newton {
    Problem *p;
    Factor *H;
    bool is_stiffened; /* or else H is A */
    Sparse *identity, *stiffness, *last_Jt;
    double *m, *impulse, *dv, *last_v, *best_v, *best_momentum; /* by dof */
    double *u, *dlambda, *best_lambda;                          /* by row, as are the rest */
    double *compliance, *inverse_diagonal; /* of the system; the second is 0 for a row that left */
    double *z, *Sz, *direction, *Sp;
} Newton;

static Newton open_newton(Problem *p, Arena *scratch, Factor *factor) {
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

/* dv = H^-1 impulse, and `impulse` becomes A dv. */
static void respond(const Newton *work) {
    if (work->is_stiffened)
        loaded_solve(work->H, work->p, work->impulse, work->dv);
    else
        problem_respond(work->p, work->impulse, work->dv);
}

static void multiply_by_system(const Newton *work, const double *x, double *y) {
    const Problem *p = work->p;
    dense_zero(work->impulse, p->dofs);
    add_sparse_product(work->impulse, p->Jt, x, 1);
    respond(work);
    for (int row = 0; row < p->rows; row++)
        y[row] = work->inverse_diagonal[row] > 0
                     ? column_dot(p->Jt, row, work->dv) + work->compliance[row] * x[row]
                     : 0;
}

/* Leaves the right side over the diagonal in z, and the steps of the rows that left in dlambda. */
static void form_system(const Newton *work, bool minimum_map) {
    const Problem *p = work->p;
    for (int row = 0; row < p->rows; row++)
        work->u[row] = column_dot(p->Jt, row, p->v) + p->e[row] + p->R[row] * p->lambda[row];
    FOR_CONSTRAINTS(c, p) {
        RowModel models[3];
        model_constraint(c, work->u, p->lambda, minimum_map, models);
        for (int k = 0, row = c->first_row; k < c->rows; k++, row++) {
            RowModel model = models[k];
            bool stays = model.by_speed >= MIN_BY_SPEED;
            double added =
                stays ? model.by_impulse / model.by_speed + EPSILON * row_weight(c, k) : 0;
            work->compliance[row] = p->R[row] + added;
            work->inverse_diagonal[row] = stays ? 1 / (row_weight(c, k) + added) : 0;
            work->z[row] = stays ? -model.phi / model.by_speed : 0;
            work->dlambda[row] = stays ? 0 : -model.phi / model.by_impulse;
        }
    }
    dense_copy(work->m, p->momentum, p->dofs);
    dense_add_scaled(work->m, p->b, -1, p->dofs);
    add_sparse_product(work->m, p->Jt, p->lambda, -1);
    dense_copy(work->impulse, work->m, p->dofs);
    add_sparse_product(work->impulse, p->Jt, work->dlambda, -1);
    respond(work);
    for (int row = 0; row < p->rows; row++)
        work->z[row] =
            (work->z[row] + column_dot(p->Jt, row, work->dv)) * work->inverse_diagonal[row];
}

/* The squared length of the linear residual, D z. */
static double squared_remainder(const Newton *work) {
    double sum = 0;
    for (int row = 0; row < work->p->rows; row++) {
        double inverse = work->inverse_diagonal[row],
               part = inverse > 0 ? work->z[row] / inverse : 0;
        sum += part * part;
    }
    return sum;
}

static void conjugate_residuals(const Newton *work) {
    int rows = work->p->rows;
    double enough = PCR_TOLERANCE * PCR_TOLERANCE * squared_remainder(work), last_zSz = INFINITY;
    dense_zero(work->direction, rows);
    dense_zero(work->Sp, rows);
    for (int i = 0; i < MAX_PCR_ITERATIONS && squared_remainder(work) > enough; i++) {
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
    respond(work);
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
    double least = MIN_SECANT * largest_entry(change, p->dofs);
    for (int j = 0; j < p->dofs; j++)
        stiffness[j] = fabs(change[j]) > least ? fmax(stiffness[j] / change[j], 0) : 0;
    work->is_stiffened = largest_entry(stiffness, p->dofs) > 0 &&
                         loaded_factor(work->H, p, work->identity, work->stiffness, true);
}

/* How far v is from that of lambda, which the residual has just rebuilt. */
static double lag(const Newton *work) {
    const Problem *p = work->p;
    dense_copy(work->dv, p->v, p->dofs);
    dense_add_scaled(work->dv, p->rebuilt_v, -1, p->dofs);
    return largest_entry(work->dv, p->dofs);
}

static void keep_iterate(const Newton *work) {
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

ReferenceResult newton_solve(Problem *problem, const SolverOptions *method, Arena *scratch,
                             Factor *factor) {
    Newton work = open_newton(problem, scratch, factor);
    ReferenceResult result = {0};
    if (scratch->exhausted)
        return result;
    bool relinearizes = problem->relinearize && method->relinearized != RELINEARIZE_NONE;
    if (relinearizes)
        problem->relinearize(problem->context, problem);
    keep_iterate(&work);
    for (double t = LONGEST_STEP, last = INFINITY, best = INFINITY;;) {
        form_system(&work, method->uses_minimum_map);
        conjugate_residuals(&work);
        take_step(&work, t);
        if (relinearizes)
            relinearize_and_stiffen(&work);
        double residual = problem_residual(problem, false), behind = lag(&work);
        double score = fmax(residual, behind);
        if (score < best) {
            best = score;
            keep_iterate(&work);
        }
        if (is_finished(problem, method, behind, &result))
            break;
        t = score > last ? fmax(t / 2, SHORTEST_STEP) : fmin(1.1 * t, LONGEST_STEP);
        last = score;
    }
    if (!result.converged)
        restore_iterate(&work, relinearizes);
    return result;
}
