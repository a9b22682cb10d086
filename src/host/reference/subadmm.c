/* SubADMM: Lee, Lee, Park, Yun and Lee, "Variations of Augmented Lagrangian for Robotic
 * Multi-Contact Simulation". Each side s of a constraint has a copy z_s of its velocity J_s v, and
 * two phases alternate:
 *
 *     per constraint   y_s = z_s + alpha (J_s v - z_s) - c_s lambda / beta_s
 *                      lambda = T(-(sum c_s y_s + e) / (sum c_s^2 / beta_s + R))
 *                      z_s = y_s + c_s lambda / beta_s
 *     per subsystem    (A + sum beta_s J_s^T J_s) v = b + sum J_s^T (beta_s z_s + c_s lambda)
 *
 * No side spans two subsystems, so that matrix is block diagonal, and is factored here as one. */
#include "host/reference/subadmm.h"

#include <math.h>

#include "kernels/tuning.h"

enum { ADAPTATION_PERIOD = 5 };

SubAdmm subadmm_open(Carver *carver, ProblemSize most) {
    SubAdmm work;
    work.factor = carve_numbers(carver, most.dofs, most.dofs);
    work.beta = carve_numbers(carver, most.sides, 1);
    work.z = carve_numbers(carver, most.side_rows, 1);
    return work;
}

static double side_velocity(const Problem *p, int side_row) {
    return dense_dot(ROW(p->side_J, side_row, p->size.dofs), p->v, p->size.dofs);
}

static void factor_subsystems(const Problem *p, const SubAdmm *work) {
    int n = p->size.dofs;
    dense_copy(work->factor, p->A, (ptrdiff_t)n * n);
    for (int i = 0; i < p->size.constraints; i++) {
        const Constraint *c = &p->constraints[i];
        const double *J = ROW(p->side_J, p->sides[c->first_side].first_row, n);
        for (int k = 0; k < c->sides * c->rows; k++)
            dense_add_outer(work->factor, ROW(J, k, n), ROW(J, k, n),
                            work->beta[c->first_side + k / c->rows], n);
    }
    cholesky_factor(work->factor, n);
}

static void solve_subsystems(Problem *p, const SubAdmm *work) {
    int n = p->size.dofs;
    dense_copy(p->v, p->b, n);
    for (int i = 0; i < p->size.constraints; i++) {
        const Constraint *c = &p->constraints[i];
        for (int s = c->first_side; s < c->first_side + c->sides; s++) {
            for (int k = 0, row = p->sides[s].first_row; k < c->rows; k++, row++) {
                double push = work->beta[s] * work->z[row] +
                              p->sides[s].coefficient * p->lambda[c->first_row + k];
                dense_add_scaled(p->v, ROW(p->side_J, row, n), push, n);
            }
        }
    }
    cholesky_solve(work->factor, p->v, n);
}

static void update_constraint(Problem *p, const Constraint *c, double *z, const double *beta,
                              double alpha) {
    const ConstraintSide *sides = p->sides + c->first_side;
    double *lambda = p->lambda + c->first_row;
    for (int k = 0; k < c->rows; k++) {
        double sum = p->e[c->first_row + k], weight = p->R[c->first_row + k];
        for (int s = 0; s < c->sides; s++) {
            int row = sides[s].first_row + k;
            z[row] += alpha * (side_velocity(p, row) - z[row]) -
                      sides[s].coefficient * lambda[k] / beta[s];
            sum += sides[s].coefficient * z[row];
            weight += sides[s].coefficient * sides[s].coefficient / beta[s];
        }
        lambda[k] = -sum / weight;
    }
    project_strict(c, spin_load(p, c), lambda);
    for (int s = 0; s < c->sides; s++)
        dense_add_scaled(z + sides[s].first_row, lambda, sides[s].coefficient / beta[s], c->rows);
}

