/* CANAL, the cascaded Newton augmented Lagrangian method: Lee, Lee, Park, Yun and Lee, "Variations
 * of Augmented Lagrangian for Robotic Multi-BodyConstraint Simulation".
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
 * The bounds of torsion and rolling are frozen too, at the last normal impulse. With e~ = e it
 * solves the convex relaxation. */
#include <float.h>
#include <math.h>

#include "host/sparse/loaded.h"
#include "host/sparse/projection.h"
#include "host/sparse/solvers.h"

#define FIRST_STIFFNESS 1e2 /* B */
#define LAST_STIFFNESS 1e6
enum { MAX_NEWTON_STEPS = 100, EASY_NEWTON_STEPS = 5, MAX_SEARCH_STEPS = 60 };

typedef struct Canal {
    Problem *p;
    double stiffness;
    Factor *hessian;                  /* A + J^T load J */
    Sparse *load;                     /* beta P' */
    double *gradient, *step, *pushed; /* by dof; the last is A step */
    double *y, *z, *step_in_rows;     /* by row */
} Canal;

/* P and its derivative, after a share `alpha` of the Newton step. */
static Projection project_after(const Canal *work, const Constraint *c, double alpha) {
    double beta = work->stiffness / c->g, y[3] = {0}, w[3] = {1, 1, 1};
    for (int k = 0, row = c->first_row; k < c->rows; k++, row++) {
        y[k] = work->y[row] - (alpha == 0 ? 0 : alpha * beta * work->step_in_rows[row]);
        w[k] += beta * work->p->R[row];
    }
    return nearest_point(c, spin_load(c, work->p->lambda), y, w);
}

static void linearize(const Canal *work) {
    const Problem *p = work->p;
    dense_copy(work->gradient, p->momentum, p->dofs);
    dense_add_scaled(work->gradient, p->b, -1, p->dofs);
    FOR_CONSTRAINTS(c, p) {
        Projection at = project_after(work, c, 0);
        for (int k = 0; k < c->rows; k++)
            add_column(work->gradient, p->Jt, c->first_row + k, -at.value[k]);
        set_block(work->load, c, &at.slope, work->stiffness / c->g);
    }
}

/* The gradient's size, as a speed. */
static double gradient_speed(const Canal *work) {
    Problem *p = work->p;
    double size = 0;
    if (!p->A) {
        problem_respond(p, work->gradient, work->step);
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

/* The objective's slope along the step rises with alpha: finds its zero by bracketed Newton. */
static double line_search(const Canal *work, double curvature, double rounding) {
    Problem *p = work->p;
    double first = dense_dot(work->step, work->gradient, p->dofs), smooth = 0;
    for (int j = 0; j < p->dofs; j++)
        smooth += work->step[j] * (p->momentum[j] - p->b[j]);
    double alpha = 1, low = 0, high = INFINITY;
    for (int trial = 0; trial < MAX_SEARCH_STEPS; trial++) {
        double slope = smooth + alpha * curvature, bend = curvature;
        FOR_CONSTRAINTS(c, p) {
            const double *d = work->step_in_rows + c->first_row;
            Projection at = project_after(work, c, alpha);
            slope -= dense_dot(d, at.value, c->rows);
            for (int i = 0; i < c->rows; i++)
                bend += work->stiffness / c->g * d[i] * dense_dot(at.slope.at[i], d, c->rows);
        }
        spend(p, 3 * ROW_COST * p->rows);
        if (fabs(slope) <= 1e-4 * fabs(first) + rounding)
            break;
        *(slope < 0 ? &low : &high) = alpha;
        double next = alpha - slope / bend;
        alpha = next > low && next < high ? next : isinf(high) ? 2 * alpha : (low + high) / 2;
    }
    return alpha;
}

/* How much of the slope along the step is rounding error. In slip, y is far above its projection.
 */
static double slope_rounding(const Canal *work) {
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

/* False once rounding leaves nothing to gain. */
static bool newton_step(const Canal *work) {
    Problem *p = work->p;
    int n = p->dofs;
    if (!loaded_factor(work->hessian, p, p->Jt, work->load, true))
        return false;
    dense_zero(work->pushed, n);
    dense_add_scaled(work->pushed, work->gradient, -1, n);
    loaded_solve(work->hessian, p, work->pushed, work->step);
    transposed_product(work->step_in_rows, p->Jt, work->step);
    double curvature = dense_dot(work->step, work->pushed, n), rounding = slope_rounding(work);
    if (!(curvature > 0 && -dense_dot(work->step, work->gradient, n) > rounding))
        return false;

    double alpha = line_search(work, curvature, rounding);
    dense_add_scaled(p->v, work->step, alpha, n);
    dense_add_scaled(p->momentum, work->pushed, alpha, n);
    FOR_CONSTRAINTS(c, p) {
        dense_add_scaled(work->y + c->first_row, work->step_in_rows + c->first_row,
                         -alpha * work->stiffness / c->g, c->rows);
    }
    return true;
}

/* max |p| */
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

/* Returns the number of steps. */
static int solve_convex_problem(const Canal *work) {
    int steps = 0;
    for (; steps < MAX_NEWTON_STEPS && !is_interrupted(work->p); steps++) {
        linearize(work);
        if (steps > 0 && gradient_speed(work) < 1e-3 * largest_change(work))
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

/* Backwards, so that a spin still sees the load that it was solved with. */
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

ReferenceResult canal_solve(Problem *problem, const SolverOptions *method, Arena *scratch,
                            Factor *factor) {
    Canal work = {.p = problem, .stiffness = FIRST_STIFFNESS, .hessian = factor};
    work.load = block_diagonal(problem, scratch);
    work.gradient = new_vector(scratch, problem->dofs);
    work.step = new_vector(scratch, problem->dofs);
    work.pushed = new_vector(scratch, problem->dofs);
    work.y = new_vector(scratch, problem->rows);
    work.z = new_vector(scratch, problem->rows);
    work.step_in_rows = new_vector(scratch, problem->rows);
    ReferenceResult result = {0};
    if (scratch->exhausted)
        return result;
    transposed_product(work.z, problem->Jt, problem->v);
    for (double last_change = INFINITY;;) {
        freeze_sliding(&work, method->convex);
        int steps = solve_convex_problem(&work);
        /* Half a Newton solve would give impulses that are wrong by the factor B. */
        if (is_interrupted(problem))
            return result;
        double change = largest_change(&work);
        update_multipliers(&work);
        if (is_finished(problem, method, 0, &result))
            return result;
        /* A stiffer problem after a hard Newton solve would be harder still. */
        if (change > last_change / 4 && steps <= EASY_NEWTON_STEPS)
            work.stiffness = fmin(10 * work.stiffness, LAST_STIFFNESS);
        last_change = change;
    }
}
