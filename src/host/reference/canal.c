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
 * The bounds of torsion and rolling are frozen too, at the last normal impulse. */
#include "host/reference/canal.h"

#include <math.h>

#define FIRST_STIFFNESS 1e2 /* B */
#define LAST_STIFFNESS 1e6
enum { MOST_NEWTON_STEPS = 100, EASY_NEWTON_STEPS = 5, MOST_SEARCH_STEPS = 60 };

typedef struct Projection {
    double value[3], slope[3][3];
} Projection;

Canal canal_open(Carver *carver, ProblemSize most) {
    Canal work;
    work.hessian = carve_numbers(carver, most.dofs, most.dofs);
    work.imbalance = carve_numbers(carver, most.dofs, 1);
    work.gradient = carve_numbers(carver, most.dofs, 1);
    work.step = carve_numbers(carver, most.dofs, 1);
    work.shift = carve_numbers(carver, most.rows, 1);
    work.y = carve_numbers(carver, most.rows, 1);
    work.z = carve_numbers(carver, most.rows, 1);
    work.step_in_rows = carve_numbers(carver, most.rows, 1);
    return work;
}

static Projection project_onto_cone(const double *y, double mu, double w) {
    double slip = sqrt(dense_dot(y + 1, y + 1, 2));
    if (y[0] > 0 && w * slip < mu * y[0])
        return (Projection){{y[0] / w, y[1], y[2]}, {{1 / w, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    Projection p = {{0}, {{0}}};
    double load = (y[0] + mu * slip) / (w + mu * mu);
    if (load <= 0)
        return p;
    double inverse = slip > 0 ? 1 / slip : 0;
    double edge[3] = {1, mu * y[1] * inverse, mu * y[2] * inverse};
    double around[3] = {0, -y[2] * inverse, y[1] * inverse};
    for (int i = 0; i < 3; i++) {
        p.value[i] = load * edge[i];
        for (int j = 0; j < 3; j++)
            p.slope[i][j] =
                edge[i] * edge[j] / (w + mu * mu) + mu * load * inverse * around[i] * around[j];
    }
    return p;
}

/* A box, or for a spin an interval and a disc, for which the strict projection is the nearest
 * point. */
static Projection project_onto_bounds(const Constraint *c, double load, const double *y, double w) {
    Projection p = {{y[0] / w, y[1], y[2]}, {{0}}};
    project_strict(c, load, p.value);
    for (int k = 0; k < c->rows; k++)
        p.slope[k][k] =
            p.value[k] == y[k] / (k ? 1 : w) && (c->set == SET_BOX ? c->low < c->high : load > 0)
                ? 1 / w
                : 0;
    double squared = dense_dot(y + 1, y + 1, 2), kept = dense_dot(p.value + 1, y + 1, 2);
    for (int i = 1; c->set == SET_SPIN && kept < squared && i < 3; i++)
        for (int j = 1; j < 3; j++)
            p.slope[i][j] = kept / squared * ((i == j) - y[i] * y[j] / squared);
    return p;
}

/* P and its derivative, after a share `alpha` of the Newton step. */
static Projection project(const Problem *p, const Canal *work, const Constraint *c,
                          double stiffness, double alpha) {
    double beta = stiffness / c->g, w = 1 + beta * p->R[c->first_row], y[3] = {0};
    dense_copy(y, work->y + c->first_row, c->rows);
    dense_add_scaled(y, work->step_in_rows + c->first_row, -alpha * beta, c->rows);
    return c->set == SET_CONE ? project_onto_cone(y, c->friction, w)
                              : project_onto_bounds(c, spin_load(p, c), y, w);
}

/* Returns the gradient's size, as a speed. */
static double linearize(const Problem *p, const Canal *work, double stiffness) {
    int n = p->size.dofs;
    dense_copy(work->hessian, p->A, (ptrdiff_t)n * n);
    dense_copy(work->gradient, work->imbalance, n);
    for (int index = 0; index < p->size.constraints; index++) {
        const Constraint *c = &p->constraints[index];
        const double *J = ROW(p->J, c->first_row, n);
        Projection at = project(p, work, c, stiffness, 0);
        for (int i = 0; i < c->rows; i++) {
            dense_add_scaled(work->gradient, ROW(J, i, n), -at.value[i], n);
            for (int j = 0; j < c->rows; j++)
                dense_add_outer(work->hessian, ROW(J, i, n), ROW(J, j, n),
                                stiffness / c->g * at.slope[i][j], n);
        }
    }
    double size = 0;
    for (int j = 0; j < n; j++)
        size = fmax(size, fabs(work->gradient[j]) / ROW(p->A, j, n)[j]);
    return size;
}

/* The objective's slope along the step rises with alpha: finds its zero by bracketed Newton. */
static double line_search(const Problem *p, const Canal *work, double stiffness, double curvature) {
    int n = p->size.dofs;
    double first = dense_dot(work->step, work->gradient, n);
    double smooth = dense_dot(work->step, work->imbalance, n);
    double alpha = 1, low = 0, high = INFINITY;
    for (int trial = 0; trial < MOST_SEARCH_STEPS; trial++) {
        double slope = smooth + alpha * curvature, bend = curvature;
        for (int index = 0; index < p->size.constraints; index++) {
            const Constraint *c = &p->constraints[index];
            const double *d = work->step_in_rows + c->first_row;
            Projection at = project(p, work, c, stiffness, alpha);
            slope -= dense_dot(d, at.value, c->rows);
            for (int i = 0; i < c->rows; i++)
                bend += stiffness / c->g * d[i] * dense_dot(at.slope[i], d, c->rows);
        }
        if (fabs(slope) <= 1e-4 * fabs(first))
            break;
        *(slope < 0 ? &low : &high) = alpha;
        double next = alpha - slope / bend;
        alpha = next > low && next < high ? next : isinf(high) ? 2 * alpha : (low + high) / 2;
    }
    return alpha;
}

/* False once rounding leaves nothing to gain. */
static bool newton_step(Problem *p, const Canal *work, double stiffness) {
    int n = p->size.dofs;
    if (!cholesky_factor(work->hessian, n))
        return false;
    dense_zero(work->step, n);
    dense_add_scaled(work->step, work->gradient, -1, n);
    cholesky_solve(work->hessian, work->step, n);
    double *pushed = p->scratch; /* A step */
    for (int j = 0; j < n; j++)
        pushed[j] = dense_dot(ROW(p->A, j, n), work->step, n);
    for (int row = 0; row < p->size.rows; row++)
        work->step_in_rows[row] = dense_dot(ROW(p->J, row, n), work->step, n);
    double curvature = dense_dot(work->step, pushed, n);
    if (!(curvature > 1e-30 * fabs(dense_dot(p->v, p->b, n))))
        return false;

    double alpha = line_search(p, work, stiffness, curvature);
    dense_add_scaled(p->v, work->step, alpha, n);
    dense_add_scaled(work->imbalance, pushed, alpha, n);
    for (int index = 0; index < p->size.constraints; index++) {
        const Constraint *c = &p->constraints[index];
        dense_add_scaled(work->y + c->first_row, work->step_in_rows + c->first_row,
                         -alpha * stiffness / c->g, c->rows);
    }
    return true;
}

/* max |p| */
static double largest_change(const Problem *p, const Canal *work, double stiffness) {
    double largest = 0;
    for (int index = 0; index < p->size.constraints; index++) {
        const Constraint *c = &p->constraints[index];
        Projection at = project(p, work, c, stiffness, 0);
        for (int k = 0; k < c->rows; k++)
            largest =
                fmax(largest, fabs(at.value[k] - p->lambda[c->first_row + k]) * c->g / stiffness);
    }
    return largest;
}

/* Returns the number of steps. */
static int solve_convex_problem(Problem *p, const Canal *work, double stiffness) {
    int steps = 0;
    for (; steps < MOST_NEWTON_STEPS; steps++) {
        double gradient = linearize(p, work, stiffness);
        if (steps > 0 && gradient < 1e-3 * largest_change(p, work, stiffness))
            break;
        if (!newton_step(p, work, stiffness))
            break;
    }
    return steps;
}

static void freeze_sliding(const Problem *p, const Canal *work, double stiffness) {
    int n = p->size.dofs;
    for (int j = 0; j < n; j++)
        work->imbalance[j] = dense_dot(ROW(p->A, j, n), p->v, n) - p->b[j];
    dense_copy(work->shift, p->e, p->size.rows);
    for (int index = 0; index < p->size.constraints; index++) {
        const Constraint *c = &p->constraints[index];
        int first = c->first_row;
        if (c->set == SET_CONE) {
            double slip[2] = {work->z[first + 1] + p->e[first + 1],
                              work->z[first + 2] + p->e[first + 2]};
            work->shift[first] += c->friction * sqrt(dense_dot(slip, slip, 2));
        }
        for (int row = first; row < first + c->rows; row++)
            work->y[row] =
                p->lambda[row] -
                stiffness / c->g * (dense_dot(ROW(p->J, row, n), p->v, n) + work->shift[row]);
    }
}

/* Backwards, so that a spin still sees the load that it was solved with. */
static void update_multipliers(Problem *p, const Canal *work, double stiffness) {
    for (int index = p->size.constraints - 1; index >= 0; index--) {
        const Constraint *c = &p->constraints[index];
        Projection at = project(p, work, c, stiffness, 0);
        for (int k = 0, row = c->first_row; k < c->rows; k++, row++) {
            work->z[row] = dense_dot(ROW(p->J, row, p->size.dofs), p->v, p->size.dofs) +
                           (at.value[k] - p->lambda[row]) * c->g / stiffness;
            p->lambda[row] = at.value[k];
        }
    }
}

SolverResult canal_solve(Problem *problem, const Canal *work, SolverLimits limits) {
    int n = problem->size.dofs;
    for (int row = 0; row < problem->size.rows; row++)
        work->z[row] = dense_dot(ROW(problem->J, row, n), problem->v, n);
    double stiffness = FIRST_STIFFNESS, last_change = INFINITY;
    for (int iteration = 1;; iteration++) {
        freeze_sliding(problem, work, stiffness);
        int steps = solve_convex_problem(problem, work, stiffness);
        double change = largest_change(problem, work, stiffness);
        update_multipliers(problem, work, stiffness);
        bool converged = problem_residual(problem) <= limits.tolerance;
        if ((converged && limits.tolerance > 0) || iteration == limits.iterations)
            return (SolverResult){iteration, converged};
        /* A stiffer problem after a hard Newton solve would be harder still. */
        if (change > last_change / 4 && steps <= EASY_NEWTON_STEPS)
            stiffness = fmin(10 * stiffness, LAST_STIFFNESS);
        last_change = change;
    }
}
