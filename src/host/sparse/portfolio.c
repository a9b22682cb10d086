/* The portfolio, which `auto` runs on a problem given to stx_solve(). No one solver solves all such
 * problems: PGS is best on loose particles, ADMM on towers and stiff bodies, CANAL on chains, and
 * Newton's method wherever it converges at all. So each solver in turn gets a slice of work, and
 * continues from its own last iterate. Every round doubles the slice. The leading solver gets a
 * larger one, and Newton's method also tries to finish from the best iterate of the others. Work is
 * counted, not timed, so the iterates depend on the problem alone. */
#include <math.h>

#include "host/sparse/solvers.h"
#include "kernels/base/compiler.h"

#define FIRST_SLICE 100      /* work of the first slice, in evaluations of the residual */
#define BEST_SLICE_FACTOR 3  /* factor on the best solver's slice */
#define MIN_FACTORIZATIONS 3 /* a solver is skipped until a slice has room for this many */

enum { PGS, PROXIMAL_NEWTON, ADMM, CANAL, CANDIDATES };

typedef struct Candidate {
    SolverFunction *solver;
    int stride; /* iterations between samples, each of which costs as much as a sweep */
    double *lambda;
    double score;    /* monitor_score() of that lambda */
    double min_work; /* a smaller slice would not get beyond its first factorisations */
} Candidate;

/* Runs one solver for a slice of `work`. Returns true once the whole solve is finished. */
static bool run_slice(Problem *p, const SolverOptions *options, Candidate *candidate, double work) {
    SolveMonitor *monitor = p->monitor;
    if (work < candidate->min_work)
        return false;
    SolverOptions remaining = *options;
    remaining.iterations -= (int)monitor->iterations;
    monitor->work_limit = monitor->work + work;
    monitor->needed_work = 0;
    monitor->stride = candidate->stride;
    dense_copy(p->lambda, candidate->lambda, p->rows);
    problem_set_velocities(p);
    run_solver(candidate->solver, p, &remaining);
    candidate->min_work = MIN_FACTORIZATIONS * monitor->needed_work;
    candidate->score = monitor_sample(p, false);
    dense_copy(candidate->lambda, isfinite(candidate->score) ? p->lambda : monitor->best_lambda,
               p->rows);
    return (options->tolerance > 0 &&
            monitor_score(monitor, monitor->best) <= options->tolerance) ||
           monitor->iterations >= options->iterations || is_out_of_time(monitor) ||
           p->arena.exhausted;
}

/* Returns the candidate with the lowest score, apart from `excluded`. */
static int best_candidate(const Candidate *candidates, int excluded) {
    int best = PGS;
    for (int i = 0; i < CANDIDATES; i++)
        if (i != excluded && candidates[i].score < candidates[best].score)
            best = i;
    return best;
}

/* Gives every solver one slice, and returns true once the solve is finished. `finisher` replaces
 * the continuing run of Newton's method if it gets further. */
static bool run_round(Problem *p, const SolverOptions *options, Candidate *candidates,
                      Candidate *finisher, double work) {
    int ahead = best_candidate(candidates, CANDIDATES);
    for (int i = 0; i < CANDIDATES; i++)
        if (run_slice(p, options, &candidates[i], i == ahead ? BEST_SLICE_FACTOR * work : work))
            return true;
    const Candidate *start = &candidates[best_candidate(candidates, PROXIMAL_NEWTON)];
    dense_copy(finisher->lambda, start->lambda, p->rows);
    finisher->score = start->score;
    bool done = run_slice(p, options, finisher, work);
    if (finisher->score < candidates[PROXIMAL_NEWTON].score) {
        Candidate behind = candidates[PROXIMAL_NEWTON];
        candidates[PROXIMAL_NEWTON] = *finisher;
        *finisher = behind;
    }
    return done;
}

ReferenceResult portfolio_solve(Problem *problem, const SolverOptions *options, Arena *scratch,
                                Factor *factor) {
    (void)factor;
    STX_ASSERT(problem->monitor);
    SolveMonitor *monitor = problem->monitor;
    Candidate candidates[CANDIDATES + 1] = {
        [PGS] = {.solver = pgs_solve, .stride = 8},
        [PROXIMAL_NEWTON] = {.solver = proximal_newton_solve, .stride = 1},
        [ADMM] = {.solver = subadmm_solve_adaptive, .stride = 5},
        [CANAL] = {.solver = canal_solve, .stride = 1},
        [CANDIDATES] = {.solver = proximal_newton_solve, .stride = 1}};
    for (int i = 0; i <= CANDIDATES; i++) {
        candidates[i].lambda = new_vector(scratch, problem->rows);
        if (!candidates[i].lambda)
            return (ReferenceResult){0};
        dense_copy(candidates[i].lambda, problem->lambda, problem->rows);
    }
    double before = monitor->work;
    monitor_sample(problem, false);
    double work = FIRST_SLICE * (monitor->work - before + 1);
    while (!run_round(problem, options, candidates, &candidates[CANDIDATES], work))
        work *= 2;
    dense_copy(problem->lambda, monitor->best_lambda, problem->rows);
    problem_set_velocities(problem);
    return (ReferenceResult){.iterations = (int)monitor->iterations,
                             .converged =
                                 monitor_score(monitor, monitor->best) <= options->tolerance};
}
