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
#include <math.h>

#include "host/sparse/augmented.h"
#include "host/sparse/projection.h"
#include "host/sparse/residual.h"
#include "host/sparse/solvers.h"
#include "kernels/model/solver_constants.h"
#include "kernels/solvers/admm/auto.h"

/* A problem from outside starts with no penalties that suit it, so they adapt at a smaller
 * imbalance than a batch's. */
#define OUTSIDE_IMBALANCE 3.0

typedef struct SubAdmm {
    Problem *p;
    Factor *factor;
    Sparse *beta;                 /* diagonal, with an entry for each row of each side */
    double *z, *side_v;           /* z_s and J_s v, in the same rows */
    double *nearest;              /* one entry for each row */
    double *imbalance, *response; /* one entry for each dof */
} SubAdmm;

static SubAdmm make_subadmm(Problem *p, Arena *scratch, Factor *factor) {
    SubAdmm work = {.p = p, .factor = factor};
    work.beta = sparse_identity(scratch, p->side_Jt->n);
    work.z = new_vector(scratch, p->side_Jt->n);
    work.side_v = new_vector(scratch, p->side_Jt->n);
    work.nearest = new_vector(scratch, p->rows);
    work.imbalance = new_vector(scratch, p->dofs);
    work.response = new_vector(scratch, p->dofs);
    if (work.side_v)
        transposed_product(work.side_v, p->side_Jt, p->v);
    return work;
}

static bool factor_subsystems(const SubAdmm *work, bool adapts) {
    Problem *p = work->p;
    FOR_CONSTRAINTS(c, p) {
        for (const ConstraintSide *s = p->sides + c->first_side;
             s < p->sides + c->first_side + c->sides; s++)
            for (int k = 0; k < c->rows; k++)
                work->beta->x[s->first_row + k] =
                    adapts ? p->adaptation * s->initial_penalty : s->penalty;
    }
    return augmented_factor(work->factor, p, p->side_Jt, work->beta, true);
}

static void solve_subsystems(const SubAdmm *work) {
    Problem *p = work->p;
    dense_copy(p->momentum, p->b, p->dofs);
    FOR_CONSTRAINTS(c, p) {
        for (int s = c->first_side; s < c->first_side + c->sides; s++) {
            for (int k = 0, row = p->sides[s].first_row; k < c->rows; k++, row++) {
                double rhs_impulse = work->beta->x[row] * work->z[row] +
                                     p->sides[s].coefficient * p->lambda[c->first_row + k];
                add_column(p->momentum, p->side_Jt, row, rhs_impulse);
            }
        }
    }
    augmented_solve(work->factor, p, p->momentum, p->v);
    transposed_product(work->side_v, p->side_Jt, p->v);
}

static void update_constraint(const SubAdmm *work, const Constraint *c, double alpha) {
    const Problem *p = work->p;
    const ConstraintSide *sides = p->sides + c->first_side;
    const double *beta = work->beta->x;
    double *lambda = p->lambda + c->first_row, *z = work->z;
    for (int k = 0; k < c->rows; k++) {
        double sum = p->e[c->first_row + k], weight = p->R[c->first_row + k];
        for (int s = 0; s < c->sides; s++) {
            int row = sides[s].first_row + k;
            z[row] +=
                alpha * (work->side_v[row] - z[row]) - sides[s].coefficient * lambda[k] / beta[row];
            sum += sides[s].coefficient * z[row];
            weight += sides[s].coefficient * sides[s].coefficient / beta[row];
        }
        lambda[k] = -sum / weight;
    }
    project(c, false, spin_normal_impulse(c, p->lambda), lambda);
    for (int s = 0; s < c->sides; s++)
        dense_add_scaled(z + sides[s].first_row, lambda,
                         sides[s].coefficient / beta[sides[s].first_row], c->rows);
}

static void update_constraints(const SubAdmm *work, double alpha) {
    FOR_CONSTRAINTS(c, work->p) {
        update_constraint(work, c, alpha);
    }
}

