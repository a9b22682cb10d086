#include "host/reference/problem.h"

#include <math.h>

void *carve(Carver *carver, size_t count, size_t size) {
    char *piece = carver->block ? carver->block + carver->used : NULL;
    carver->used += (count * size + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    return piece;
}

double *carve_numbers(Carver *carver, int rows, int columns) {
    return carve(carver, (size_t)rows * (size_t)columns, sizeof(double));
}

Problem problem_open(Carver *carver, ProblemSize most) {
    Problem p = {.size.dofs = most.dofs};
    p.constraints = carve(carver, (size_t)most.constraints, sizeof(Constraint));
    p.sides = carve(carver, (size_t)most.sides, sizeof(ConstraintSide));
    p.A = carve_numbers(carver, most.dofs, most.dofs);
    p.factor = carve_numbers(carver, most.dofs, most.dofs);
    p.J = carve_numbers(carver, most.rows, most.dofs);
    p.side_J = carve_numbers(carver, most.side_rows, most.dofs);
    p.b = carve_numbers(carver, most.dofs, 1);
    p.v = carve_numbers(carver, most.dofs, 1);
    p.scratch = carve_numbers(carver, most.dofs, 1);
    p.e = carve_numbers(carver, most.rows, 1);
    p.R = carve_numbers(carver, most.rows, 1);
    p.lambda = carve_numbers(carver, most.rows, 1);
    return p;
}

static void prepare_constraint(Problem *p, Constraint *c) {
    int n = p->size.dofs;
    double trace = 0;
    for (int k = 0; k < c->rows; k++) {
        double *row = ROW(p->J, c->first_row + k, n);
        dense_zero(row, n);
        for (int s = c->first_side; s < c->first_side + c->sides; s++)
            dense_add_scaled(row, ROW(p->side_J, p->sides[s].first_row + k, n),
                             p->sides[s].coefficient, n);
        dense_copy(p->scratch, row, n);
        cholesky_solve(p->factor, p->scratch, n);
        trace += dense_dot(row, p->scratch, n) + p->R[c->first_row + k];
    }
    /* No joint may be able to move along a row, and any positive g has the same solutions. */
    c->g = fmax(trace / c->rows, 1e-6 * p->sides[c->first_side].invweight);
}

bool problem_prepare(Problem *problem) {
    int n = problem->size.dofs;
    dense_copy(problem->factor, problem->A, (ptrdiff_t)n * n);
    if (!cholesky_factor(problem->factor, n))
        return false;
    for (int i = 0; i < problem->size.constraints; i++)
        prepare_constraint(problem, &problem->constraints[i]);
    return true;
}

double spin_load(const Problem *problem, const Constraint *constraint) {
    return constraint->set == SET_SPIN ? problem->lambda[constraint[-1].first_row] : 0;
}

void project_strict(const Constraint *constraint, double load, double *x) {
    if (constraint->set == SET_BOX) {
        for (int k = 0; k < constraint->rows; k++)
            x[k] = fmin(fmax(x[k], constraint->low), constraint->high);
        return;
    }
    bool cone = constraint->set == SET_CONE;
    x[0] = cone ? fmax(x[0], 0)
                : fmin(fmax(x[0], -constraint->friction * load), constraint->friction * load);
    double slip = sqrt(dense_dot(x + 1, x + 1, 2));
    double allowed = cone ? constraint->friction * x[0] : constraint->rolling * load;
    if (slip > allowed) {
        x[1] *= allowed / slip;
        x[2] *= allowed / slip;
    }
}

double problem_residual(const Problem *problem) {
    int n = problem->size.dofs;
    const double *lambda = problem->lambda;
    double *v = problem->scratch, worst = 0;
    dense_copy(v, problem->b, n);
    for (int row = 0; row < problem->size.rows; row++)
        dense_add_scaled(v, ROW(problem->J, row, n), lambda[row], n);
    cholesky_solve(problem->factor, v, n);
    for (int i = 0; i < problem->size.constraints; i++) {
        const Constraint *c = &problem->constraints[i];
        double x[3] = {0};
        for (int k = 0, row = c->first_row; k < c->rows; k++, row++) {
            double u = dense_dot(ROW(problem->J, row, n), v, n) + problem->e[row] +
                       problem->R[row] * lambda[row];
            x[k] = lambda[row] - u / c->g;
        }
        project_strict(c, spin_load(problem, c), x);
        dense_add_scaled(x, lambda + c->first_row, -1, c->rows);
        worst = fmax(worst, c->g * sqrt(dense_dot(x, x, c->rows)));
    }
    return worst;
}
