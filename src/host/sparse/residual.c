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

static double largest_error(Problem *problem, bool convex, bool is_relative) {
    problem_rebuild(problem, problem->lambda);
    double worst = 0;
    FOR_CONSTRAINTS(c, problem) {
        double size =
            c->g * sqrt(squared_move(problem, c, problem->u + c->first_row, 1 / c->g, convex));
        size -= is_relative ? c->relative_tolerance : 0;
        worst = size > worst ? size : worst;
    }
    return worst;
}

double problem_residual(Problem *problem, bool convex) {
    return largest_error(problem, convex, false);
}

double relative_residual(Problem *problem, bool convex) {
    return largest_error(problem, convex, true);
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
