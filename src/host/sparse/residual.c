#include "host/sparse/residual.h"

#include <math.h>

#include "host/sparse/projection.h"

/* |lambda - T(lambda - step u)|^2. Where T changes nothing, the move is step u itself, which a huge
 * lambda would round away. */
static double squared_move(const Problem *p, const Constraint *c, const double *u, double step,
                           bool nearest) {
    const double *lambda = p->lambda + c->first_row;
    double trial[3] = {0}, x[3] = {0}, sum = 0;
    for (int k = 0; k < c->rows; k++)
        x[k] = trial[k] = lambda[k] - step * u[k];
    project(c, nearest, spin_load(c, p->lambda), x);
    for (int k = 0; k < c->rows; k++) {
        double move = x[k] == trial[k] ? step * u[k] : lambda[k] - x[k];
        sum += move * move;
    }
    return isnan(sum) ? INFINITY : sum;
}

static double largest_error(Problem *problem, bool convex, bool less_slack) {
    problem_rebuild(problem, problem->lambda);
    double worst = 0;
    FOR_CONSTRAINTS(c, problem) {
        double size =
            c->g * sqrt(squared_move(problem, c, problem->u + c->first_row, 1 / c->g, convex));
        size -= less_slack ? c->slack : 0;
        worst = size > worst ? size : worst;
    }
    return worst;
}

double problem_residual(Problem *problem, bool convex) {
    return largest_error(problem, convex, false);
}

double residual_beyond_slack(Problem *problem, bool convex) {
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
