/* Runs the chosen solver. On CUDA, only SubADMM's first pass is inlined into the step. */
#include "kernels/pipeline/solve.h"

#include "kernels/model/solver_constants.h"
#include "kernels/solvers/admm/fallback.h"
#include "kernels/solvers/rows/convergence.h"
#include "kernels/solvers/rows/solvers.h"

STX_NOINLINE SolverResult solve_in_rows(Pack pack, mask healthy) {
    RowSystem s;
    build_system(&s, &pack, healthy);
    run_row_solver(&s);
    return s.result;
}

STX_NOINLINE real exact_residual(const Pack *p, mask healthy) {
    RowSystem s;
    build_system(&s, p, healthy);
    evaluate(&s, IMPULSE);
    return measure_residual(&s).error;
}

STX_INLINE int first_pass_iterations(const SolverOptions *options) {
    return options->adapts_penalty && options->iterations > ADMM_ADAPTATION_PERIOD
               ? ADMM_ADAPTATION_PERIOD
               : options->iterations;
}

/* Runs what may follow SubADMM's first pass: the adaptive penalty or auto's fallback, and the exact
 * residual. */
STX_NOINLINE SolverResult after_first_pass(Pack pack, SolverResult result, mask healthy) {
    const Pack *p = &pack;
    const SolverOptions *options = &p->job->options;
    real factor = ONE;
    if (options->adapts_penalty)
        result = adaptive_subadmm(p, result, and_not(healthy, result.converged),
                                  first_pass_iterations(options), options->iterations, &factor);
    else if (has_fallback(options))
        result = run_fallback(p, result, healthy);
    if (p->job->exact_residual && !p->solves_positions)
        result.residual = exact_residual(p, healthy);
    return result;
}

STX_EXTERN_STAGE SolverResult TARGET_NAME(solve)(const Pack *p, mask healthy) {
    const SolverOptions *options = &p->job->options;
    if (!solves_in_form(options->solver, FORM_TREE))
        return solve_in_rows(*p, healthy);
    SolverResult result = subadmm(p, healthy, first_pass_iterations(options));
    bool has_second_pass = options->adapts_penalty || has_fallback(options);
    if (p->job->exact_residual || (has_second_pass && pack_any(and_not(healthy, result.converged))))
        result = after_first_pass(*p, result, healthy);
    return result;
}