static bool update_penalties(const SubAdmm *work) {
    work->p->hooks.update_penalties(work->p->hooks.world, work->p);
    return factor_subsystems(work, false);
}

static double side_residual(const SubAdmm *work, const Constraint *c, const ConstraintSide *s) {
    double error[3];
    for (int k = 0; k < c->rows; k++)
        error[k] = work->side_v[s->first_row + k] - work->z[s->first_row + k];
    return sqrt(dense_dot(error, error, c->rows));
}

/* Returns max |J_s v - z_s|. */
static double primal_residual(const SubAdmm *work) {
    const Problem *p = work->p;
    double worst = 0;
    FOR_CONSTRAINTS(c, p) {
        for (int s = c->first_side; s < c->first_side + c->sides; s++)
            worst = fmax(worst, side_residual(work, c, &p->sides[s]));
    }
    return worst;
}

/* Returns one row of the impulse that a side applied in the last solve, A v - b = sum J_s^T a_s. */
static double applied_impulse(const SubAdmm *work, const Constraint *c, const ConstraintSide *s,
                              int k) {
    int row = s->first_row + k;
    return s->coefficient * work->p->lambda[c->first_row + k] +
           work->beta->x[row] * (work->z[row] - work->side_v[row]);
}

/* Sets a constraint's rows of `nearest` to the impulse t that obeys its law and is nearest to the
 * applied ones. With g_s = invweight times sharing,
 *
 *     t = T((sum c_s g_s a_s - J v - e) / (sum c_s^2 g_s + R)) */
static void find_nearest(const SubAdmm *work, const Constraint *c) {
    const Problem *p = work->p;
    const ConstraintSide *sides = p->sides + c->first_side;
    for (int k = 0, row = c->first_row; k < c->rows; k++, row++) {
        double sum = -p->e[row], weight = p->R[row] + 1e-30;
        for (const ConstraintSide *s = sides; s < sides + c->sides; s++) {
            double g = s->invweight * s->sharing;
            sum += s->coefficient *
                   (g * applied_impulse(work, c, s, k) - work->side_v[s->first_row + k]);
            weight += square(s->coefficient) * g;
        }
        work->nearest[row] = sum / weight;
    }
    project(c, false, spin_normal_impulse(c, work->nearest), work->nearest + c->first_row);
}

/* Returns the largest g_s |a_s - c_s t|. The sides of a body constraint add theirs up. */
static BackwardError backward_error(const SubAdmm *work, double tolerance) {
    const Problem *p = work->p;
    BackwardError worst = {0, 0};
    FOR_CONSTRAINTS(c, p) {
        const ConstraintSide *sides = p->sides + c->first_side;
        double error = 0;
        find_nearest(work, c);
        for (const ConstraintSide *s = sides; s < sides + c->sides; s++) {
            double squared = 0;
            for (int k = 0; k < c->rows; k++)
                squared += square(applied_impulse(work, c, s, k) -
                                  s->coefficient * work->nearest[c->first_row + k]);
            error = (c->is_joint_row ? 0 : error) + s->invweight * s->sharing * sqrt(squared);
            note_side_error(&worst, s, error * series_factor(p, c, work->nearest + c->first_row),
                            tolerance);
        }
    }
    return worst;
}

/* Replaces lambda by t, and keeps each beta z + c lambda as it is. */
static void adopt_nearest(const SubAdmm *work) {
    const Problem *p = work->p;
    FOR_CONSTRAINTS(c, p) {
        for (const ConstraintSide *s = p->sides + c->first_side;
             s < p->sides + c->first_side + c->sides; s++)
            for (int k = 0, row = c->first_row; k < c->rows; k++, row++)
                work->z[s->first_row + k] += s->coefficient *
                                             (p->lambda[row] - work->nearest[row]) /
                                             work->beta->x[s->first_row + k];
    }
    dense_copy(p->lambda, work->nearest, p->rows);
}

