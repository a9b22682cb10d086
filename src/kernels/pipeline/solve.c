/* Runs the chosen solver. On CUDA, only SubADMM's first pass is inlined into the step. */
#include "kernels/pipeline/solve.h"

#include "kernels/solvers/admm/adaptive.h"
#include "kernels/solvers/admm/momentum.h"
#include "kernels/solvers/admm/second_pass.h"
#include "kernels/solvers/rows/solvers.h"

STX_NOINLINE SolverResult solve_in_rows(const Pack *p, mask healthy) {
    RowSystem s;
    build_system(&s, p, healthy);
    run_row_solver(&s);
    return s.result;
}

STX_NOINLINE real exact_residual(const Pack *p, mask healthy) {
    RowSystem s;
    build_system(&s, p, healthy);
    return largest_applied_error(&s);
}

STX_INLINE int first_pass_iterations(const SolverOptions *options) {
    return options->adapts_penalty && options->iterations > ADMM_ADAPTATION_PERIOD
               ? ADMM_ADAPTATION_PERIOD
               : options->iterations;
}

/* Runs the adaptive penalty, or auto's second pass, on the lanes that have `failed` so far. */
STX_INLINE SolverResult after_first_pass(const Pack *p, SolverResult result, mask failed) {
    const SolverOptions *options = &p->job->options;
    return options->adapts_penalty
               ? adaptive_subadmm(in_memory(p), result, failed, first_pass_iterations(options))
               : second_pass(in_memory(p), result, failed);
}

STX_EXTERN_STAGE SolverResult TARGET_NAME(solve)(const Pack *p, mask healthy) {
    const SolverOptions *options = &p->job->options;
    if (!solves_in_form(options->solver, FORM_TREE))
        return solve_in_rows(in_memory(p), healthy);
    SolverResult result = subadmm(p, healthy, first_pass_iterations(options));
    mask failed = and_not(healthy, result.converged);
    if ((options->adapts_penalty || has_second_pass(options)) && pack_any(failed))
        result = after_first_pass(in_memory(p), result, failed);
    conserve_momentum(p, healthy);
    if (p->job->exact_residual && !p->solves_positions)
        result.residual = exact_residual(in_memory(p), healthy);
    return result;
}
