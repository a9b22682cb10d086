/* The step with the kernels' solvers, as the CPU and CUDA backends build it. SubADMM's first pass
 * is in line; everything else stands apart. */
#pragma once

#include "kernels/solvers/rows/canal.c"
#include "kernels/solvers/admm/adaptive.h"
#include "kernels/solvers/rows/apgd.c"
#include "kernels/solvers/rows/schur.h"
#include "kernels/solvers/admm/fallback.h"
#include "kernels/solvers/rows/newton.c"
#include "kernels/solvers/rows/pgj.c"
#include "kernels/solvers/rows/pgs.c"
#include "kernels/pipeline/step.h"
#include "kernels/linear/build_rows.h"

STX_NOINLINE SolverResult solve_in_rows(const Pack *p, mask healthy) {
    RowSystem s;
    build_system(&s, p, healthy);
    switch (s.options.solver) {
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
    return s.result;
}

STX_NOINLINE real exact_residual(const Pack *p, mask healthy) {
    RowSystem s;
    build_system(&s, p, healthy);
    evaluate(&s, IMPULSE);
    return measure_residual(&s).whole;
}

STX_INLINE int first_pass_cap(const SolverOptions *options) {
    return options->adapts_penalty && options->iterations > ADMM_ADAPTATION_PERIOD
               ? ADMM_ADAPTATION_PERIOD
               : options->iterations;
}

/* Whatever follows SubADMM's first pass. */
STX_NOINLINE SolverResult follow_subadmm(Pack pack, SolverResult result, mask healthy) {
    const Pack *p = &pack;
    const SolverOptions *options = &p->job->options;
    real factor = ONE;
    if (options->adapts_penalty)
        result = adaptive_subadmm(p, result, and_not(healthy, result.converged),
                                   first_pass_cap(options), options->iterations, &factor);
    else if (has_fallback(options))
        result = run_fallback(p, result, healthy);
    if (p->job->exact_residual && !p->solves_positions)
        result.residual = exact_residual(p, healthy);
    return result;
}

STX_NOINLINE SolverResult solve_without_subadmm(Pack pack, mask healthy) {
    return solve_in_rows(&pack, healthy);
}

STX_INLINE SolverResult solve(const Pack *p, mask healthy) {
    const SolverOptions *options = &p->job->options;
    if (options->solver > SOLVER_SUBADMM)
        return solve_without_subadmm(*p, healthy);
    SolverResult result = subadmm(p, healthy, first_pass_cap(options));
    bool may_go_on = options->adapts_penalty || has_fallback(options);
    if (p->job->exact_residual || (may_go_on && pack_any(and_not(healthy, result.converged))))
        result = follow_subadmm(*p, result, healthy);
    return result;
}

STX_INLINE void find_contacts(const Pack *p, mask healthy) {
    collide(p, healthy);
}

STX_NOINLINE SolverResult solve_apart(const Pack *p, mask healthy) {
    return solve(p, healthy);
}
