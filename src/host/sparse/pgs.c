/* Projected Gauss-Seidel: Tasora, Negrut and Anitescu's iteration for cone complementarity
 * problems. Each constraint in turn takes the step
 *
 *     new = T(lambda_i - u_i / g_i)
 *
 * and the velocities follow at once, through the two factors of G, which is never formed.
 *
 * For the convex cone T is the nearest point, with one step for all three rows. For Coulomb's law
 * the normal goes first, by 1 / G_nn, and then both tangents by the largest eigenvalue of their
 * block: unequal steps within a disc would change the friction law. */
#include <math.h>

#include "host/sparse/projection.h"
#include "host/sparse/solvers.h"

/* The velocities are rebuilt after this many sweeps, so that round-off does not accumulate. */
enum { REFRESH_PERIOD = 16 };

static double tangent_weight(const Constraint *c) {
    double first = row_weight(c, 1), second = row_weight(c, 2);
    double half_difference = (first - second) / 2, coupling = (c->G.at[1][2] + c->G.at[2][1]) / 2;
    return (first + second) / 2 + sqrt(half_difference * half_difference + coupling * coupling);
}

/* Updates a constraint's rows one after another. `x` starts as the constraint's lambda. */
static void relax_rows(const Constraint *c, double omega, double normal_impulse, double *u,
                       double *x) {
    int scalar_rows = c->set == SET_BOX ? c->rows : 1;
    double low = c->set == SET_BOX    ? c->low
                 : c->set == SET_SPIN ? -c->friction * normal_impulse
                                      : 0;
    double high = c->set == SET_BOX ? c->high : c->set == SET_SPIN ? -low : INFINITY;
    for (int k = 0; k < scalar_rows; k++) {
        double next = fmin(fmax(x[k] - omega * u[k] / row_weight(c, k), low), high);
        for (int later = k + 1; later < c->rows; later++)
            u[later] += c->G.at[later][k] * (next - x[k]);
        x[k] = next;
    }
    if (c->set == SET_BOX)
        return;
    dense_add_scaled(x + 1, u + 1, -omega / tangent_weight(c), 2);
    clip_to_disc(x + 1, 2, c->set == SET_CONE ? c->friction * x[0] : c->rolling * normal_impulse);
}

/* `G_right_lambda` is G_right times lambda, and `free_u` is u at lambda = 0. */
static void sweep(Problem *p, const SolverOptions *options, const double *free_u,
                  double *G_right_lambda) {
    FOR_CONSTRAINTS(c, p) {
        double *lambda = p->lambda + c->first_row, u[3] = {0}, x[3] = {0};
        for (int k = 0, row = c->first_row; k < c->rows; k++, row++) {
            u[k] = column_dot(p->G_left, row, G_right_lambda) + free_u[row] + p->R[row] * lambda[k];
            x[k] = lambda[k];
        }
        if (options->convex && c->set == SET_CONE) {
            dense_add_scaled(x, u, -step_factor(options) / block_weight(c), 3);
            project(c, true, 0, x);
        } else {
            relax_rows(c, step_factor(options), spin_normal_impulse(c, p->lambda), u, x);
        }
        for (int k = 0; k < c->rows; k++) {
            x[k] += options->kept_fraction * (lambda[k] - x[k]);
            add_column(G_right_lambda, p->G_right, c->first_row + k, x[k] - lambda[k]);
            lambda[k] = x[k];
        }
    }
    spend(p,
          (double)sparse_entries(p->G_left) + sparse_entries(p->G_right) + 2 * ROW_COST * p->rows);
}

ReferenceResult pgs_solve(Problem *problem, const SolverOptions *options, Arena *scratch,
                          Factor *factor) {
    (void)factor;
    double *free_u = new_vector(scratch, problem->rows),
           *G_right_lambda = new_vector(scratch, problem->dofs);
    ReferenceResult result = {0};
    if (scratch->exhausted)
        return result;
    problem_rebuild(problem, free_u);
    dense_copy(free_u, problem->u, problem->rows);
    do {
        if (result.iterations % REFRESH_PERIOD == 0) {
            dense_zero(G_right_lambda, problem->dofs);
            add_sparse_product(G_right_lambda, problem->G_right, problem->lambda, 1);
        }
        sweep(problem, options, free_u, G_right_lambda);
    } while (!is_finished(problem, options, 0, &result));
    problem_set_velocities(problem);
    return result;
}
