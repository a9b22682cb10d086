/* COND: Lee, Lee and Lee, "Large-Dimensional Multibody Dynamics Simulation Using BodyConstraint
 * Nodalization and Diagonalization". Here every constraint gets a virtual node z, with a gain
 * kappa:
 *
 *     A v - b = J^T f,    f = kappa (z - J v) + preload = lambda,    u = z + e + R lambda
 *
 * On x = (v, z), with a diagonal W that is equal within each virtual node,
 *
 *     x* = x - W (imbalance without lambda),    lambda = T(-(z* + e) / (W + R))
 *     x' = x_before + nu (x + 0.9 (x* + W lambda - x) - x_before)
 *
 * Unless a softness is given, the preload takes up lambda whenever the iteration has settled, which
 * leads to the hard problem's answer. It always takes Frobenius's steps. */
#include <math.h>

#include "host/sparse/projection.h"
#include "host/sparse/solvers.h"
#include "host/support/error.h"
#include "kernels/solvers/constants.h"

#define GAIN 10.0

typedef struct Cond {
    Problem *p;
    int size;                             /* of x */
    double *gain, *preload;               /* by row */
    double *x, *before, *gradient, *step; /* the last is W */
    double nu, last_step;
    int since_start;
    bool convex;
} Cond;

static bool is_soft(const SolverOptions *method, const Constraint *c) {
    return method->softness > 0 && c->is_contact;
}

/* [A + kappa J^T J, -kappa J^T; -kappa J, kappa] */
static Sparse *nodalized_matrix(const Cond *w, Arena *arena) {
    const Problem *p = w->p;
    Sparse *ties =
        sparse_open(arena, w->size, p->rows, (size_t)sparse_entries(p->Jt) + (size_t)p->rows);
    Sparse *own = sparse_open(arena, w->size, w->size, (size_t)sparse_entries(p->A));
    if (!ties || !own)
        return NULL;
    for (int row = 0; row < p->rows; row++) {
        sparse_add_column(ties);
        FOR_ENTRIES(entry, p->Jt, row) {
            sparse_add_entry(ties, p->Jt->i[entry], sqrt(w->gain[row]) * p->Jt->x[entry]);
        }
        sparse_add_entry(ties, p->dofs + row, -sqrt(w->gain[row]));
    }
    for (int column = 0; column < w->size; column++) {
        sparse_add_column(own);
        for (int e = column < p->dofs ? p->A->p[column] : 0;
             column < p->dofs && e < p->A->p[column + 1]; e++)
            sparse_add_entry(own, p->A->i[e], p->A->x[e]);
    }
    Sparse *transposed = sparse_adopt(arena, cs_di_transpose(ties, 1));
    Sparse *product = sparse_adopt(arena, cs_di_multiply(ties, transposed));
    return sparse_adopt(arena, cs_di_add(own, product, 1, 1));
}

/* Frobenius's on the matrix scaled to a unit diagonal, and at most twice Gershgorin's. */
static void choose_steps(const Cond *w, const Sparse *matrix) {
    double *diagonal = w->gradient;
    for (int j = 0; j < w->size; j++) {
        FOR_ENTRIES(entry, matrix, j) {
            diagonal[j] += matrix->i[entry] == j ? matrix->x[entry] : 0;
        }
    }
    for (int j = 0; j < w->size; j++) {
        double squares = 0, sum = 0;
        FOR_ENTRIES(entry, matrix, j) {
            squares += matrix->x[entry] * matrix->x[entry] / diagonal[matrix->i[entry]];
            sum += fabs(matrix->x[entry]) * sqrt(diagonal[j] / diagonal[matrix->i[entry]]);
        }
        w->step[j] = fmin(1 / squares, 2 / sum);
    }
    FOR_CONSTRAINTS(c, w->p) {
        double *own = w->step + w->p->dofs + c->first_row, least = INFINITY;
        for (int k = 0; k < c->rows; k++)
            least = fmin(least, own[k]);
        for (int k = 0; k < c->rows; k++)
            own[k] = least;
    }
}

static void find_imbalance(const Cond *w, const Sparse *matrix) {
    Problem *p = w->p;
    double *tied = w->gradient + p->dofs;
    transposed_product(w->gradient, matrix, w->x);
    dense_add_scaled(w->gradient, p->b, -1, p->dofs);
    add_sparse_product(w->gradient, p->Jt, w->preload, -1);
    dense_add_scaled(tied, w->preload, 1, p->rows);
    FOR_CONSTRAINTS(c, p) {
        const double *z = w->x + p->dofs, *step = w->step + p->dofs;
        for (int row = c->first_row; row < c->first_row + c->rows; row++)
            p->lambda[row] =
                -(z[row] - step[row] * tied[row] + p->e[row]) / (step[row] + p->R[row]);
        project(c, w->convex, spin_load(c, p->lambda), p->lambda + c->first_row);
    }
    dense_add_scaled(tied, p->lambda, -1, p->rows);
}

