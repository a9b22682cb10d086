/* The step with the kernels' solvers, as the CPU and CUDA backends build it. SubADMM's first pass
 * is in line; everything else stands apart. */
#pragma once

#include "kernels/solvers/adaptive.h"
#include "kernels/solvers/apgd.h"
#include "kernels/solvers/canal.h"
#include "kernels/solvers/kkt.h"
#include "kernels/solvers/newton.h"
#include "kernels/solvers/pgj.h"
#include "kernels/solvers/pgs.h"
#include "kernels/solvers/slack.h"
#include "kernels/step.h"
#include "kernels/system/describe.h"

FN void build_system(System *s, const Pack *p, mask live) {
    open_system(s, p, live);
    describe_problem(s);
    whiten_problem(s);
}

OUTLINED Outcome solve_in_rows(const Pack *p, mask healthy) {
    System s;
    build_system(&s, p, healthy);
    switch (s.method.solver) {
    case SOLVER_NEWTON:
        newton(&s);
        break;
    case SOLVER_PGS:
        pgs(&s);
        break;
    case SOLVER_PGJ:
        pgj(&s);
        break;
    case SOLVER_APGD:
        apgd(&s);
        break;
    case SOLVER_KKT:
        kkt(&s);
        break;
    default:
        canal(&s);
    }
    return s.outcome;
}

OUTLINED real exact_residual(const Pack *p, mask healthy) {
    System s;
    build_system(&s, p, healthy);
    evaluate(&s, IMPULSE);
    return measure_residual(&s).whole;
}

/* The lanes whose estimate passes the tolerance even with the slack that their speeds give. */
OUTLINED mask still_missing(const Pack *p, const real *pace, mask lanes) {
    real worst = ZERO;
    TEAM_FOR(index, *p->contact_count) {
        const Contact *c = contact_at(p, index);
        worst = rmax(worst, root(squared_contact_error(p, c)) - contact_slack(p, pace, c));
    }
    TEAM_FOR(side, p->plan->count.sides) {
        worst =
            rmax(worst, rabs(side_error(p, side)) - row_slack(p, pace, p->plan->sides[side].row));
    }
    return lanes & less(splat((scalar)p->job->method.tolerance), team_max(p->votes, worst));
}

FN Outcome finish_with_canal(const Pack *p, const real *pace, Outcome outcome, mask lanes) {
    System s;
    build_system(&s, p, lanes);
    s.method.iterations = AUTO_CANAL_ITERATIONS;
    TEAM_BLOCKS(b, &s) {
        b->slack = b->row == NONE ? contact_slack(p, pace, contact_at(p, b->contact))
                                  : row_slack(p, pace, b->row);
    }
    canal(&s);
    Outcome both = {outcome.iterations + s.outcome.iterations,
                    sel(lanes, s.outcome.residual, outcome.residual),
                    outcome.converged | s.outcome.converged};
    return both;
}

/* The ladder of auto, for the worlds that SubADMM's first pass has left short. */
OUTLINED Outcome escalate(const Pack *p, Outcome outcome, mask healthy) {
    int done = p->job->method.iterations;
    real *pace = open_scratch(p).pace;
    measure_pace(p, pace);
    mask missing = still_missing(p, pace, except(healthy, outcome.converged));
    bool small = is_small_world(&p->plan->count);
    if (!small && pack_any(missing)) {
        outcome = adaptive_subadmm(p, outcome, missing, done, done + AUTO_ADAPTIVE_ITERATIONS);
        missing = still_missing(p, pace, except(missing, outcome.converged));
    }
    outcome.converged = except(healthy, missing);
    return small && pack_any(missing) ? finish_with_canal(p, pace, outcome, missing) : outcome;
}

FN int first_pass_cap(const Method *method) {
    return method->adapts_penalty && method->iterations > ADMM_ADAPTATION_PERIOD
               ? ADMM_ADAPTATION_PERIOD
               : method->iterations;
}

/* Whatever follows SubADMM's first pass. */
OUTLINED Outcome follow_subadmm(Pack pack, Outcome outcome, mask healthy) {
    const Pack *p = &pack;
    const Method *method = &p->job->method;
    if (method->adapts_penalty)
        outcome = adaptive_subadmm(p, outcome, except(healthy, outcome.converged),
                                   first_pass_cap(method), method->iterations);
    else if (method->solver == SOLVER_AUTO && method->tolerance > 0)
        outcome = escalate(p, outcome, healthy);
    if (p->job->exact_residual && !p->recovers)
        outcome.residual = exact_residual(p, healthy);
    return outcome;
}

OUTLINED Outcome solve_without_subadmm(Pack pack, mask healthy) {
    return solve_in_rows(&pack, healthy);
}

FN Outcome solve(const Pack *p, mask healthy) {
    const Method *method = &p->job->method;
    if (method->solver > SOLVER_SUBADMM)
        return solve_without_subadmm(*p, healthy);
    Outcome outcome = subadmm(p, healthy, first_pass_cap(method));
    bool may_go_on = method->adapts_penalty || method->solver == SOLVER_AUTO;
    if (p->job->exact_residual || (may_go_on && pack_any(except(healthy, outcome.converged))))
        outcome = follow_subadmm(*p, outcome, healthy);
    return outcome;
}

OUTLINED Outcome solve_apart(const Pack *p, mask healthy) {
    return solve(p, healthy);
}
