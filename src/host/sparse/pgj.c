/* Projected Gauss-Jacobi: the iteration of pgs.c, with every constraint reading the same
 * velocities.
 *
 *     lambda_i = T(lambda_i - u_i / (s_i g_i))
 *
 * Constraints that act on one body together would overshoot, so each gets only a fraction of the
 * body's mass (Tonge, Benevolenski and Voroshilov, "Mass Splitting for Jitter-Free Parallel Rigid
 * Body Simulation"). With G = Y^T Y, each coordinate k of Y is a body of unit mass. The active
 * constraints split that mass by how strongly they act on it, a_ki = |Y_ki| / sqrt(g_i), so that
 *
 *     s_i = sum_k a_ki n_k / rows,    n_k = sum_j a_kj
 *
 * Where all act alike, that multiplies each body's part of g_i by its number of constraints. The
 * local form has no bodies, so there s_i is Gershgorin's bound over the active constraints. */
#include <math.h>

#include "host/sparse/projection.h"
#include "host/sparse/solvers.h"

typedef struct Jacobi {
    Problem *p;
    bool convex;
    bool *is_active; /* one flag for each constraint */
    double *splits;  /* n_k for each coordinate */
    double *squares; /* |Y_ki|^2 of one constraint; all zero between constraints */
} Jacobi;

/* A separated contact, a distant limit and a saturated motor are inactive, since their impulses
 * stay as they are. */
static bool is_constraint_active(const Problem *p, const Constraint *c, bool convex) {
    const double *lambda = p->lambda + c->first_row;
    double x[3] = {0};
    dense_copy(x, lambda, c->rows);
    dense_add_scaled(x, p->u + c->first_row, -1 / c->g, c->rows);
    project(c, convex, spin_normal_impulse(c, p->lambda), x);
    bool is_at_bound = c->set == SET_BOX && c->rows == 1 ? x[0] == c->low || x[0] == c->high
                                                         : largest_entry(x, c->rows) == 0;
    dense_add_scaled(x, lambda, -1, c->rows);
    return !is_at_bound || largest_entry(x, c->rows) > 0;
}

/* Adds `weight` times the constraint's a_ki to each n_k, and then returns sum_k a_ki n_k. */
static double add_to_splits(const Jacobi *work, const Constraint *c, double weight) {
    const Sparse *Y = work->p->G_right;
    int first = Y->p[c->first_row], end = Y->p[c->first_row + c->rows];
    double sum = 0;
    for (int entry = first; entry < end; entry++)
        work->squares[Y->i[entry]] += Y->x[entry] * Y->x[entry];
    for (int entry = first; entry < end; entry++) {
        int k = Y->i[entry];
        if (work->squares[k] == 0)
            continue;
        double a = sqrt(work->squares[k] / c->g);
        work->squares[k] = 0;
        work->splits[k] += weight * a;
        sum += a * work->splits[k];
    }
    return sum;
}

static void count_constraints(const Jacobi *work) {
    const Problem *p = work->p;
    dense_zero(work->splits, p->dofs);
    for (int i = 0; i < p->constraint_count; i++) {
        work->is_active[i] = is_constraint_active(p, &p->constraints[i], work->convex);
        if (work->is_active[i])
            add_to_splits(work, &p->constraints[i], 1);
    }
}

/* Returns s_i g_i, the inverse of the constraint's step size. */
static double split_weight(const Jacobi *work, const Constraint *c) {
    const Problem *p = work->p;
    if (!p->Wt)
        return fmax((add_to_splits(work, c, 0) + p->R[c->first_row] / c->g) / c->rows, 1) *
               block_weight(c);
    double largest = c->g;
    for (int row = c->first_row; row < c->first_row + c->rows; row++) {
        double sum = p->R[row];
        FOR_ENTRIES(entry, p->Wt, row) {
            sum += fabs(p->Wt->x[entry]) * sqrt(c->g) * work->splits[p->Wt->i[entry]];
        }
        largest = fmax(largest, sum);
    }
    return largest;
}

static void relax_all(const Jacobi *work, const SolverOptions *options) {
    Problem *p = work->p;
    problem_rebuild(p, p->lambda);
    count_constraints(work);
    for (int i = 0; i < p->constraint_count; i++) {
        const Constraint *c = &p->constraints[i];
        if (!work->is_active[i])
            continue;
        double *lambda = p->lambda + c->first_row;
        double old[3], omega = options->overrelaxation;
        dense_copy(old, lambda, c->rows);
        dense_add_scaled(lambda, p->u + c->first_row,
                         omega > 0 ? -omega / c->g : -1 / split_weight(work, c), c->rows);
        project(c, work->convex, spin_normal_impulse(c, p->lambda), lambda);
        for (int k = 0; k < c->rows; k++)
            lambda[k] += options->kept_fraction * (old[k] - lambda[k]);
    }
}

ReferenceResult pgj_solve(Problem *problem, const SolverOptions *options, Arena *scratch,
                          Factor *factor) {
    (void)factor;
    Jacobi work = {.p = problem, .convex = options->convex};
    work.is_active = ARENA_ARRAY(scratch, bool, problem->constraint_count);
    work.splits = new_vector(scratch, problem->dofs);
    work.squares = new_vector(scratch, problem->dofs);
    ReferenceResult result = {0};
    if (scratch->exhausted)
        return result;
    do
        relax_all(&work, options);
    while (!is_finished(problem, options, 0, &result));
    problem_set_velocities(problem);
    return result;
}
