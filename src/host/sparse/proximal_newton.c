/* Newton's method on Alart and Curnier's function, inside a proximal point iteration: see Acary,
 * Bremond and Huber, "On Solving Contact Problems with Coulomb Friction: Formulations and Numerical
 * Comparisons". The portfolio uses it to finish from an iterate that is near a solution. About an
 * anchor lambda_0,
 *
 *     F = lambda - T(lambda - (u + sigma g (lambda - lambda_0)) / h) = 0,    h = (1 + sigma) g
 *
 * with the strict T. The term in sigma makes redundant contacts regular, and vanishes as the anchor
 * follows. With C = I - T' + T' (R + sigma g) / h and B = C^-1 T' / h, which is not symmetric,
 *
 *     dlambda + B J A^-1 J^T dlambda = -C^-1 F
 *
 * is one solve with A + J^T B J. Full steps are taken, since a line search would stall at the kinks
 * of F. Instead sigma falls while they converge, and rises when they do not. */
#include <math.h>

#include "host/sparse/augmented.h"
#include "host/sparse/projection.h"
#include "host/sparse/solvers.h"

#define INITIAL_SIGMA 1e-3 /* initial sigma, which has no unit */
#define MIN_SIGMA 1e-10    /* lower bound on sigma */
#define MAX_SIGMA 1e2      /* upper bound on sigma */
enum { MAX_STEPS = 10 };   /* Newton steps about one anchor */
enum { EASY_STEPS = 5 };   /* sigma falls after a solve of at most this many steps */

typedef struct ProximalNewton {
    Problem *p;
    Factor *factor;
    Sparse *B;
    double sigma;
    /* This lambda may leave its set, while the problem's is always projected. */
    double *anchor, *lambda, *u, *dlambda, *du; /* one entry for each row */
    double *impulse, *dv;                       /* one entry for each dof */
} ProximalNewton;

/* Returns F, and the derivative of T. */
static Projection evaluate(const ProximalNewton *work, const Constraint *c) {
    const double *lambda = work->lambda + c->first_row;
    double x[3] = {0};
    for (int k = 0, row = c->first_row; k < c->rows; k++, row++)
        x[k] = lambda[k] - (work->u[row] / c->g + work->sigma * (lambda[k] - work->anchor[row])) /
                               (1 + work->sigma);
    Projection at = strict_projection(c, spin_normal_impulse(c, work->lambda), x);
    for (int k = 0; k < c->rows; k++)
        at.value[k] = lambda[k] - at.value[k];
    return at;
}

/* Returns |F| in the metric g. */
static double merit(const ProximalNewton *work) {
    double sum = 0;
    FOR_CONSTRAINTS(c, work->p) {
        Projection at = evaluate(work, c);
        sum += c->g * dense_dot(at.value, at.value, c->rows);
    }
    spend(work->p, 4 * ROW_COST * work->p->rows);
    return sqrt(sum);
}

/* Returns the part of |F| that is due to sigma, in the same metric. */
static double proximal_term(const ProximalNewton *work) {
    double sum = 0;
    FOR_CONSTRAINTS(c, work->p) {
        for (int row = c->first_row; row < c->first_row + c->rows; row++)
            sum += c->g * pow(work->lambda[row] - work->anchor[row], 2);
    }
    return work->sigma / (1 + work->sigma) * sqrt(sum);
}

/* Overwrites x with C^-1 x. As in T', the first row of C has only its diagonal entry. */
static void solve_block(const Block3 *C, double *x) {
    const double (*c)[3] = C->at;
    x[0] /= c[0][0];
    double first = x[1] - c[1][0] * x[0], second = x[2] - c[2][0] * x[0];
    double determinant = c[1][1] * c[2][2] - c[1][2] * c[2][1];
    x[1] = (c[2][2] * first - c[1][2] * second) / determinant;
    x[2] = (c[1][1] * second - c[2][1] * first) / determinant;
}

