/* CANAL, the cascaded Newton augmented Lagrangian method: Lee, Lee, Park, Yun and Lee, "Variations
 * of Augmented Lagrangian for Robotic Multi-Contact Simulation".
 *
 * Adding mu times the sliding speed to each normal row turns Coulomb's law into a convex problem.
 * An outer iteration freezes that speed at its estimate z, and with beta = B / g solves
 *
 *     A v - b - J^T P(y) = 0,    y = lambda - beta (J v + e~)
 *
 * by Newton's method with an exact line search. P is the nearest point of the cone, in the metric
 * that weighs a row by w = 1 + beta R. Then
 *
 *     p = (P(y) - lambda) / beta,    z = J v + p,    lambda = P(y)
 *
 * The bounds of torsion and rolling are frozen too, at the last normal impulse. With e~ = e, CANAL
 * solves the convex relaxation. */
#include <float.h>
#include <math.h>

#include "host/sparse/augmented.h"
#include "host/sparse/projection.h"
#include "host/sparse/solvers.h"

#define INITIAL_STIFFNESS 1e2    /* initial B, which has no unit */
#define MAX_STIFFNESS 1e6        /* upper bound on B */
#define SEARCH_TOLERANCE 1e-4    /* fraction of the initial slope at which a line search ends */
#define NEWTON_TOLERANCE 1e-3    /* fraction of max |p| at which the gradient ends a Newton solve */
enum { MAX_NEWTON_STEPS = 100 }; /* steps in one outer iteration */
enum { EASY_NEWTON_STEPS = 5 };  /* B may grow only after a solve of at most this many steps */
enum { MAX_SEARCH_STEPS = 60 };  /* trials in one line search */

typedef struct Canal {
    Problem *p;
    double stiffness;
    Factor *hessian;                  /* factor of A + J^T (beta P') J */
    Sparse *blocks;                   /* beta P', which is block diagonal */
    double *gradient, *step, *A_step; /* one entry for each dof */
    double *y, *z, *step_in_rows;     /* one entry for each row */
} Canal;

/* Returns P and its derivative after a fraction `alpha` of the Newton step. */
static Projection project_after(const Canal *work, const Constraint *c, double alpha) {
    double beta = work->stiffness / c->g, y[3] = {0}, w[3] = {1, 1, 1};
    for (int k = 0, row = c->first_row; k < c->rows; k++, row++) {
        y[k] = work->y[row] - (alpha == 0 ? 0 : alpha * beta * work->step_in_rows[row]);
        w[k] += beta * work->p->R[row];
    }
    return nearest_point(c, spin_normal_impulse(c, work->p->lambda), y, w);
}

static void linearize(const Canal *work) {
    const Problem *p = work->p;
    dense_copy(work->gradient, p->momentum, p->dofs);
    dense_add_scaled(work->gradient, p->b, -1, p->dofs);
    FOR_CONSTRAINTS(c, p) {
        Projection at = project_after(work, c, 0);
        for (int k = 0; k < c->rows; k++)
            add_column(work->gradient, p->Jt, c->first_row + k, -at.value[k]);
        set_block(work->blocks, c, &at.slope, work->stiffness / c->g);
    }
}

/* Returns the size of the gradient, scaled to a velocity. */
static double gradient_velocity(const Canal *work) {
    Problem *p = work->p;
    double size = 0;
    if (!p->A) {
        problem_apply_inverse(p, work->gradient, work->step);
        return largest_entry(work->step, p->dofs);
    }
    for (int j = 0; j < p->dofs; j++) {
        FOR_ENTRIES(entry, p->A, j) {
            if (p->A->i[entry] == j)
                size = fmax(size, fabs(work->gradient[j]) / p->A->x[entry]);
        }
    }
    return size;
}

/* Returns the step length. The objective's slope along the step rises with alpha, so a bracketed
 * Newton iteration finds its zero. */
static double line_search(const Canal *work, double curvature, double round_off) {
    Problem *p = work->p;
    double first = dense_dot(work->step, work->gradient, p->dofs), inertial_slope = 0;
    for (int j = 0; j < p->dofs; j++)
        inertial_slope += work->step[j] * (p->momentum[j] - p->b[j]);
    double alpha = 1, low = 0, high = INFINITY;
    for (int trial = 0; trial < MAX_SEARCH_STEPS; trial++) {
        double slope = inertial_slope + alpha * curvature, second_derivative = curvature;
        FOR_CONSTRAINTS(c, p) {
            const double *d = work->step_in_rows + c->first_row;
            Projection at = project_after(work, c, alpha);
            slope -= dense_dot(d, at.value, c->rows);
            for (int i = 0; i < c->rows; i++)
                second_derivative +=
                    work->stiffness / c->g * d[i] * dense_dot(at.slope.at[i], d, c->rows);
        }
        spend(p, 3 * ROW_COST * p->rows);
        if (fabs(slope) <= SEARCH_TOLERANCE * fabs(first) + round_off)
            break;
        *(slope < 0 ? &low : &high) = alpha;
        double next = alpha - slope / second_derivative;
        alpha = next > low && next < high ? next : isinf(high) ? 2 * alpha : (low + high) / 2;
    }
    return alpha;
}

/* Estimates the round-off in the slope along the step. It matters in sliding, where y is far larger
 * than its projection. */
