/* Newton's method on Alart and Curnier's function, inside a proximal point iteration: see Acary,
 * Bremond and Huber, "On Solving BodyConstraint Problems with Coulomb Friction: Formulations and
 * Numerical Comparisons". It finishes what the other methods have brought near. About an anchor
 * lambda_0,
 *
 *     F = lambda - T(lambda - (u + sigma g (lambda - lambda_0)) / h) = 0,    h = (1 + sigma) g
 *
 * with the strict T. The term in sigma makes redundant contacts regular, and vanishes as the anchor
 * follows. With C = I - T' + T' (R + sigma g) / h and B = C^-1 T' / h, which is not symmetric,
 *
 *     dlambda + B J A^-1 J^T dlambda = -C^-1 F
 *
 * is one solve with A + J^T B J. Steps are whole, since a line search would stall at the kinks of
 * F. Instead sigma falls while they converge, and rises when they do not. */
#include <math.h>

#include "host/sparse/loaded.h"
#include "host/sparse/projection.h"
#include "host/sparse/solvers.h"

#define FIRST_SIGMA 1e-3
#define MIN_SIGMA 1e-10
#define MAX_SIGMA 1e2
enum { MAX_STEPS = 10, EASY_STEPS = 5 }; /* about one anchor */

typedef struct ProximalNewton {
    Problem *p;
    Factor *factor;
    Sparse *B;
    double sigma;
    double *anchor, *lambda, *u, *dlambda,
        *du;              /* by row; the problem's lambda is kept in its set */
    double *impulse, *dv; /* by dof */
} ProximalNewton;

/* F, and the derivative of T. */
static Projection evaluate(const ProximalNewton *work, const Constraint *c) {
    const double *lambda = work->lambda + c->first_row;
    double x[3] = {0};
    for (int k = 0, row = c->first_row; k < c->rows; k++, row++)
        x[k] = lambda[k] - (work->u[row] / c->g + work->sigma * (lambda[k] - work->anchor[row])) /
                               (1 + work->sigma);
    Projection at = strict_projection(c, spin_load(c, work->lambda), x);
    for (int k = 0; k < c->rows; k++)
        at.value[k] = lambda[k] - at.value[k];
    return at;
}

/* |F|, in the metric g. */
static double merit(const ProximalNewton *work) {
    double sum = 0;
    FOR_CONSTRAINTS(c, work->p) {
        Projection at = evaluate(work, c);
        sum += c->g * dense_dot(at.value, at.value, c->rows);
    }
    spend(work->p, 4 * ROW_COST * work->p->rows);
    return sqrt(sum);
}

/* The part of it that sigma makes, in the same. */
static double proximal_term(const ProximalNewton *work) {
    double sum = 0;
    FOR_CONSTRAINTS(c, work->p) {
        for (int row = c->first_row; row < c->first_row + c->rows; row++)
            sum += c->g * pow(work->lambda[row] - work->anchor[row], 2);
    }
    return work->sigma / (1 + work->sigma) * sqrt(sum);
}

/* x = C^-1 x. Like T', C has nothing but its corner in its first row. */
static void divide(const Block3 *C, double *x) {
    const double (*c)[3] = C->at;
    x[0] /= c[0][0];
    double first = x[1] - c[1][0] * x[0], second = x[2] - c[2][0] * x[0];
    double determinant = c[1][1] * c[2][2] - c[1][2] * c[2][1];
    x[1] = (c[2][2] * first - c[1][2] * second) / determinant;
    x[2] = (c[1][1] * second - c[2][1] * first) / determinant;
}

/* Sets its block of B, and its rows of dlambda to -C^-1 F. */
static void linearize(const ProximalNewton *work, const Constraint *c) {
    Projection at = evaluate(work, c);
    double h = (1 + work->sigma) * c->g;
    Block3 C, B;
    for (int j = 0; j < 3; j++) {
        double soft = (j < c->rows ? work->p->R[c->first_row + j] : 0) + work->sigma * c->g;
        for (int i = 0; i < 3; i++)
            C.at[i][j] = ((i == j) - at.slope.at[i][j]) + at.slope.at[i][j] * soft / h;
    }
    for (int j = 0; j < 3; j++) {
        double column[3] = {at.slope.at[0][j], at.slope.at[1][j], at.slope.at[2][j]};
        divide(&C, column);
        for (int i = 0; i < 3; i++)
            B.at[i][j] = column[i];
    }
    set_block(work->B, c, &B, 1 / h);
    divide(&C, at.value);
    for (int k = 0; k < c->rows; k++)
        work->dlambda[c->first_row + k] = -at.value[k];
}

static void rebuild_speeds(const ProximalNewton *work) {
    problem_rebuild(work->p, work->lambda);
    dense_copy(work->u, work->p->u, work->p->rows);
}

static bool take_step(const ProximalNewton *work) {
    Problem *p = work->p;
    FOR_CONSTRAINTS(c, p) {
        linearize(work, c);
    }
    if (!loaded_factor(work->factor, p, p->Jt, work->B, false))
        return false;
    dense_zero(work->impulse, p->dofs);
    add_sparse_product(work->impulse, p->Jt, work->dlambda, 1);
    loaded_solve(work->factor, p, work->impulse, work->dv);
    if (p->Wt) { /* the momentum is dlambda itself, with no cancellation */
        dense_copy(work->dlambda, work->impulse, p->rows);
    } else {
        transposed_product(work->du, p->Jt, work->dv);
        add_sparse_product(work->dlambda, work->B, work->du, -1);
    }
    if (!isfinite(largest_entry(work->dlambda, p->rows)))
        return false;
    dense_add_scaled(work->lambda, work->dlambda, 1, p->rows);
    rebuild_speeds(work);
    dense_copy(p->lambda, work->lambda, p->rows);
    FOR_CONSTRAINTS(c, p) {
        project(c, false, spin_load(c, p->lambda), p->lambda + c->first_row);
    }
    return true;
}

/* Returns its number of steps, or 0 if it failed. To be more exact than the proximal term would
 * gain nothing. */
static int solve_about_anchor(const ProximalNewton *work, const SolverOptions *method,
                              ReferenceResult *result, bool *finished) {
    dense_copy(work->lambda, work->anchor, work->p->rows);
    rebuild_speeds(work);
    double first = merit(work);
    for (int steps = 1; steps <= MAX_STEPS; steps++) {
        bool stepped = take_step(work);
        *finished = is_finished(work->p, method, 0, result);
        if (stepped && merit(work) <= fmax(proximal_term(work), first / 100))
            return steps;
        if (*finished || !stepped)
            break;
    }
    return 0;
}

ReferenceResult proximal_newton_solve(Problem *problem, const SolverOptions *method, Arena *scratch,
                                      Factor *factor) {
    ProximalNewton work = {.p = problem, .factor = factor, .sigma = FIRST_SIGMA};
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
        int steps = solve_about_anchor(&work, method, &result, &finished);
        if (steps > 0)
            dense_copy(work.anchor, work.lambda, problem->rows);
        double change = steps == 0 ? 10 : steps <= EASY_STEPS ? 0.2 : 1;
        work.sigma = fmin(fmax(work.sigma * change, MIN_SIGMA), MAX_SIGMA);
    }
    if (!result.converged)
        dense_copy(problem->lambda, work.anchor, problem->rows);
    problem_follow_impulses(problem);
    return result;
}