static void update_constraints(Problem *p, const SubAdmm *work, double alpha) {
    for (int i = 0; i < p->size.constraints; i++)
        update_constraint(p, &p->constraints[i], work->z, work->beta + p->constraints[i].first_side,
                          alpha);
}

/* max |J_s v - z_s|, or if `weighted` the speed that the penalty's impulse would cause. */
static double mismatch(const Problem *p, const SubAdmm *work, bool weighted) {
    double worst = 0;
    for (const Constraint *c = p->constraints; c < p->constraints + p->size.constraints; c++) {
        for (const ConstraintSide *s = p->sides + c->first_side;
             s < p->sides + c->first_side + c->sides; s++) {
            double error[3];
            for (int k = 0; k < c->rows; k++)
                error[k] = side_velocity(p, s->first_row + k) - work->z[s->first_row + k];
            worst = fmax(worst, sqrt(dense_dot(error, error, c->rows)) *
                                    (weighted ? s->penalty * s->invweight : 1));
        }
    }
    return worst;
}

SolverResult subadmm_solve_fixed(Problem *problem, const SubAdmm *work, SolverLimits limits) {
    for (int s = 0; s < problem->size.sides; s++)
        work->beta[s] = problem->sides[s].penalty;
    dense_zero(work->z, problem->size.side_rows);
    factor_subsystems(problem, work);
    for (int iteration = 1;; iteration++) {
        update_constraints(problem, work, iteration == 1 ? 1 : ADMM_RELAXATION);
        solve_subsystems(problem, work);
        bool converged = mismatch(problem, work, true) <=
                         limits.tolerance * ADMM_STRICTNESS(iteration, limits.iterations);
        if (iteration == limits.iterations ||
            (converged && limits.tolerance > 0 && ADMM_CHECKS_AT(iteration)))
            return (SolverResult){iteration, converged};
    }
}

/* max |A v - b - J^T lambda|, over a mass so that the rule does not depend on units. */
static double dual_residual(const Problem *p) {
    int n = p->size.dofs;
    double *imbalance = p->scratch, worst = 0;
    for (int j = 0; j < n; j++)
        imbalance[j] = dense_dot(ROW(p->A, j, n), p->v, n) - p->b[j];
    for (int row = 0; row < p->size.rows; row++)
        dense_add_scaled(imbalance, ROW(p->J, row, n), -p->lambda[row], n);
    for (int j = 0; j < n; j++)
        worst = fmax(worst, fabs(imbalance[j]));
    return worst / p->tree_mass;
}

static void balance_penalty(const Problem *p, const SubAdmm *work) {
    double primal = mismatch(p, work, false), dual = dual_residual(p);
    if (primal <= 10 * dual && dual <= 10 * primal)
        return;
    double factor = fmin(fmax(sqrt(primal / dual), 0.1), 10);
    for (int i = 0; i < p->size.sides; i++)
        work->beta[i] = fmin(fmax(work->beta[i] * factor, 1e-6 * p->side_mass), 1e9 * p->side_mass);
    factor_subsystems(p, work);
}

SolverResult subadmm_solve_adaptive(Problem *problem, const SubAdmm *work, SolverLimits limits) {
    for (int i = 0; i < problem->size.sides; i++)
        work->beta[i] = problem->side_mass;
    for (int row = 0; row < problem->size.side_rows; row++)
        work->z[row] = side_velocity(problem, row);
    factor_subsystems(problem, work);
    for (int iteration = 1;; iteration++) {
        solve_subsystems(problem, work);
        update_constraints(problem, work, 1);
        /* The impulses can be right while v, which the penalty drags on, is not yet. */
        bool converged =
            fmax(problem_residual(problem), dual_residual(problem)) <= limits.tolerance;
        if ((converged && limits.tolerance > 0) || iteration == limits.iterations)
            return (SolverResult){iteration, converged};
        if (iteration % ADAPTATION_PERIOD == 0)
            balance_penalty(problem, work);
    }
}
