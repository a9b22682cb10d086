/* Projected Gauss-Jacobi: the iteration of pgs.c, with every constraint reading the same
 * velocities.
 *
 *     lambda_i = T(lambda_i - u_i / (s_i g_i))
 *
 * Constraints that push one body together would overshoot, so each gets only its share of the
 * body's mass (Tonge, Benevolenski and Voroshilov, "Mass Splitting for Jitter-Free Parallel Rigid
 * Body Simulation"). With G = Y^T Y, each coordinate k of Y is a body of unit mass, and
 *
 *     s_i = sum_k n_k |Y_ki|^2 / sum_k |Y_ki|^2
 *
 * where n_k counts the constraints in play on k. The local form has no bodies, so there s_i g_i is
 * Gershgorin's bound over those constraints. */
#include <math.h>

#include "host/reference/projection.h"
#include "host/reference/solvers.h"

typedef struct Jacobi {
    Problem *p;
    bool convex;
    bool *in_play;  /* by constraint */
    double *counts; /* n */
    int *counted;   /* the last constraint to add to each count, plus 1 */
} Jacobi;

/* It has an impulse or is about to, as a contact that is apart or a limit that is far has not. */
static bool is_in_play(const Problem *p, const Constraint *c, bool convex) {
    double x[3] = {0};
    if (largest_entry(p->lambda + c->first_row, c->rows) > 0)
        return true;
    dense_add_scaled(x, p->u + c->first_row, -1 / c->g, c->rows);
    project(c, convex, spin_load(c, p->lambda), x);
    return largest_entry(x, c->rows) > 0;
}

static void count_constraints(const Jacobi *work) {
    const Problem *p = work->p;
    const Sparse *Y = p->push;
    for (int k = 0; k < p->dofs; k++)
        work->counts[k] = work->counted[k] = 0;
    for (int i = 0; i < p->constraint_count; i++) {
        const Constraint *c = &p->constraints[i];
        work->in_play[i] = is_in_play(p, c, work->convex);
        int end = work->in_play[i] ? Y->p[c->first_row + c->rows] : 0;
        for (int entry = Y->p[c->first_row]; entry < end; entry++) {
            work->counts[Y->i[entry]] += work->counted[Y->i[entry]] != i + 1;
            work->counted[Y->i[entry]] = i + 1;
        }
    }
}

/* s g */
static double split_weight(const Jacobi *work, const Constraint *c) {
    const Problem *p = work->p;
    const Sparse *Y = p->pull;
    double total = 0, largest = 0;
    for (int row = c->first_row; row < c->first_row + c->rows; row++) {
        double sum = p->R[row];
        FOR_ENTRIES(entry, Y, row) {
            sum += work->counts[Y->i[entry]] * (p->Wt ? fabs(Y->x[entry]) : Y->x[entry] * Y->x[entry]);
        }
        total += sum;
        largest = fmax(largest, sum);
    }
    return p->Wt ? fmax(largest, c->g) : fmax(total / (c->rows * c->g), 1) * block_weight(c);
}

static void relax_together(const Jacobi *work) {
    Problem *p = work->p;
    problem_rebuild(p, p->lambda);
    count_constraints(work);
    for (int i = 0; i < p->constraint_count; i++) {
        const Constraint *c = &p->constraints[i];
        if (!work->in_play[i])
            continue;
        double *lambda = p->lambda + c->first_row;
        dense_add_scaled(lambda, p->u + c->first_row, -1 / split_weight(work, c), c->rows);
        project(c, work->convex, spin_load(c, p->lambda), lambda);
    }
}

SolverResult pgj_solve(Problem *problem, const Method *method, Arena *scratch, Factor *factor) {
    (void)factor;
    Jacobi work = {.p = problem, .convex = method->convex};
    work.in_play = ARENA_ARRAY(scratch, bool, problem->constraint_count);
    work.counts = new_vector(scratch, problem->dofs);
    work.counted = ARENA_ARRAY(scratch, int, problem->dofs);
    SolverResult result = {0};
    if (scratch->exhausted)
        return result;
    do
        relax_together(&work);
    while (!is_finished(problem, method, 0, &result));
    problem_follow_impulses(problem);
    return result;
}
