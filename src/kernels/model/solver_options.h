/* Lists the solvers, and the options that control a solve. */
#pragma once

#include "kernels/base/compiler.h"

#include <stdbool.h>

/* A solver works on one of three forms of the problem, which docs/design.md describes. */
typedef enum SolverForm { FORM_TREE, FORM_ROWS, FORM_NODES } SolverForm;

/* This table lists every solver. Its columns are:
 *
 *   name, enumerator   The name is the one that users give.
 *   form               A solver of ROWS is solve_<name>() in a C file of solvers/rows.
 *   exact, convex      Whether the solver handles Coulomb's law, and its convex relaxation.
 *   iterations         The default iteration limit in a batch.
 *   single, double     The default tolerance in a batch of each precision, in m/s.
 *   problem            The default iteration limit in stx_solve().
 *   reference          The plain implementation on the host, or NULL if there is none. */
/* clang-format off */
#define SOLVERS(X) \
/*    name     enumerator      form   exact  convex  iterations  single  double  problem  reference */ \
    X(auto,    SOLVER_AUTO,    TREE,  1,     0,      90,         1e-6,   1e-6,   200000,  auto_solve) \
    X(subadmm, SOLVER_SUBADMM, TREE,  1,     0,      25,         1e-6,   1e-6,   20000,   subadmm_solve) \
    X(canal,   SOLVER_CANAL,   ROWS,  1,     1,      100,        1e-5,   1e-8,   200,     canal_solve) \
    X(newton,  SOLVER_NEWTON,  ROWS,  1,     0,      50,         1e-5,   1e-8,   500,     newton_solve) \
    X(pgs,     SOLVER_PGS,     ROWS,  1,     1,      200,        1e-6,   1e-6,   20000,   pgs_solve) \
    X(pgj,     SOLVER_PGJ,     ROWS,  1,     1,      1000,       1e-6,   1e-6,   20000,   pgj_solve) \
    X(apgd,    SOLVER_APGD,    ROWS,  0,     1,      500,        1e-6,   1e-6,   20000,   apgd_solve) \
    X(kkt,     SOLVER_KKT,     ROWS,  1,     1,      10,         1e-5,   1e-10,  20,      kkt_solve) \
    X(cond,    SOLVER_COND,    NODES, 1,     1,      1000,       1e-4,   1e-4,   20000,   cond_solve)
/* clang-format on */

typedef enum Solver {
#define X(name, enumerator, ...) enumerator,
    SOLVERS(X)
#undef X
} Solver;

/* SOLVER_NAMES expands to the names as strings, in order and each followed by a comma. */
#define SOLVER_NAME(name, ...) #name,
#define SOLVER_NAMES SOLVERS(SOLVER_NAME)

STX_HOST_DEVICE bool solves_in_form(Solver solver, SolverForm wanted) {
#define X(name, enumerator, form, ...) | (unsigned)(FORM_##form == wanted) << (enumerator)
    return (0U SOLVERS(X)) >> solver & 1U;
#undef X
}

/* This option chooses the rows that Newton's method evaluates again at each iterate's positions. */
typedef enum Relinearized {
    RELINEARIZE_EQUALITIES,
    RELINEARIZE_CONTACTS, /* contacts as well as equalities */
    RELINEARIZE_NONE
} Relinearized;

/* A step rule says how COND chooses its step sizes W. Chebyshev acceleration uses the Frobenius
 * step sizes too. */
typedef enum StepRule { STEP_CHEBYSHEV, STEP_FROBENIUS, STEP_BARZILAI_BORWEIN } StepRule;

typedef struct SolverOptions {
    Solver solver;
    int iterations;            /* the iteration limit */
    double tolerance;          /* m/s; 0 runs every iteration */
    double relative_tolerance; /* the fraction of the change of velocity that auto also allows */
    double softness;           /* COND's contact compliance, as speed per unit of impulse */
    double overrelaxation;     /* omega of PGS and PGJ, or 0 for their own steps */
    double
        kept_fraction; /* 1 - lambda of PGS and PGJ: how much of an old impulse an update keeps */
    int linear_iterations;   /* the limit of PCR, or 0 for DEFAULT_PCR_ITERATIONS */
    int extended_iterations; /* the limit of auto while small geoms would still overlap, or 0 */
    Relinearized relinearized;
    StepRule step_rule;
    bool midpoint;         /* whether the midpoint rule replaces backward Euler */
    bool convex;           /* whether the convex relaxation replaces Coulomb's law */
    bool adapts_penalty;   /* whether SubADMM adapts the scale of its penalties */
    bool uses_minimum_map; /* whether Newton uses the minimum map, not Fischer-Burmeister */
    bool post_stabilizes;  /* whether a position solve removes penetration, adding no velocity */
} SolverOptions;

/* Newton's method accepts an inexact step, so PCR seldom needs more iterations than this. */
enum { DEFAULT_PCR_ITERATIONS = 50 };

STX_HOST_DEVICE int pcr_iterations(const SolverOptions *options) {
    return options->linear_iterations ? options->linear_iterations : DEFAULT_PCR_ITERATIONS;
}

STX_HOST_DEVICE double step_factor(const SolverOptions *options) {
    return options->overrelaxation > 0 ? options->overrelaxation : 1;
}
