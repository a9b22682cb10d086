/* Computes the residual and the natural map of a problem's impulses. */
#include "host/sparse/residual.h"

#include <math.h>

#include "host/sparse/projection.h"

/* Returns |lambda - T(lambda - step u)|^2. Where T changes nothing, the difference is taken as step
 * u itself, because a huge lambda would round it away. */
static double squared_move(const Problem *p, const Constraint *c, const double *u, double step,
                           bool nearest) {
    const double *lambda = p->lambda + c->first_row;
    double trial[3] = {0}, x[3] = {0}, sum = 0;
    for (int k = 0; k < c->rows; k++)
        x[k] = trial[k] = lambda[k] - step * u[k];
    project(c, nearest, spin_normal_impulse(c, p->lambda), x);
    for (int k = 0; k < c->rows; k++) {
        double move = x[k] == trial[k] ? step * u[k] : lambda[k] - x[k];
        sum += move * move;
    }
    return isnan(sum) ? INFINITY : sum;
}

double problem_residual(Problem *problem, bool convex) {
    problem_rebuild(problem, problem->lambda);
    double worst = 0;
    FOR_CONSTRAINTS(c, problem) {
        double size =
            c->g * sqrt(squared_move(problem, c, problem->u + c->first_row, 1 / c->g, convex));

        worst = size > worst ? size : worst;
    }
    return worst;
}

double series_factor(const Problem *problem, const Constraint *c, const double *impulse) {
    double g = 0;
    for (int s = c->first_side; s < c->first_side + c->sides; s++)
        g += problem->sides[s].invweight * problem->sides[s].sharing;
    return fmax(fmin(g * sqrt(dense_dot(impulse, impulse, c->rows)) / problem->falling_speed,
                     c->max_in_series),
                1);
}

void note_side_error(BackwardError *worst, const ConstraintSide *side, double error,
                     double tolerance) {
    error = isnan(error) ? INFINITY : error;
    worst->error = fmax(worst->error, error);
    worst->scaled = fmax(worst->scaled, error > 0 ? error / (tolerance + side->allowance) : 0);
}

BackwardError applied_error(Problem *problem, double tolerance) {
    problem_rebuild(problem, problem->lambda);
    BackwardError worst = {0, 0};
    FOR_CONSTRAINTS(c, problem) {
        const ConstraintSide *sides = problem->sides + c->first_side;
        double u[3] = {0}, unexplained[3] = {0}, g = c->g;
        for (int s = 0; s < c->sides; s++)
            g = fmax(g, sides[s].sharing * c->g);
        for (int k = 0, row = c->first_row; k < c->rows; k++, row++) {
            u[k] = column_dot(problem->Jt, row, problem->v) + problem->e[row] +
                   problem->R[row] * problem->lambda[row];
            unexplained[k] = u[k] - problem->u[row];
        }
        double error = g * sqrt(squared_move(problem, c, u, 1 / g, false)) +
                       sqrt(dense_dot(unexplained, unexplained, 3));
        note_side_error(&worst, sides,
                        error * series_factor(problem, c, problem->lambda + c->first_row),
                        tolerance);
    }
    return worst;
}

double natural_map_norm(const Problem *problem, bool convex) {
    double sum = 0;
    FOR_CONSTRAINTS(c, problem) {
        double u[3] = {0};
        dense_copy(u, problem->u + c->first_row, c->rows);
        if (c->set == SET_CONE && !convex)
            u[0] += c->friction * sqrt(dense_dot(u + 1, u + 1, 2));
        sum += squared_move(problem, c, u, 1, true);
    }
    return sqrt(sum);
}
