#include "host/runtime/solver_options.h"

#include <math.h>
#include <string.h>

#include "host/model/model.h"
#include "kernels/solvers/constants.h"

enum { ADAPTIVE_ITERATIONS = 1000 };

/* Iterations, and tolerances in single and in double precision. */
static const struct {
    int iterations;
    double tolerance[2];
} DEFAULTS[] = {
#define X(name, enumerator, form, exact, convex, iterations, in_single, in_double, ...)            \
    {iterations, {in_single, in_double}},
    SOLVERS(X)
#undef X
};

/* A name's place among the known ones. One that is left open is the first. */
static stx_status choose(const char *what, const char **name, const char *const *known, int *place,
                         stx_error *error) {
    TRY(check_name(what, name, known, (Source){NULL, 0}, error));
    *place = 0;
    for (int i = 0; known[i]; i++)
        *place = known[i] == *name ? i : *place;
    return STX_OK;
}

/* Static, since the options keep the chosen name. */
#define CHOOSE(option, place, ...)                                                                 \
    do {                                                                                           \
        static const char *const known[] = {__VA_ARGS__, NULL};                                    \
        TRY(choose(#option, &o->option, known, &(place), error));                                  \
        o->option = known[place];                                                                  \
    } while (0)

/* An option of one solver alone asks for that solver. */
static stx_status claim(const char *what, bool given, const char *owner, const char **solver,
                        stx_error *error) {
    if (given && (!*solver || strcmp(*solver, "auto") == 0))
        *solver = owner;
    if (given && strcmp(*solver, owner) != 0)
        return fail(error, STX_ERROR_ARGUMENT, "%s is an option of %s, not of %s", what, owner,
                    *solver);
    return STX_OK;
}

static stx_status choose_names(stx_batch_options *o, SolverOptions *method, stx_error *error) {
    int solver = 0, cone = 0, penalty = 0, function = 0, rows = 0, recovery = 0, step_rule = 0,
        integrator = 0;
    TRY(check_name("solver", &o->solver, (const char *const[]){SOLVER_NAMES NULL},
                   (Source){NULL, 0}, error));
    TRY(claim("penalty", o->penalty != NULL, "subadmm", &o->solver, error));
    TRY(claim("complementarity", o->complementarity != NULL, "newton", &o->solver, error));
    TRY(claim("relinearize", o->relinearize != NULL, "newton", &o->solver, error));
    TRY(claim("step_rule", o->step_rule != NULL, "cond", &o->solver, error));
    TRY(claim("softness", o->softness > 0, "cond", &o->solver, error));
    CHOOSE(integrator, integrator, "euler", "midpoint");
    CHOOSE(cone, cone, "exact", "convex");
    if (cone && (!o->solver || strcmp(o->solver, "auto") == 0))
        o->solver = "canal";
    CHOOSE(solver, solver, SOLVER_NAMES NULL);
    CHOOSE(recovery, recovery, "velocity", "position");
    if (solver == SOLVER_SUBADMM)
        CHOOSE(penalty, penalty, "fixed", "adaptive");
    if (solver == SOLVER_COND)
        CHOOSE(step_rule, step_rule, "chebyshev", "frobenius", "barzilai-borwein");
    if (solver == SOLVER_NEWTON) {
        CHOOSE(complementarity, function, "fischer-burmeister", "minimum-map");
        CHOOSE(relinearize, rows, "equalities", "contacts", "none");
    }
    *method = (SolverOptions){.solver = (Solver)solver,
                              .relinearized =
                                  solver == SOLVER_NEWTON ? (Relinearized)rows : RELINEARIZE_NONE,
                              .step_rule = (StepRule)step_rule,
                              .midpoint = integrator,
                              .convex = cone,
                              .adapts_penalty = penalty,
                              .uses_minimum_map = function,
                              .post_stabilizes = recovery};
    return STX_OK;
}

static stx_status check_cone(const SolverOptions *method, const char *name, stx_error *error) {
    if (method->solver == SOLVER_APGD && !method->convex)
        return fail(error, STX_ERROR_ARGUMENT,
                    "apgd minimises a convex function, which Coulomb's law does not have: choose "
                    "the convex cone, or another solver");
    if (method->convex && (method->solver == SOLVER_SUBADMM || method->solver == SOLVER_NEWTON))
        return fail(error, STX_ERROR_ARGUMENT,
                    "%s is built on Coulomb's law itself; the convex cone is for canal, pgs, pgj, "
                    "apgd and cond",
                    name);
    return STX_OK;
}

static bool is_open_or_not_negative(double value) {
    return value == -1 || (isfinite(value) && value >= 0);
}

static stx_status choose_limits(stx_batch_options *o, SolverOptions *method, stx_error *error) {
    if (!is_open_or_not_negative(o->tolerance) || !is_open_or_not_negative(o->relative_tolerance))
        return fail(error, STX_ERROR_ARGUMENT, "a tolerance must be finite, and not negative");
    if (!is_open_or_not_negative(o->softness))
        return fail(error, STX_ERROR_ARGUMENT, "the softness must be finite, and not negative");
    o->softness = fmax(o->softness, 0);
    method->softness = o->softness > 0 ? o->softness / o->timestep : 0;
    if (o->iterations == 0 || o->iterations < -1 || o->iterations > MAX_ITERATIONS)
        return fail(error, STX_ERROR_ARGUMENT, "iterations must be from 1 to the limit of %d",
                    MAX_ITERATIONS);
    if (o->relative_tolerance > 0 && method->solver != SOLVER_AUTO)
        return fail(error, STX_ERROR_ARGUMENT,
                    "a relative tolerance is an option of auto, not of %s", o->solver);
    if (o->relative_tolerance < 0)
        o->relative_tolerance =
            method->solver == SOLVER_AUTO && o->tolerance < 0 ? AUTO_RELATIVE_TOLERANCE : 0;
    if (o->tolerance < 0)
        o->tolerance =
            DEFAULTS[method->solver].tolerance[o->precision && strcmp(o->precision, "double") == 0];
    if (o->iterations < 0)
        o->iterations =
            method->adapts_penalty ? ADAPTIVE_ITERATIONS : DEFAULTS[method->solver].iterations;
    method->iterations = (int)o->iterations;
    method->tolerance = o->tolerance;
    method->relative_tolerance = o->relative_tolerance;
    return STX_OK;
}

stx_status choose_solver_options(stx_batch_options *options, SolverOptions *method,
                                 stx_error *error) {
    TRY(choose_names(options, method, error));
    TRY(check_cone(method, options->solver, error));
    return choose_limits(options, method, error);
}
