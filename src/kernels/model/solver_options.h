/* Which solver takes a contact problem, and how. */
#pragma once

#include <stdbool.h>

#define SOLVER_NAMES "auto", "subadmm", "canal", "newton", "pgs", "pgj", "apgd", "kkt", "cond"

/* In the order of their names. */
typedef enum Solver {
    SOLVER_AUTO,
    SOLVER_SUBADMM,
    SOLVER_CANAL,
    SOLVER_NEWTON,
    SOLVER_PGS,
    SOLVER_PGJ,
    SOLVER_APGD,
    SOLVER_KKT,
    SOLVER_COND
} Solver;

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
