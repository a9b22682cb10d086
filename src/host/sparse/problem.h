/* Defines the contact problem in sparse matrices:
 *
 *     A v = b + J^T lambda,    u = J v + e + R lambda,    lambda = T(lambda - u / g)
 *
 * A is positive definite and R diagonal. T projects each constraint's rows onto its set.
 *
 * The local form, u = W lambda + q, has J = I, b = 0, e = q and A^-1 = W. W may be singular, so no
 * solver multiplies by A: each carries the momentum A v along with v. */
#pragma once

#include "host/sparse/factor.h"

/* A side is the part of a constraint that acts on one link, surface triangle or dof. J is the sum
 * of coefficient times J_s over the sides. */
typedef struct ConstraintSide {
    int first_row; /* first row of J_s in side_Jt */
    double coefficient;
    double penalty;         /* penalty of the fixed-penalty SubADMM */
    double initial_penalty; /* initial penalty of the adaptive SubADMM */
    double invweight;       /* inverse weight of its link or dof */
    double sharing;         /* number of constraints on its link, or 1 */
    double allowance;       /* m/s, the error that auto allows it on top of the tolerance */
} ConstraintSide;

typedef enum ConstraintSet {
    SET_BOX,  /* up to three rows, each within the bounds */
    SET_CONE, /* a normal and two tangents, in Coulomb's cone */
    SET_SPIN  /* torsion and two rows of rolling, bounded by an earlier normal impulse */
} ConstraintSet;

typedef struct Block3 {
    double at[3][3];
} Block3;

typedef struct Constraint {
    ConstraintSet set;
    int first_row, rows;
    double friction, rolling;
    bool is_contact, is_joint_row;
    int normal_row; /* row of the normal impulse that bounds a spin */
    double low, high;
    int first_side, sides;
    double max_in_series; /* bound on the number of constraints in series with it, or 0 */
    Block3 G;             /* the constraint's block of J A^-1 J^T + R */
    double g;             /* mean of that block's diagonal */

} Constraint;

typedef struct Problem Problem;

/* A Relinearize callback evaluates rows again at the positions that the problem's current v leads
 * to, so that J v + e is their true value and J is its derivative. It writes e directly, and J
 * through problem_set_row(). */
typedef void Relinearize(void *context, Problem *problem);

/* A batch tunes auto through two callbacks, which read the problem's current v and lambda. */
typedef struct AutoHooks {
    void (*update_penalties)(const void *world, Problem *problem);  /* sets each side's penalty */
    void (*update_allowances)(const void *world, Problem *problem); /* sets each side's allowance */
    const void *world;
} AutoHooks;

/* A zeroed Problem is empty. A matrix whose name ends in `t` is stored transposed, so that each row
 * is a stored column. */
struct Problem {
    Arena arena; /* owns the arrays, and records whether memory ran out */
    int dofs, rows, constraint_count, side_count;
    Constraint *constraints;
    Sparse *A, *Wt; /* A in the global form, or Wt in the local one */
    Sparse *Jt;
    double *b, *e, *R;        /* R is zero on the second and third rows of a cone or a spin */
    double *v, *lambda;       /* the warm start, and then the solution */
    Relinearize *relinearize; /* may be NULL */
    void *context;
    struct SolveMonitor *monitor; /* may be NULL */

    /* SubADMM splits constraints into sides. If none are given, each constraint becomes one
     * side. */
    ConstraintSide *sides;
    Sparse *side_Jt;
    AutoHooks hooks;
    double adaptation;    /* factor on the sides' initial penalties */
    double falling_speed; /* m/s, what standard gravity gives in one step of a batch */
    double *dof_weights;  /* factors that turn each dof's imbalance into a speed, or NULL */

    /* The remaining members are derived from those above. */
    Factor factor;                   /* factor of A */
    Sparse *G_right, *G_left;        /* J A^-1 J^T = G_left^T G_right */
    double *momentum;                /* A v */
    double *impulse, *rebuilt_v, *u; /* b + J^T lambda, A^-1 times that, and the u that follows */
};

#define FOR_CONSTRAINTS(c, problem)                                                                \
    for (const Constraint *c = (problem)->constraints;                                             \
         c < (problem)->constraints + (problem)->constraint_count; c++)

/* Allocates the constraints and the vectors of an empty problem. Returns false if memory runs
 * out. */
bool problem_init(Problem *problem, int dofs, int max_constraints, int max_rows);

Constraint *problem_add(Problem *problem, ConstraintSet set, int rows);

/* Derives the factor and the blocks of a problem that has been filled in. Returns false if A is not
 * positive definite, or if memory runs out. */
bool problem_prepare(Problem *problem);

void problem_free(Problem *problem);

/* Sets a row of J from a dense row of `dofs` values. The row keeps its sparsity pattern. */
void problem_set_row(Problem *problem, int row, const double *values);

/* Sets v = A^-1 impulse. */
void problem_apply_inverse(Problem *problem, const double *impulse, double *v);

/* Fills `impulse`, `rebuilt_v` and `u` from lambda alone. */
void problem_rebuild(Problem *problem, const double *lambda);

/* Sets v and its momentum to those that lambda gives. */
void problem_set_velocities(Problem *problem);

/* Returns a matrix with a full block for each constraint, which set_block() fills. */
Sparse *block_diagonal(const Problem *problem, Arena *arena);
void set_block(Sparse *blocks, const Constraint *constraint, const Block3 *block, double scale);

/* Returns a diagonal entry of G, bounded away from zero. */
double row_weight(const Constraint *constraint, int k);

/* Returns the inverse of a step size that suits all of a constraint's rows at once. That is g,
 * unless the block is so near to rank one that the iteration would cycle. */
double block_weight(const Constraint *constraint);
