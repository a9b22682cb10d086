/* COND: Lee, Lee and Lee, "Large-Dimensional Multibody Dynamics Simulation Using Contact
 * Nodalization and Diagonalization". Here every constraint gets a virtual node z, attached by a
 * spring of stiffness kappa:
 *
 *     A v - b = J^T f,    f = kappa (z - J v) + multiplier = lambda,    u = z + e + R lambda
 *
 * On x = (v, z), with a diagonal W that is equal within each virtual node,
 *
 *     x* = x - W (imbalance without lambda),    lambda = T(-(z* + e) / (W + R))
 *     x' = x_before + nu (x + 0.9 (x* + W lambda - x) - x_before)
 *
 * Unless a softness is given, the multiplier is set to lambda whenever the iteration has converged,
 * which leads to the solution of the rigid problem. This implementation always takes the Frobenius
 * step size. */
#include <math.h>

#include "host/sparse/projection.h"
#include "host/sparse/solvers.h"
#include "host/support/error.h"
#include "kernels/model/solver_constants.h"

#define SPRING_STIFFNESS 10.0 /* kappa times g, which has no unit */

typedef struct Cond {
    Problem *p;
    int size;                             /* length of x */
    double *kappa, *multiplier;           /* one entry for each row */
    double *x, *before, *gradient, *step; /* `step` is the diagonal of W */
    double nu, last_step;
    int since_start;
    bool convex;
} Cond;

static bool is_soft(const SolverOptions *options, const Constraint *c) {
    return options->softness > 0 && c->is_contact;
}

/* Returns the matrix [A + kappa J^T J, -kappa J^T; -kappa J, kappa]. */
static Sparse *nodalized_matrix(const Cond *work, Arena *arena) {
    const Problem *p = work->p;
    Sparse *springs =
        sparse_create(arena, work->size, p->rows, (size_t)sparse_entries(p->Jt) + (size_t)p->rows);
    Sparse *own = sparse_create(arena, work->size, work->size, (size_t)sparse_entries(p->A));
    if (!springs || !own)
        return NULL;
    for (int row = 0; row < p->rows; row++) {
        sparse_add_column(springs);
        FOR_ENTRIES(entry, p->Jt, row) {
            sparse_add_entry(springs, p->Jt->i[entry], sqrt(work->kappa[row]) * p->Jt->x[entry]);
        }
        sparse_add_entry(springs, p->dofs + row, -sqrt(work->kappa[row]));
    }
    for (int column = 0; column < work->size; column++) {
        sparse_add_column(own);
        for (int e = column < p->dofs ? p->A->p[column] : 0;
             column < p->dofs && e < p->A->p[column + 1]; e++)
            sparse_add_entry(own, p->A->i[e], p->A->x[e]);
    }
    Sparse *transposed = sparse_adopt(arena, cs_di_transpose(springs, 1));
    Sparse *product = sparse_adopt(arena, cs_di_multiply(springs, transposed));
    return sparse_adopt(arena, cs_di_add(own, product, 1, 1));
}

/* Chooses W by the Frobenius rule on the matrix scaled to a unit diagonal, and caps it at twice the
 * inverse of Gershgorin's bound. */
static void choose_steps(const Cond *work, const Sparse *matrix) {
    double *diagonal = work->gradient;
    for (int j = 0; j < work->size; j++) {
        FOR_ENTRIES(entry, matrix, j) {
            diagonal[j] += matrix->i[entry] == j ? matrix->x[entry] : 0;
        }
    }
    for (int j = 0; j < work->size; j++) {
        double squares = 0, sum = 0;
        FOR_ENTRIES(entry, matrix, j) {
            squares += matrix->x[entry] * matrix->x[entry] / diagonal[matrix->i[entry]];
            sum += fabs(matrix->x[entry]) * sqrt(diagonal[j] / diagonal[matrix->i[entry]]);
        }
        work->step[j] = fmin(1 / squares, 2 / sum);
    }
    FOR_CONSTRAINTS(c, work->p) {
        double *own = work->step + work->p->dofs + c->first_row, smallest = INFINITY;
        for (int k = 0; k < c->rows; k++)
            smallest = fmin(smallest, own[k]);
        for (int k = 0; k < c->rows; k++)
            own[k] = smallest;
    }
}

static void find_imbalance(const Cond *work, const Sparse *matrix) {
    Problem *p = work->p;
    double *node_imbalance = work->gradient + p->dofs;
    transposed_product(work->gradient, matrix, work->x);
    dense_add_scaled(work->gradient, p->b, -1, p->dofs);
    add_sparse_product(work->gradient, p->Jt, work->multiplier, -1);
    dense_add_scaled(node_imbalance, work->multiplier, 1, p->rows);
    FOR_CONSTRAINTS(c, p) {
        const double *z = work->x + p->dofs, *step = work->step + p->dofs;
        for (int row = c->first_row; row < c->first_row + c->rows; row++)
            p->lambda[row] =
                -(z[row] - step[row] * node_imbalance[row] + p->e[row]) / (step[row] + p->R[row]);
        project(c, work->convex, spin_normal_impulse(c, p->lambda), p->lambda + c->first_row);
    }
    dense_add_scaled(node_imbalance, p->lambda, -1, p->rows);
}

