/* Chooses a solver and its options. What differs between solvers comes from the table SOLVERS. */
#include "host/runtime/solver_options.h"
#include "kernels/solvers/admm/auto.h"

#include <math.h>
#include <string.h>

#include "host/model/model.h"
#include "host/sparse/solvers.h"

enum { ADAPTIVE_ITERATIONS = 1000 }; /* default limit of the adaptive SubADMM */

/* These are the columns of SOLVERS that a batch's options depend on. */
static const struct {
    const char *name;
    bool exact, convex;
    int iterations;
    double tolerance[2]; /* m/s, in single and in double precision */
} TRAITS[] = {
#define X(name, enumerator, form, exact, convex, iterations, in_single, in_double, ...)            \
    [enumerator] = {#name, exact, convex, iterations, {in_single, in_double}},
    SOLVERS(X)
#undef X
};

int default_iterations(Solver solver) {
    return TRAITS[solver].iterations;
}

/* Finds a name's index among the known ones. An unset name gets the first. */
static stx_status choose(const char *what, const char **name, const char *const *known, int *index,
                         stx_error *error) {
    TRY(check_name(what, name, known, (Source){NULL, 0}, error));
    *index = 0;
    for (int i = 0; known[i]; i++)
        *index = known[i] == *name ? i : *index;
    return STX_OK;
}

/* The list is static, since the options keep the chosen name. */
#define CHOOSE(option, index, ...)                                                                 \
    do {                                                                                           \
        static const char *const known[] = {__VA_ARGS__, NULL};                                    \
        TRY(choose(#option, &o->option, known, &(index), error));                                  \
        o->option = known[index];                                                                  \
    } while (0)

/* An option that only one solver has selects that solver, and conflicts with any other. */
static stx_status select_owner(const char *what, bool given, const char *owner, const char **solver,
                               stx_error *error) {
    if (given && (!*solver || strcmp(*solver, "auto") == 0))
        *solver = owner;
    if (given && strcmp(*solver, owner) != 0)
        return fail(error, STX_ERROR_ARGUMENT, "%s is an option of %s, not of %s", what, owner,
                    *solver);
    return STX_OK;
}

static stx_status choose_names(stx_batch_options *o, SolverOptions *solver_options,
                               stx_error *error) {
    int solver = 0, cone = 0, penalty = 0, function = 0, rows = 0, recovery = 0, step_rule = 0,
        integrator = 0;
    TRY(check_name("solver", &o->solver, (const char *const[]){SOLVER_NAMES NULL},
                   (Source){NULL, 0}, error));
    TRY(select_owner("penalty", o->penalty != NULL, "subadmm", &o->solver, error));
    TRY(select_owner("complementarity", o->complementarity != NULL, "newton", &o->solver, error));
    TRY(select_owner("relinearize", o->relinearize != NULL, "newton", &o->solver, error));
    TRY(select_owner("linear_iterations", o->linear_iterations != -1, "newton", &o->solver, error));
    const char *sweeper = o->solver && strcmp(o->solver, "pgj") == 0 ? "pgj" : "pgs";
    TRY(select_owner("overrelaxation", o->overrelaxation != -1, sweeper, &o->solver, error));
    TRY(select_owner("underrelaxation", o->underrelaxation != -1, sweeper, &o->solver, error));
    TRY(select_owner("step_rule", o->step_rule != NULL, "cond", &o->solver, error));
    TRY(select_owner("softness", o->softness > 0, "cond", &o->solver, error));
    CHOOSE(integrator, integrator, "euler", "midpoint");
    CHOOSE(cone, cone, "exact", "convex");
    if (cone && (!o->solver || strcmp(o->solver, "auto") == 0))
        o->solver = "canal";
    CHOOSE(solver, solver, SOLVER_NAMES NULL);
    CHOOSE(recovery, recovery, "velocity", "position");
    if (solver == SOLVER_SUBADMM)
        CHOOSE(penalty, penalty, "fixed", "adaptive");
    if (solver == SOLVER_COND)
        CHOOSE(step_rule, step_rule, [STEP_CHEBYSHEV] = "chebyshev", [STEP_FROBENIUS] = "frobenius",
               [STEP_BARZILAI_BORWEIN] = "barzilai-borwein");
    if (solver == SOLVER_NEWTON) {
        CHOOSE(complementarity, function, "fischer-burmeister", "minimum-map");
        CHOOSE(relinearize, rows, [RELINEARIZE_EQUALITIES] = "equalities",
               [RELINEARIZE_CONTACTS] = "contacts", [RELINEARIZE_NONE] = "none");
    }
    *solver_options = (SolverOptions){.solver = (Solver)solver,
                                      .relinearized = solver == SOLVER_NEWTON ? (Relinearized)rows
                                                                              : RELINEARIZE_NONE,
                                      .step_rule = (StepRule)step_rule,
                                      .midpoint = integrator,
                                      .convex = cone,
                                      .adapts_penalty = penalty,
                                      .uses_minimum_map = function,
                                      .post_stabilizes = recovery};
    return STX_OK;
}

/* Appends the solvers of the convex cone to the message, as in "a, b and c". */
static void append_convex_solvers(stx_error *error) {
    int remaining = 0;
    for (int i = 0; i < LENGTH(TRAITS); i++)
        remaining += TRAITS[i].convex;
    for (int i = 0; i < LENGTH(TRAITS); i++) {
        if (!TRAITS[i].convex)
            continue;
        remaining--;
        error_append(error, "%s%s", TRAITS[i].name,
                     remaining > 1 ? ", "
                     : remaining   ? " and "
                                   : "");
    }
}

static stx_status check_cone(const SolverOptions *solver_options, stx_error *error) {
    const char *name = TRAITS[solver_options->solver].name;
    if (!solver_options->convex && !TRAITS[solver_options->solver].exact)
        return fail(error, STX_ERROR_ARGUMENT,
                    "%s minimises a convex function, which Coulomb's law does not have: choose "
                    "the convex cone, or another solver",
                    name);
    if (!solver_options->convex || TRAITS[solver_options->solver].convex)
        return STX_OK;
    stx_status status = fail(error, STX_ERROR_ARGUMENT,
                             "%s is built on Coulomb's law itself; the convex cone is for ", name);
    append_convex_solvers(error);
    return status;
}

stx_status check_reference(const char *name, stx_error *error) {
    for (int i = 0; name && i < LENGTH(TRAITS); i++)
        if (strcmp(TRAITS[i].name, name) == 0 && !has_reference((Solver)i))
            return fail(error, STX_ERROR_UNSUPPORTED,
                        "%s has no reference implementation, so it runs only in a batch on the "
                        "cpu or cuda backend",
                        name);
    return STX_OK;
}

static bool is_unset_or_not_negative(double value) {
    return value == -1 || (isfinite(value) && value >= 0);
}

static stx_status choose_limits(stx_batch_options *o, SolverOptions *solver_options,
                                stx_error *error) {
    if (!is_unset_or_not_negative(o->tolerance) || !is_unset_or_not_negative(o->relative_tolerance))
        return fail(error, STX_ERROR_ARGUMENT, "a tolerance must be finite, and not negative");
    if (!is_unset_or_not_negative(o->softness))
        return fail(error, STX_ERROR_ARGUMENT, "the softness must be finite, and not negative");
    o->softness = fmax(o->softness, 0);
    solver_options->softness = o->softness > 0 ? o->softness / o->timestep : 0;
    if (o->iterations == 0 || o->iterations < -1 || o->iterations > MAX_ITERATIONS)
        return fail(error, STX_ERROR_ARGUMENT, "iterations must be from 1 to the limit of %d",
                    MAX_ITERATIONS);
    if (o->relative_tolerance > 0 && solver_options->solver != SOLVER_AUTO)
        return fail(error, STX_ERROR_ARGUMENT,
                    "a relative tolerance is an option of auto, not of %s", o->solver);
    if (o->relative_tolerance < 0)
        o->relative_tolerance =
            solver_options->solver == SOLVER_AUTO && o->tolerance < 0 ? AUTO_RELATIVE_TOLERANCE : 0;
    if (o->tolerance < 0)
        o->tolerance = TRAITS[solver_options->solver]
                           .tolerance[o->precision && strcmp(o->precision, "double") == 0];
    if (o->iterations < 0)
        o->iterations = solver_options->adapts_penalty ? ADAPTIVE_ITERATIONS
                                                       : TRAITS[solver_options->solver].iterations;
    solver_options->iterations = (int)o->iterations;
    solver_options->tolerance = o->tolerance;
    solver_options->relative_tolerance = o->relative_tolerance;
    return STX_OK;
}

static stx_status choose_factors(const stx_batch_options *o, SolverOptions *solver_options,
                                 stx_error *error) {
    if (o->overrelaxation != -1 && !(o->overrelaxation > 0 && o->overrelaxation < 2))
        return fail(error, STX_ERROR_ARGUMENT, "overrelaxation must be above 0 and below 2");
    if (o->underrelaxation != -1 && !(o->underrelaxation > 0 && o->underrelaxation <= 1))
        return fail(error, STX_ERROR_ARGUMENT, "underrelaxation must be above 0 and at most 1");
    if (o->linear_iterations != -1 &&
        (o->linear_iterations < 1 || o->linear_iterations > MAX_ITERATIONS))
        return fail(error, STX_ERROR_ARGUMENT,
                    "linear_iterations must be from 1 to the limit of %d", MAX_ITERATIONS);
    solver_options->overrelaxation = fmax(o->overrelaxation, 0);
    solver_options->kept_fraction = o->underrelaxation < 0 ? 0 : 1 - o->underrelaxation;
    solver_options->linear_iterations = o->linear_iterations < 0 ? 0 : (int)o->linear_iterations;
    return STX_OK;
}

stx_status choose_solver_options(stx_batch_options *options, SolverOptions *solver_options,
                                 stx_error *error) {
    TRY(choose_names(options, solver_options, error));
    TRY(check_cone(solver_options, error));
    TRY(choose_factors(options, solver_options, error));
    return choose_limits(options, solver_options, error);
}
