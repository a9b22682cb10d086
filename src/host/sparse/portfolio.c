/* What `auto` does with a problem from outside. No one method solves them all: sweeps are best on
 * loose grains, ADMM on towers and stiff bodies, CANAL on chains, and Newton's method wherever it
 * converges at all. So they take turns, each going on from its own last iterate, and every round
 * doubles the work of a turn. The one that is ahead gets more, and Newton's method also tries to
 * finish from the best of the others. Work is counted, not timed, so the iterates depend on the
 * problem alone. */
#include <math.h>

#include "host/sparse/solvers.h"

#define FIRST_TURN 100 /* in evaluations of the residual */
#define LEADERS_SHARE 3
#define MIN_FACTORISATIONS 3

enum { SWEEPS, PROXIMAL_NEWTON, ADMM, CANAL, MEMBERS };

typedef struct ThreadRank {
    SolverFunction *solver;
    int stride; /* a look costs as much as a sweep */
    double *lambda;
    double score;      /* of that */
    double least_work; /* with less, a turn would not get beyond its first factorisations */
} ThreadRank;

/* Returns true once there is no more to do. */
static bool take_turn(Problem *p, const SolverOptions *method, ThreadRank *member, double work) {
    SolveMonitor *monitor = p->monitor;
    if (work < member->least_work)
        return false;
    SolverOptions rest = *method;
    rest.iterations -= (int)monitor->iterations;
    monitor->most_work = monitor->work + work;
    monitor->needed_work = 0;
    monitor->stride = member->stride;
    dense_copy(p->lambda, member->lambda, p->rows);
    problem_follow_impulses(p);
    run_solver(member->solver, p, &rest);
    member->least_work = MIN_FACTORISATIONS * monitor->needed_work;
    member->score = monitor_sample(p, false);
    dense_copy(member->lambda, isfinite(member->score) ? p->lambda : monitor->best_lambda, p->rows);
    return (method->tolerance > 0 && monitor_score(monitor, monitor->best) <= method->tolerance) ||
           monitor->iterations >= method->iterations || is_out_of_time(monitor) ||
           p->arena.exhausted;
}

/* The member with the least score, but for `excluded`. */
static int leader(const ThreadRank *members, int excluded) {
    int best = SWEEPS;
    for (int i = 0; i < MEMBERS; i++)
        if (i != excluded && members[i].score < members[best].score)
            best = i;
    return best;
}

/* `finisher` trades places with the lasting run of Newton's method if it gets further. */
static bool play_round(Problem *p, const SolverOptions *method, ThreadRank *members,
                       ThreadRank *finisher, double work) {
    int ahead = leader(members, MEMBERS);
    for (int i = 0; i < MEMBERS; i++)
        if (take_turn(p, method, &members[i], i == ahead ? LEADERS_SHARE * work : work))
            return true;
    const ThreadRank *start = &members[leader(members, PROXIMAL_NEWTON)];
    dense_copy(finisher->lambda, start->lambda, p->rows);
    finisher->score = start->score;
    bool done = take_turn(p, method, finisher, work);
    if (finisher->score < members[PROXIMAL_NEWTON].score) {
        ThreadRank behind = members[PROXIMAL_NEWTON];
        members[PROXIMAL_NEWTON] = *finisher;
        *finisher = behind;
    }
    return done;
}

ReferenceResult portfolio_solve(Problem *problem, const SolverOptions *method, Arena *scratch,
                                Factor *factor) {
    (void)factor;
    SolveMonitor *monitor = problem->monitor;
    ThreadRank members[MEMBERS + 1] = {
        [SWEEPS] = {.solver = pgs_solve, .stride = 8},
        [PROXIMAL_NEWTON] = {.solver = proximal_newton_solve, .stride = 1},
        [ADMM] = {.solver = subadmm_solve_adaptive, .stride = 5},
        [CANAL] = {.solver = canal_solve, .stride = 1},
        [MEMBERS] = {.solver = proximal_newton_solve, .stride = 1}};
    for (int i = 0; i <= MEMBERS; i++) {
        members[i].lambda = new_vector(scratch, problem->rows);
        if (!members[i].lambda)
            return (ReferenceResult){0};
        dense_copy(members[i].lambda, problem->lambda, problem->rows);
    }
    double before = monitor->work;
    monitor_sample(problem, false);
    double work = FIRST_TURN * (monitor->work - before + 1);
    while (!play_round(problem, method, members, &members[MEMBERS], work))
        work *= 2;
    dense_copy(problem->lambda, monitor->best_lambda, problem->rows);
    problem_follow_impulses(problem);
    return (ReferenceResult){.iterations = (int)monitor->iterations,
                             .converged =
                                 monitor_score(monitor, monitor->best) <= method->tolerance};
}