static void advance(Cond *work, bool accelerates) {
    double squared = 0;
    for (int j = 0; j < work->size; j++) {
        double relaxed = work->x[j] - COND_RELAXATION * work->step[j] * work->gradient[j],
               old = work->x[j];
        work->x[j] = work->before[j] + work->nu * (relaxed - work->before[j]);
        work->before[j] = old;
        squared += (work->x[j] - old) * (work->x[j] - old) / work->step[j];
    }
    double rate = squared < work->last_step ? squared / work->last_step : 1;
    work->last_step = squared;
    if (accelerates && ++work->since_start >= COND_PLAIN_ITERATIONS)
        work->nu =
            work->since_start == COND_PLAIN_ITERATIONS ? 2 / (2 - rate) : 4 / (4 - rate * work->nu);
}

/* Returns the largest velocity that the imbalance would cause. */
static double measure_velocity_error(const Cond *work, double *drift) {
    Problem *p = work->p;
    problem_apply_inverse(p, work->gradient, drift);
    double velocity_error = largest_entry(drift, p->dofs);
    FOR_CONSTRAINTS(c, p) {
        velocity_error = fmax(
            velocity_error, c->g * largest_entry(work->gradient + p->dofs + c->first_row, c->rows));
    }
    return velocity_error;
}

/* Returns the largest deflection of a rigid constraint's spring. Updates the multipliers if the
 * velocity error is well below that. */
static double update_multipliers(Cond *work, const SolverOptions *options, double velocity_error) {
    const Problem *p = work->p;
    double deflection = 0;
    FOR_CONSTRAINTS(c, p) {
        for (int row = c->first_row; !is_soft(options, c) && row < c->first_row + c->rows; row++)
            deflection =
                fmax(deflection, fabs(p->lambda[row] - work->multiplier[row]) / work->kappa[row]);
    }
    if (velocity_error >= COND_MULTIPLIER_THRESHOLD * deflection)
        return deflection;
    FOR_CONSTRAINTS(c, p) {
        if (!is_soft(options, c))
            dense_copy(work->multiplier + c->first_row, p->lambda + c->first_row, c->rows);
    }
    work->since_start = 0;
    work->nu = 1;
    return deflection;
}

static const Sparse *init_cond(Cond *work, const SolverOptions *options, Arena *scratch) {
    Problem *p = work->p;
    double **vectors[] = {&work->kappa,  &work->multiplier, &work->x,
                          &work->before, &work->gradient,   &work->step};
    for (int i = 0; i < LENGTH(vectors); i++)
        *vectors[i] = new_vector(scratch, work->size);
    if (scratch->exhausted)
        return NULL;
    dense_copy(work->x, p->v, p->dofs);
    FOR_CONSTRAINTS(c, p) {
        for (int row = c->first_row; row < c->first_row + c->rows; row++) {
            work->kappa[row] =
                is_soft(options, c) ? 1 / options->softness : SPRING_STIFFNESS / c->g;
            work->multiplier[row] = is_soft(options, c) ? 0 : p->lambda[row];
            work->x[p->dofs + row] = column_dot(p->Jt, row, p->v) +
                                     (p->lambda[row] - work->multiplier[row]) / work->kappa[row];
        }
    }
    dense_copy(work->before, work->x, work->size);
    const Sparse *matrix = nodalized_matrix(work, scratch);
    if (matrix)
        choose_steps(work, matrix);
    return matrix;
}

ReferenceResult cond_solve(Problem *problem, const SolverOptions *options, Arena *scratch,
                           Factor *factor) {
    (void)factor;
    Cond work = {
        .p = problem, .size = problem->dofs + problem->rows, .nu = 1, .convex = options->convex};
    double *drift = new_vector(scratch, problem->dofs);
    const Sparse *matrix = init_cond(&work, options, scratch);
    ReferenceResult result = {0};
    for (bool is_done = !matrix; !is_done;) {
        find_imbalance(&work, matrix);
        dense_copy(problem->v, work.x, problem->dofs);
        advance(&work, options->step_rule == STEP_CHEBYSHEV);
        double velocity_error = measure_velocity_error(&work, drift),
               deflection = update_multipliers(&work, options, velocity_error);
        /* The residual is that of the rigid problem, so it cannot be the test. */
        if (options->softness > 0) {
            result.converged = fmax(velocity_error, deflection) <= options->tolerance;
            is_done = ++result.iterations == options->iterations || result.converged;
        } else {
            is_done = is_finished(problem, options,
                                  problem->monitor ? 0 : fmax(velocity_error, deflection), &result);
        }
    }
    return result;
}
