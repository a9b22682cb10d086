/* Accelerated projected gradient descent: Mazhar, Heyn, Negrut and Tasora, "Using Nesterov's Method
 * to Accelerate Multibody Dynamics with Friction and Contact". The convex relaxation minimises
 * lambda . (G lambda / 2 + q) over the cones, and u is that function's gradient. In the metric g,
 *
 *     new = T(y - u(y) / (L g)),    d = new - y,    L doubling until d . G d <= L d . g d
 *     theta' = theta (sqrt(theta^2 + 4) - theta) / 2
 *     y' = new + theta (1 - theta) / (theta^2 + theta') (new - lambda)
 *
 * The momentum is dropped whenever it leads uphill. */
#include <math.h>

#include "host/sparse/projection.h"
#include "host/sparse/solvers.h"

#define LIPSCHITZ_DECAY 0.9  /* factor on L after each iteration, which lengthens the step */
#define MIN_LIPSCHITZ 1e-3   /* lower bound on L, which has no unit */
enum { MAX_DOUBLINGS = 60 }; /* doublings of L in one iteration */

typedef struct Apgd {
    Problem *p;
    double L, theta;
    double *g, *y, *next, *d, *Gd; /* one entry for each row */
    double *impulse, *v;           /* one entry for each dof */
} Apgd;

static void multiply_by_G(const Apgd *work) {
    Problem *p = work->p;
    dense_zero(work->impulse, p->dofs);
    add_sparse_product(work->impulse, p->Jt, work->d, 1);
    problem_apply_inverse(p, work->impulse, work->v);
    for (int row = 0; row < p->rows; row++)
        work->Gd[row] = column_dot(p->Jt, row, work->v) + p->R[row] * work->d[row];
}

static double estimate_lipschitz(const Apgd *work) {
    int rows = work->p->rows;
    for (int row = 0; row < rows; row++)
        work->d[row] = 1 / work->g[row];
    multiply_by_G(work);
    return rows ? fmax(sqrt(dense_dot(work->Gd, work->Gd, rows) / rows), MIN_LIPSCHITZ) : 1;
}

/* Takes a projected gradient step from y, whose u the problem must hold. Returns false if the step
 * is too long. */
static bool try_step(const Apgd *work) {
    const Problem *p = work->p;
    double metric = 0;
    FOR_CONSTRAINTS(c, p) {
        double *next = work->next + c->first_row;
        dense_copy(next, work->y + c->first_row, c->rows);
        dense_add_scaled(next, p->u + c->first_row, -1 / (work->L * c->g), c->rows);
        project(c, true, spin_normal_impulse(c, work->next), next);
    }
    for (int row = 0; row < p->rows; row++) {
        work->d[row] = work->next[row] - work->y[row];
        metric += work->g[row] * work->d[row] * work->d[row];
    }
    multiply_by_G(work);
    return dense_dot(work->d, work->Gd, p->rows) <= work->L * metric;
}

static void extrapolate(Apgd *work) {
    const Problem *p = work->p;
    double theta = work->theta, next_theta = theta * (sqrt(theta * theta + 4) - theta) / 2;
    double descent = 0;
    for (int row = 0; row < p->rows; row++)
        descent += work->g[row] * work->d[row] * (work->next[row] - p->lambda[row]);
    double momentum = descent < 0 ? 0 : theta * (1 - theta) / (theta * theta + next_theta);
    work->theta = descent < 0 ? 1 : next_theta;
    for (int row = 0; row < p->rows; row++) {
        work->y[row] = work->next[row] + momentum * (work->next[row] - p->lambda[row]);
        p->lambda[row] = work->next[row];
    }
}

ReferenceResult apgd_solve(Problem *problem, const SolverOptions *options, Arena *scratch,
                           Factor *factor) {
    (void)factor;
    Apgd work = {.p = problem, .theta = 1};
    work.g = new_vector(scratch, problem->rows);
    work.y = new_vector(scratch, problem->rows);
    work.next = new_vector(scratch, problem->rows);
    work.d = new_vector(scratch, problem->rows);
    work.Gd = new_vector(scratch, problem->rows);
    work.impulse = new_vector(scratch, problem->dofs);
    work.v = new_vector(scratch, problem->dofs);
    ReferenceResult result = {0};
    if (scratch->exhausted)
        return result;
    FOR_CONSTRAINTS(c, problem) {
        for (int k = 0; k < c->rows; k++)
            work.g[c->first_row + k] = c->g;
    }
    dense_copy(work.y, problem->lambda, problem->rows);
    work.L = estimate_lipschitz(&work);
    do {
        problem_rebuild(problem, work.y);
        for (int trial = 0; !try_step(&work) && trial < MAX_DOUBLINGS; trial++)
            work.L *= 2;
        extrapolate(&work);
        work.L = fmax(work.L * LIPSCHITZ_DECAY, MIN_LIPSCHITZ);
    } while (!is_finished(problem, options, 0, &result));
    problem_set_velocities(problem);
    return result;
}