static double slope_round_off(const Canal *work) {
    const Problem *p = work->p;
    double sum = 0;
    for (int j = 0; j < p->dofs; j++)
        sum += fabs(work->step[j]) * (fabs(p->momentum[j]) + fabs(p->b[j]));
    FOR_CONSTRAINTS(c, p) {
        if (largest_entry(project_after(work, c, 0).value, c->rows) > 0)
            sum += largest_entry(work->step_in_rows + c->first_row, c->rows) *
                   largest_entry(work->y + c->first_row, c->rows);
    }
    return 8 * DBL_EPSILON * sum;
}

/* Returns false if the factorisation fails, or if round-off leaves no descent. */
static bool newton_step(const Canal *work) {
    Problem *p = work->p;
    int n = p->dofs;
    if (!augmented_factor(work->hessian, p, p->Jt, work->blocks, true))
        return false;
    dense_zero(work->A_step, n);
    dense_add_scaled(work->A_step, work->gradient, -1, n);
    augmented_solve(work->hessian, p, work->A_step, work->step);
    transposed_product(work->step_in_rows, p->Jt, work->step);
    double curvature = dense_dot(work->step, work->A_step, n), round_off = slope_round_off(work);
    if (!(curvature > 0 && -dense_dot(work->step, work->gradient, n) > round_off))
        return false;

    double alpha = line_search(work, curvature, round_off);
    dense_add_scaled(p->v, work->step, alpha, n);
    dense_add_scaled(p->momentum, work->A_step, alpha, n);
    FOR_CONSTRAINTS(c, p) {
        dense_add_scaled(work->y + c->first_row, work->step_in_rows + c->first_row,
                         -alpha * work->stiffness / c->g, c->rows);
    }
    return true;
}

/* Returns max |p|. */
static double largest_change(const Canal *work) {
    double largest = 0;
    FOR_CONSTRAINTS(c, work->p) {
        Projection at = project_after(work, c, 0);
        for (int k = 0; k < c->rows; k++)
            largest = fmax(largest, fabs(at.value[k] - work->p->lambda[c->first_row + k]) * c->g /
                                        work->stiffness);
    }
    return largest;
}

/* Solves the inner problem, and returns the number of Newton steps. */
static int solve_convex_problem(const Canal *work) {
    int steps = 0;
    for (; steps < MAX_NEWTON_STEPS && !is_interrupted(work->p); steps++) {
        linearize(work);
        if (steps > 0 && gradient_velocity(work) < NEWTON_TOLERANCE * largest_change(work))
            break;
        if (!newton_step(work))
            break;
    }
    return steps;
}

static void freeze_sliding(const Canal *work, bool convex) {
    const Problem *p = work->p;
    FOR_CONSTRAINTS(c, p) {
        int first = c->first_row;
        double beta = work->stiffness / c->g, sliding = 0;
        if (c->set == SET_CONE && !convex)
            sliding = c->friction * hypot(work->z[first + 1] + p->e[first + 1],
                                          work->z[first + 2] + p->e[first + 2]);
        for (int row = first; row < first + c->rows; row++)
            work->y[row] = p->lambda[row] - beta * (column_dot(p->Jt, row, p->v) + p->e[row] +
                                                    (row == first ? sliding : 0));
    }
}

/* The loop runs backwards, so that a spin still sees the normal impulse that it was solved with. */
static void update_multipliers(const Canal *work) {
    const Problem *p = work->p;
    for (int index = p->constraint_count - 1; index >= 0; index--) {
        const Constraint *c = &p->constraints[index];
        Projection at = project_after(work, c, 0);
        for (int k = 0, row = c->first_row; k < c->rows; k++, row++) {
            work->z[row] = column_dot(p->Jt, row, p->v) +
                           (at.value[k] - p->lambda[row]) * c->g / work->stiffness;
            p->lambda[row] = at.value[k];
        }
    }
}

ReferenceResult canal_solve(Problem *problem, const SolverOptions *options, Arena *scratch,
                            Factor *factor) {
    Canal work = {.p = problem, .stiffness = INITIAL_STIFFNESS, .hessian = factor};
    work.blocks = block_diagonal(problem, scratch);
    work.gradient = new_vector(scratch, problem->dofs);
    work.step = new_vector(scratch, problem->dofs);
    work.A_step = new_vector(scratch, problem->dofs);
    work.y = new_vector(scratch, problem->rows);
    work.z = new_vector(scratch, problem->rows);
    work.step_in_rows = new_vector(scratch, problem->rows);
    ReferenceResult result = {0};
    if (scratch->exhausted)
        return result;
    transposed_product(work.z, problem->Jt, problem->v);
    for (double last_change = INFINITY;;) {
        freeze_sliding(&work, options->convex);
        int steps = solve_convex_problem(&work);
        /* An unfinished Newton solve would give impulses that are wrong by the factor B. */
        if (is_interrupted(problem))
            return result;
        double change = largest_change(&work);
        update_multipliers(&work);
        if (is_finished(problem, options, 0, &result))
            return result;
        /* A stiffer problem after a hard Newton solve would be harder still. */
        if (change > last_change / 4 && steps <= EASY_NEWTON_STEPS)
            work.stiffness = fmin(10 * work.stiffness, MAX_STIFFNESS);
        last_change = change;
    }
}