/* Sets the constraint's block of B, and its rows of dlambda to -C^-1 F. */
static void linearize(const ProximalNewton *work, const Constraint *c) {
    Projection at = evaluate(work, c);
    double h = (1 + work->sigma) * c->g;
    Block3 C, B;
    for (int j = 0; j < 3; j++) {
        double compliance = (j < c->rows ? work->p->R[c->first_row + j] : 0) + work->sigma * c->g;
        for (int i = 0; i < 3; i++)
            C.at[i][j] = ((i == j) - at.slope.at[i][j]) + at.slope.at[i][j] * compliance / h;
    }
    for (int j = 0; j < 3; j++) {
        double column[3] = {at.slope.at[0][j], at.slope.at[1][j], at.slope.at[2][j]};
        solve_block(&C, column);
        for (int i = 0; i < 3; i++)
            B.at[i][j] = column[i];
    }
    set_block(work->B, c, &B, 1 / h);
    solve_block(&C, at.value);
    for (int k = 0; k < c->rows; k++)
        work->dlambda[c->first_row + k] = -at.value[k];
}

static void rebuild_velocities(const ProximalNewton *work) {
    problem_rebuild(work->p, work->lambda);
    dense_copy(work->u, work->p->u, work->p->rows);
}

static bool take_step(const ProximalNewton *work) {
    Problem *p = work->p;
    FOR_CONSTRAINTS(c, p) {
        linearize(work, c);
    }
    if (!augmented_factor(work->factor, p, p->Jt, work->B, false))
        return false;
    dense_zero(work->impulse, p->dofs);
    add_sparse_product(work->impulse, p->Jt, work->dlambda, 1);
    augmented_solve(work->factor, p, work->impulse, work->dv);
    if (p->Wt) { /* In the local form the momentum is dlambda itself, with no cancellation. */
        dense_copy(work->dlambda, work->impulse, p->rows);
    } else {
        transposed_product(work->du, p->Jt, work->dv);
        add_sparse_product(work->dlambda, work->B, work->du, -1);
    }
    if (!isfinite(largest_entry(work->dlambda, p->rows)))
        return false;
    dense_add_scaled(work->lambda, work->dlambda, 1, p->rows);
    rebuild_velocities(work);
    dense_copy(p->lambda, work->lambda, p->rows);
    FOR_CONSTRAINTS(c, p) {
        project(c, false, spin_normal_impulse(c, p->lambda), p->lambda + c->first_row);
    }
    return true;
}

/* Returns the number of Newton steps, or 0 if they failed. The solve stops at the size of the
 * proximal term, since more accuracy would not help. */
static int solve_about_anchor(const ProximalNewton *work, const SolverOptions *options,
                              ReferenceResult *result, bool *finished) {
    dense_copy(work->lambda, work->anchor, work->p->rows);
    rebuild_velocities(work);
    double first = merit(work);
    for (int steps = 1; steps <= MAX_STEPS; steps++) {
        bool stepped = take_step(work);
        *finished = is_finished(work->p, options, 0, result);
        if (stepped && merit(work) <= fmax(proximal_term(work), first / 100))
            return steps;
        if (*finished || !stepped)
            break;
    }
    return 0;
}

ReferenceResult proximal_newton_solve(Problem *problem, const SolverOptions *options,
                                      Arena *scratch, Factor *factor) {
    ProximalNewton work = {.p = problem, .factor = factor, .sigma = INITIAL_SIGMA};
    work.B = block_diagonal(problem, scratch);
    work.anchor = new_vector(scratch, problem->rows);
    work.lambda = new_vector(scratch, problem->rows);
    work.u = new_vector(scratch, problem->rows);
    work.dlambda = new_vector(scratch, problem->rows);
    work.du = new_vector(scratch, problem->rows);
    work.impulse = new_vector(scratch, problem->dofs);
    work.dv = new_vector(scratch, problem->dofs);
    ReferenceResult result = {0};
    if (scratch->exhausted)
        return result;
    dense_copy(work.anchor, problem->lambda, problem->rows);
    for (bool finished = false; !finished;) {
        int steps = solve_about_anchor(&work, options, &result, &finished);
        if (steps > 0)
            dense_copy(work.anchor, work.lambda, problem->rows);
        double change = steps == 0 ? 10 : steps <= EASY_STEPS ? 0.2 : 1;
        work.sigma = fmin(fmax(work.sigma * change, MIN_SIGMA), MAX_SIGMA);
    }
    if (!result.converged)
        dense_copy(problem->lambda, work.anchor, problem->rows);
    problem_set_velocities(problem);
    return result;
}
