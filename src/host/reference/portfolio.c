/* What `auto` does with a problem from outside. No one method solves them all, so several take
 * turns, and each round gives every turn twice the work of the round before. Work is counted, not
 * timed, so the iterates depend on the problem alone. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/reference/solvers.h"
double knob(const char *name, double value);

#define FIRST_TURN 30.0 /* in evaluations of the residual */

typedef struct Member {
    SolverFunction *solver;
    int stride;
} Member;

static const Member MEMBERS[] = {{pgs_solve, 8},
                                 {subadmm_solve_adaptive, 5},
                                 {canal_solve, 1},
                                 {proximal_newton_solve, 1},
                                 {pgs_solve_accelerated, 8}};
static const Member FINISHER = {proximal_newton_solve, 1};
enum { MEMBER_COUNT = sizeof MEMBERS / sizeof *MEMBERS };

/* Goes on from `lambda`, and leaves its end there. True once all is done. */
static bool take_turn(Problem *p, const Method *method, Member member, double work,
                      const double *lambda) {
    Watch *watch = p->watch;
    Method rest = *method;
    rest.iterations -= (int)watch->iterations;
    watch->most_work = watch->work + work;
    watch->stride = member.stride;
    dense_copy(p->lambda, lambda, p->rows);
    problem_follow_impulses(p);
    double t0 = monotonic_seconds();
    SolverResult result = run_solver(member.solver, p, &rest);
    if (getenv("TURNS"))
        fprintf(stderr, "%s work %.1e its %d  %.3fs latest %.2e best %.2e\n",
                member.solver == pgs_solve               ? "pgs  "
                : member.solver == canal_solve           ? "canal"
                : member.solver == proximal_newton_solve ? "   pn"
                                                         : "admm ",
                work, result.iterations, monotonic_seconds() - t0, watch->latest.error,
                watch->best.error);
    return (result.converged && method->tolerance > 0) || watch->iterations >= method->iterations ||
           is_out_of_time(watch) || p->arena.exhausted;
}

SolverResult portfolio_solve(Problem *problem, const Method *method, Arena *scratch,
                             Factor *factor) {
    (void)factor;
    Watch *watch = problem->watch;
    double *ends[MEMBER_COUNT];
    for (int i = 0; i < MEMBER_COUNT; i++) {
        ends[i] = new_vector(scratch, problem->rows);
        if (!ends[i])
            return (SolverResult){0};
        dense_copy(ends[i], problem->lambda, problem->rows);
    }
    double before = watch->work;
    watch_look(problem, false);
    double work = FIRST_TURN * (watch->work - before + 1);
    const char *only = getenv("ONLY");
    if (only)
        work = 1e30;
    for (bool done = false; !done; work *= 2) {
        for (int i = 0; !done && i < MEMBER_COUNT; i++) {
            if (only && atoi(only) != i)
                continue;
            if (!only && (i == 3 || i == 0))
                continue;
            done = take_turn(problem, method, MEMBERS[i], work, ends[i]);
            dense_copy(ends[i], problem->lambda, problem->rows);
            done = done || take_turn(problem, method, FINISHER, work * knob("FIN", 0.5), ends[i]);
        }
    }
    dense_copy(problem->lambda, watch->best_lambda, problem->rows);
    problem_follow_impulses(problem);
    return (SolverResult){.iterations = (int)watch->iterations,
                          .converged = watch_score(watch, watch->best) <= method->tolerance};
}
