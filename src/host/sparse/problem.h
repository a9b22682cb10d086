/* The contact problem, in sparse matrices:
 *
 *     A v = b + J^T lambda,    u = J v + e + R lambda,    lambda = T(lambda - u / g)
 *
 * A is positive definite and R diagonal. T projects each constraint's rows onto its set.
 *
 * The local form, u = W lambda + q, has J = I, b = 0, e = q and A^-1 = W. That may be singular, so
 * no solver multiplies by A: each carries the momentum A v along with v. */
#pragma once

#include "host/sparse/factor.h"

/* Whether an impulse is zero, at the edge of its set, or inside. */
typedef enum Grip { GRIP_IDLE, GRIP_YIELDING, GRIP_HOLDING, GRIPS } Grip;

/* The part of a constraint on one body or dof: J is the sum of coefficient times J_s. */
typedef struct ConstraintSide {
    int first_row; /* of J_s */
    double coefficient;
    double penalty;        /* of SubADMM's fixed recipe */
    double first_penalty;  /* of its adaptive one */
    double invweight;      /* which turns its mismatch into a speed */
    double revised[GRIPS]; /* of auto's revision, or zeros if that leaves it alone */
} ConstraintSide;

typedef enum ConstraintSet {
    SET_BOX,  /* each of up to three rows within the bounds */
    SET_CONE, /* a normal and two tangents, in Coulomb's cone */
    SET_SPIN  /* torsion and two rows of rolling, bounded by the load of an earlier constraint */
} ConstraintSet;

typedef struct Block3 {
    double at[3][3];
} Block3;

typedef struct Constraint {
    ConstraintSet set;
    int first_row, rows;
    double friction, rolling;
    bool is_contact;
    int load_row; /* of a spin */
    double low, high;
    int first_side, sides;
    Block3 G;           /* its block of J A^-1 J^T + R */
    double g;           /* the mean of that diagonal */
    double slack;       /* the error that it is allowed on top of the tolerance */
    double early_slack; /* the same before SubADMM's last iteration */
} Constraint;

typedef struct Problem Problem;

/* Evaluates rows again where the problem's present v leads, so that J v + e is their true value
 * and J its derivative. It writes e, and J through problem_set_row(). */
typedef void Relinearize(void *context, Problem *problem);

/* A zeroed one is empty. Matrices with a `t` are transposed, so that a row is a stored column. */
struct Problem {
    Arena arena; /* owns its arrays, and tells if anything ran out of memory */
    int dofs, rows, constraint_count, side_count;
    Constraint *constraints;
    Sparse *A, *Wt; /* one or the other */
    Sparse *Jt;
    double *b, *e, *R;        /* R is zero on all but the first row of a cone or a spin */
    double *v, *lambda;       /* the warm start, and then the answer */
    Relinearize *relinearize; /* may be NULL */
    void *context;
    struct SolveMonitor *monitor; /* may be NULL */

    /* SubADMM's split. Without one, each constraint becomes a single side. */
    ConstraintSide *sides;
    Sparse *side_Jt;
    double adaptation; /* the factor on their first penalties */
    double tree_mass;  /* the mean over trees, or 0 if there is none to go by */

    /* Derived. */
    Factor factor;                   /* of A */
    Sparse *push, *pull;             /* J A^-1 J^T = pull^T push */
    double *momentum;                /* A v */
    double *impulse, *rebuilt_v, *u; /* from lambda alone: b + J^T lambda, A^-1 of that, and u */
};

#define FOR_CONSTRAINTS(c, problem)                                                                \
    for (const Constraint *c = (problem)->constraints;                                             \
         c < (problem)->constraints + (problem)->constraint_count; c++)

/* Allocates the constraints and the vectors of an empty problem. False if memory runs out. */
bool problem_open(Problem *problem, int dofs, int most_constraints, int most_rows);

Constraint *problem_add(Problem *problem, ConstraintSet set, int rows);

/* Once it is filled in. False if A is not positive definite, or memory runs out. */
bool problem_prepare(Problem *problem);

void problem_free(Problem *problem);

/* Takes the entries that a row of J has room for from `dofs` numbers. */
void problem_set_row(Problem *problem, int row, const double *values);

/* v = A^-1 impulse */
void problem_respond(Problem *problem, const double *impulse, double *v);

/* Fills `impulse`, `rebuilt_v` and `u`. */
void problem_rebuild(Problem *problem, const double *lambda);

/* Makes v, and its momentum, those that lambda gives. */
void problem_follow_impulses(Problem *problem);

/* A matrix with a full block for each constraint, and the way to fill one. */
Sparse *block_diagonal(const Problem *problem, Arena *arena);
void set_block(Sparse *blocks, const Constraint *constraint, const Block3 *block, double scale);

/* A diagonal entry of G, which is kept clear of zero. */
double row_weight(const Constraint *constraint, int k);

/* The inverse of a step that suits all of a constraint's rows at once: g, unless the block is so
 * near to rank one that the iteration would cycle. */
double block_weight(const Constraint *constraint);
