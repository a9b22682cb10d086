/* The step with the kernels' solvers, as the CPU and CUDA backends build it. SubADMM's first pass
 * is in line; everything else stands apart. */
#pragma once

#include "kernels/packed/canal.h"
#include "kernels/solvers/adaptive.h"
#include "kernels/solvers/apgd.h"
#include "kernels/solvers/kkt.h"
#include "kernels/solvers/ladder.h"
#include "kernels/solvers/newton.h"
#include "kernels/solvers/pgj.h"
#include "kernels/solvers/pgs.h"
#include "kernels/step.h"
#include "kernels/system/describe.h"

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
        if (!IS_LARGE) /* there, large/phases.h runs it */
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

FN int first_pass_cap(const Method *method) {
    return method->adapts_penalty && method->iterations > ADMM_ADAPTATION_PERIOD
               ? ADMM_ADAPTATION_PERIOD
               : method->iterations;
}

/* Whatever follows SubADMM's first pass. */
OUTLINED Outcome follow_subadmm(Pack pack, Outcome outcome, mask healthy) {
    const Pack *p = &pack;
    const Method *method = &p->job->method;
    real factor = ONE;
    if (method->adapts_penalty)
        outcome = adaptive_subadmm(p, outcome, except(healthy, outcome.converged),
                                   first_pass_cap(method), method->iterations, &factor);
    else if (may_escalate(method))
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
    bool may_go_on = method->adapts_penalty || may_escalate(method);
    if (p->job->exact_residual || (may_go_on && pack_any(except(healthy, outcome.converged))))
        outcome = follow_subadmm(*p, outcome, healthy);
    return outcome;
}

FN void find_contacts(const Pack *p, mask healthy) {
    collide(p, healthy);
}

OUTLINED Outcome solve_apart(const Pack *p, mask healthy) {
    return solve(p, healthy);
}