static bool check_convergence(const SubAdmm *work, const SolverOptions *options,
                              ReferenceResult *result) {
    Problem *p = work->p;
    int cap = options->iterations, iteration = ++result->iterations;
    if (iteration < next_check(options, iteration - 1, cap))
        return false;
    bool is_early = iteration == 1 && cap > 1;
    if (!is_early)
        p->hooks.update_allowances(p->hooks.world, p);
    result->scaled_error = backward_error(work, test_tolerance(options, iteration, cap)).scaled;
    if (options->solver == SOLVER_AUTO && !is_early)
        adopt_nearest(work);
    result->converged = result->scaled_error <= 1;
    return iteration == cap || result->converged;
}

ReferenceResult subadmm_solve_fixed(Problem *problem, const SolverOptions *options, Arena *scratch,
                                    Factor *factor) {
    SubAdmm work = make_subadmm(problem, scratch, factor);
    ReferenceResult result = {0};
    if (scratch->exhausted || !factor_subsystems(&work, false))
        return result;
    int next_update = next_penalty_update(options, 1, options->iterations);
    do {
        update_constraints(&work, result.iterations == 0 ? 1 : ADMM_RELAXATION);
        if (result.iterations + 1 == next_update) {
            if (!update_penalties(&work))
                return result;
            next_update = next_penalty_update(options, next_update, options->iterations);
        }
        solve_subsystems(&work);
    } while (!(problem->monitor ? is_finished(problem, options, 0, &result)
                                : check_convergence(&work, options, &result)));
    return result;
}

/* Returns max |A v - b - J^T lambda| as a velocity, so that the adaptation does not depend on
 * units. It uses the dofs' weights or, if those are unknown, measures the effect on the
 * rows. */
static double dual_residual(const SubAdmm *work) {
    Problem *p = work->p;
    dense_copy(work->imbalance, p->momentum, p->dofs);
    dense_add_scaled(work->imbalance, p->b, -1, p->dofs);
    add_sparse_product(work->imbalance, p->Jt, p->lambda, -1);
    double worst = 0;
    for (int dof = 0; p->dof_weights && dof < p->dofs; dof++)
        worst = fmax(worst, fabs(work->imbalance[dof]) * p->dof_weights[dof]);
    if (p->dof_weights)
        return worst;
    problem_apply_inverse(p, work->imbalance, work->response);
    for (int row = 0; row < p->rows; row++)
        worst = fmax(worst, fabs(column_dot(p->Jt, row, work->response)));
    return worst;
}

/* Adapts the factor on the penalties. The factor is stored in the problem, so that a later run
 * continues from it. */
static bool balance_penalties(const SubAdmm *work) {
    Problem *p = work->p;
    double primal = primal_residual(work), dual = dual_residual(work);
    double imbalance = p->monitor ? OUTSIDE_IMBALANCE : ADMM_IMBALANCE;
    if (primal <= imbalance * dual && dual <= imbalance * primal)
        return true;
    double wanted =
        p->adaptation * fmin(fmax(sqrt(primal / dual), 1 / ADMM_MAX_RESCALING), ADMM_MAX_RESCALING);
    double adaptation = fmin(fmax(wanted, ADMM_MIN_FACTOR), ADMM_MAX_FACTOR);
    if (adaptation == p->adaptation)
        return true;
    p->adaptation = adaptation;
    return factor_subsystems(work, true);
}

ReferenceResult subadmm_solve_adaptive(Problem *problem, const SolverOptions *options,
                                       Arena *scratch, Factor *factor) {
    SubAdmm work = make_subadmm(problem, scratch, factor);
    ReferenceResult result = {0};
    if (scratch->exhausted || !factor_subsystems(&work, true))
        return result;
    dense_copy(work.z, work.side_v, problem->side_Jt->n);
    for (int adapts_at = ADMM_ADAPTATION_PERIOD;;) {
        solve_subsystems(&work);
        update_constraints(&work, ADMM_RELAXATION);
        if (is_finished(problem, options, problem->monitor ? 0 : dual_residual(&work), &result))
            return result;
        if (result.iterations < adapts_at)
            continue;
        adapts_at += problem->monitor ? ADMM_ADAPTATION_PERIOD : ADAPTATION_INTERVAL(adapts_at);
        if (!balance_penalties(&work))
            return result;
    }
}
