/* Fuzzes the FCLIB reader, and the solvers on the problems that it accepts. */
#include <string.h>

#include "fuzz/harness.h"
#include "fuzz/outline.h"

/* A problem is solved only if it has at most this many contacts and dofs. */
enum { MAX_SOLVED = 100 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const SOLVERS[] = {"auto", "subadmm", "canal", "newton",
                                          "pgs",  "pgj",     "apgd"};
    const char *path = write_outline(data, size);
    stx_problem *problem = NULL;
    stx_solution *solution = NULL;
    stx_error error = {0};
    stx_solve_options options = stx_solve_defaults();
    options.solver = SOLVERS[size % (sizeof SOLVERS / sizeof *SOLVERS)];
    options.cone = size % 3 ? "exact" : "convex";
    options.iterations = 20;
    if (stx_problem_load_fclib(path, &problem, NULL, &error) != STX_OK)
        require(error.status == STX_ERROR_MEMORY || strstr(error.message, path) == error.message,
                "a refusal names its file", error.message);
    else if (problem->contacts <= MAX_SOLVED && problem->A.rows <= MAX_SOLVED)
        stx_solve(problem, &options, &solution, NULL);
    require(!solution || !solution->converged || solution->residual <= 1e-8,
            "what has converged meets the tolerance", options.solver);
    stx_solution_free(solution);
    stx_problem_free(problem);
    return 0;
}
