/* Which solver takes a contact problem, and how. */
#pragma once

#include "kernels/base/compiler.h"

#include <stdbool.h>

/* The form of the problem that a solver works on. docs/design.md describes each. */
typedef enum SolverForm { FORM_TREE, FORM_ROWS, FORM_NODES } SolverForm;

/* Every solver, with these columns:
 *
 *   name, enumerator   The name is the one that users give.
 *   form               A solver of ROWS is solve_<name>() in a C file of solvers/rows.
 *   exact, convex      Whether it solves Coulomb's law, and the convex relaxation.
 *   iterations         Its default limit in a batch.
 *   single, double     Its default tolerance in a batch of each precision, in m/s.
 *   problem            Its default limit of iterations in stx_solve().
 *   reference          Its plain implementation on the host, or NULL if it has none. */
/* clang-format off */
#define SOLVERS(X) \
/*    name     enumerator      form   exact  convex  iterations  single  double  problem  reference */ \
    X(auto,    SOLVER_AUTO,    TREE,  1,     0,      25,         1e-6,   1e-6,   200000,  auto_solve) \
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

/* The names in order, each followed by a comma. */
#define SOLVER_NAME(name, ...) #name,
#define SOLVER_NAMES SOLVERS(SOLVER_NAME)

STX_HOST_DEVICE bool solves_in_form(Solver solver, SolverForm wanted) {
#define X(name, enumerator, form, ...) | (unsigned)(FORM_##form == wanted) << (enumerator)
    return (0U SOLVERS(X)) >> solver & 1U;
#undef X
}

/* The rows that Newton's method evaluates again at each iterate's positions. */
typedef enum Relinearized {
    RELINEARIZE_EQUALITIES,
    RELINEARIZE_CONTACTS, /* as well */
    RELINEARIZE_NONE
} Relinearized;

/* How COND chooses W. The first has Frobenius's steps too. */
typedef enum StepRule { STEP_CHEBYSHEV, STEP_FROBENIUS, STEP_BARZILAI_BORWEIN } StepRule;

typedef struct SolverOptions {
    Solver solver;
    int iterations;
    double tolerance;          /* in m/s; 0 runs every iteration */
    double relative_tolerance; /* of auto: a share of the speeds near a constraint, on top */
    double softness;           /* of contacts under COND: their speed for each unit of impulse */
    Relinearized relinearized;
    StepRule step_rule;
    bool midpoint;         /* and not the backward Euler rule */
    bool convex;           /* the relaxation, and not Coulomb's law */
    bool adapts_penalty;   /* of SubADMM */
    bool updates_penalty;  /* auto does, in a small world */
    bool uses_minimum_map; /* in Newton's method, and not Fischer and Burmeister's function */
    bool post_stabilizes;  /* overlap is taken from positions, and leaves no velocity */
} SolverOptions;