static void advance(Cond *w, bool accelerates) {
    double squared = 0;
    for (int j = 0; j < w->size; j++) {
        double relaxed = w->x[j] - COND_RELAXATION * w->step[j] * w->gradient[j], old = w->x[j];
        w->x[j] = w->before[j] + w->nu * (relaxed - w->before[j]);
        w->before[j] = old;
        squared += (w->x[j] - old) * (w->x[j] - old) / w->step[j];
    }
    double rate = squared < w->last_step ? squared / w->last_step : 1;
    w->last_step = squared;
    if (accelerates && ++w->since_start >= COND_PLAIN_ITERATIONS)
        w->nu = w->since_start == COND_PLAIN_ITERATIONS ? 2 / (2 - rate) : 4 / (4 - rate * w->nu);
}

/* The speed that the imbalance would cause. */
static double measure_lag(const Cond *w, double *drift) {
    Problem *p = w->p;
    problem_respond(p, w->gradient, drift);
    double lag = largest_entry(drift, p->dofs);
    FOR_CONSTRAINTS(c, p) {
        lag = fmax(lag, c->g * largest_entry(w->gradient + p->dofs + c->first_row, c->rows));
    }
    return lag;
}

/* Returns the largest give of a hard tie, and takes it up if the lag is well below that. */
static double tighten_ties(Cond *w, const SolverOptions *method, double lag) {
    const Problem *p = w->p;
    double give = 0;
    FOR_CONSTRAINTS(c, p) {
        for (int row = c->first_row; !is_soft(method, c) && row < c->first_row + c->rows; row++)
            give = fmax(give, fabs(p->lambda[row] - w->preload[row]) / w->gain[row]);
    }
    if (lag >= COND_MULTIPLIER_THRESHOLD * give)
        return give;
    FOR_CONSTRAINTS(c, p) {
        if (!is_soft(method, c))
            dense_copy(w->preload + c->first_row, p->lambda + c->first_row, c->rows);
    }
    w->since_start = 0;
    w->nu = 1;
    return give;
}

static const Sparse *open_cond(Cond *w, const SolverOptions *method, Arena *scratch) {
    Problem *p = w->p;
    double **vectors[] = {&w->gain, &w->preload, &w->x, &w->before, &w->gradient, &w->step};
    for (int i = 0; i < LENGTH(vectors); i++)
        *vectors[i] = new_vector(scratch, w->size);
    if (scratch->exhausted)
        return NULL;
    dense_copy(w->x, p->v, p->dofs);
    FOR_CONSTRAINTS(c, p) {
        for (int row = c->first_row; row < c->first_row + c->rows; row++) {
            w->gain[row] = is_soft(method, c) ? 1 / method->softness : GAIN / c->g;
            w->preload[row] = is_soft(method, c) ? 0 : p->lambda[row];
            w->x[p->dofs + row] =
                column_dot(p->Jt, row, p->v) + (p->lambda[row] - w->preload[row]) / w->gain[row];
        }
    }
    dense_copy(w->before, w->x, w->size);
    const Sparse *matrix = nodalized_matrix(w, scratch);
    if (matrix)
        choose_steps(w, matrix);
    return matrix;
}

ReferenceResult cond_solve(Problem *problem, const SolverOptions *method, Arena *scratch,
                           Factor *factor) {
    (void)factor;
    Cond w = {
        .p = problem, .size = problem->dofs + problem->rows, .nu = 1, .convex = method->convex};
    double *drift = new_vector(scratch, problem->dofs);
    const Sparse *matrix = open_cond(&w, method, scratch);
    ReferenceResult result = {0};
    for (bool is_over = !matrix; !is_over;) {
        find_imbalance(&w, matrix);
        dense_copy(problem->v, w.x, problem->dofs);
        advance(&w, method->step_rule == STEP_CHEBYSHEV);
        double lag = measure_lag(&w, drift), give = tighten_ties(&w, method, lag);
        if (method->softness > 0) { /* the residual is that of the hard problem */
            result.converged = fmax(lag, give) <= method->tolerance;
            is_over = ++result.iterations == method->iterations || result.converged;
        } else {
            is_over = is_finished(problem, method, problem->monitor ? 0 : fmax(lag, give), &result);
        }
    }
    return result;
}
