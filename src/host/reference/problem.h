/* The contact problem, in dense matrices:
 *
 *     A v = b + J^T lambda,    u = J v + e + R lambda,    lambda = T(lambda - u / g)
 *
 * A is positive definite and R diagonal. T projects each constraint's rows onto its set. */
#pragma once

#include "host/support/dense.h"

/* Hands out a block of memory piece by piece. With a NULL block it only measures. */
typedef struct Carver {
    char *block;
    size_t used;
} Carver;

void *carve(Carver *carver, size_t count, size_t size);
double *carve_numbers(Carver *carver, int rows, int columns);

typedef struct ProblemSize {
    int dofs, constraints, rows;
    int sides, side_rows;
} ProblemSize;

/* The part of a constraint on one body or dof: J is the sum of coefficient times J_s. */
typedef struct ConstraintSide {
    int first_row; /* in Problem.side_J */
    double coefficient;
    double penalty;   /* of SubADMM's fixed recipe */
    double invweight; /* which turns its mismatch into a speed */
} ConstraintSide;

typedef enum ConstraintSet {
    SET_BOX,  /* each row within the bounds */
    SET_CONE, /* a normal and two tangents, in Coulomb's cone */
    SET_SPIN  /* torsion and two rows of rolling, bounded by the load of the constraint before */
} ConstraintSet;

typedef struct Constraint {
    ConstraintSet set;
    int first_row, rows;
    double friction, rolling;
    double low, high;
    int first_side, sides;
    double g; /* the mean diagonal of its block of J A^-1 J^T + R */
} Constraint;

typedef struct Problem {
    ProblemSize size;
    Constraint *constraints;
    ConstraintSide *sides;
    double *A, *b, *J, *e, *R, *side_J;
    double *v, *lambda; /* the warm start, and then the answer */
    double tree_mass;   /* the mean over trees */
    double side_mass;   /* the geometric mean over touched bodies of mass per contact */
    double *factor, *scratch;
} Problem;

typedef struct SolverLimits {
    int iterations;
    double tolerance;
} SolverLimits;

typedef struct SolverResult {
    int iterations;
    bool converged;
} SolverResult;

/* Empty, with room for `most`. */
Problem problem_open(Carver *carver, ProblemSize most);

/* Once A and the sides are filled in: forms J and g, and factors A. False if that fails. */
bool problem_prepare(Problem *problem);

/* The normal impulse that bounds a spin, or zero. */
double spin_load(const Problem *problem, const Constraint *constraint);

/* x = T(x). On the cone this is the strict projection: first the normal, then the tangents within
 * what it allows. */
void project_strict(const Constraint *constraint, double load, double *x);

/* max |g (lambda - T(lambda - u / g))|, with v and u rebuilt from lambda alone. In m/s. */
double problem_residual(const Problem *problem);
