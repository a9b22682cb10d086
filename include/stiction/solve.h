/* This header solves a single contact problem, which may come from another engine, from a file,
 * or from a world of a batch. A problem asks for velocities v and impulses lambda such that
 *
 *     A v = b + J^T lambda,    u = J v + e + R lambda
 *
 * and each row's impulse and velocity u obey that row's law. The local form gives W = J A^-1 J^T
 * instead, so that u = W lambda + e + R lambda. The rows come in this order:
 *
 * 1. Each contact has three rows: the normal, along which u > 0 separates, and two tangents.
 * They obey Coulomb's law.
 * 2. Each spin has three rows: torsional friction about a contact's normal, and two of rolling
 * friction. They resist with up to their coefficient times that contact's normal impulse.
 * 3. Each bounded row has u = 0 while its impulse is between its bounds, u >= 0 at the lower
 * bound and u <= 0 at the upper. These rows model equalities, limits, motors and dry friction.
 *
 * All numbers are doubles in host memory, and indices start at 0. */
#ifndef STICTION_SOLVE_H
#define STICTION_SOLVE_H

#include <stiction/batch.h>

/* A matrix is stored in one of these layouts. */
typedef enum stx_layout {
    /* The values are in row-major order, and there are no indices. */
    STX_DENSE = 0,
    /* Each value has a row index and a column index. */
    STX_TRIPLETS = 1,
    /* `row_index` holds the start of each row, followed by `entries`. */
    STX_COMPRESSED_ROWS = 2,
    /* `column_index` holds the start of each column, followed by `entries`. */
    STX_COMPRESSED_COLUMNS = 3
} stx_layout;

/* The entries of a matrix may be in any order, and repeated entries are summed. A struct that is
 * all zeros stands for an absent matrix. */
typedef struct stx_matrix {
    /* The stx_layout of the matrix. */
    int64_t layout;
    /* The shape of the matrix. */
    int64_t rows, columns;
    /* The length of `values`. */
    int64_t entries;
    /* The values of the entries. */
    const double *values;
    /* The indices, as the layout defines them. */
    const int32_t *row_index, *column_index;
} stx_matrix;

/* Returns a dense matrix that refers to the row-major `values`. */
static inline stx_matrix stx_dense_matrix(int64_t rows, int64_t columns, const double *values) {
    stx_matrix matrix = {STX_DENSE, rows, columns, rows * columns, values, NULL, NULL};
    return matrix;
}

/* A problem has n dofs and m rows. It gives either A, b and J, or W. */
typedef struct stx_problem {
    size_t size;
    /* The symmetric, positive definite inertia [n, n], with both triangles. */
    stx_matrix A;
    /* The right-hand side [n]. */
    const double *b;
    /* The constraint Jacobian [m, n]. */
    stx_matrix J;
    /* The Delassus matrix [m, m]. It is used as given, even if singular or not quite symmetric. */
    stx_matrix W;
    /* The bias velocity [m]. NULL means zeros. */
    const double *e;
    /* The diagonal of R [m], for normals and bounded rows. NULL means zeros. */
    const double *compliance;
    /* The impulses to start from [m]. NULL means zeros. */
    const double *guess;
    /* The number of contacts. */
    int64_t contacts;
    /* The coefficients of friction [contacts]. */
    const double *mu;
    /* The number of spins. */
    int64_t spins;
    /* The contact whose normal impulse bounds each spin [spins]. */
    const int32_t *spin_contact;
    /* The coefficients of torsional and of rolling friction [spins, 2], in metres. */
    const double *spin_mu;
    /* The number of bounded rows. */
    int64_t bounded_rows;
    /* The lower and the upper bound of each impulse [bounded_rows, 2]. Either may be infinite. */
    const double *bounds;
} stx_problem;

/* Returns an empty problem. */
static inline stx_problem stx_problem_defaults(void) {
    /* clang-format off */
    stx_matrix none = {STX_DENSE, 0, 0, 0, NULL, NULL, NULL};
    stx_problem problem = {sizeof(stx_problem), none, NULL, none, none, NULL, NULL, NULL,
                           0, NULL, 0, NULL, NULL, 0, NULL};
    /* clang-format on */
    return problem;
}

/* Validates a problem, and makes a copy that owns its arrays. The copy's matrices are in
 * compressed rows, and its `e`, `compliance` and `guess` are never NULL. */
STX_API stx_status stx_problem_copy(const stx_problem *problem, stx_problem **copy,
                                    stx_error *error);

/* Builds the problem that a world's next step would solve, in double precision and in the form
 * that stx_problem_copy() gives. The guess is the world's warm start, and v is its `qvel` after
 * the step, but for the correction of a tree that turns fast. The batch does not change. */
STX_API stx_status stx_batch_problem(stx_batch *batch, int64_t world, stx_problem **problem,
                                     stx_error *error);

/* Frees a problem that the library made. `problem` may be NULL. */
STX_API void stx_problem_free(stx_problem *problem);

/* These options control a solve. A name that is NULL or a number that is -1 leaves the choice to
 * the library. */
typedef struct stx_solve_options {
    size_t size;
    /* The solver: "subadmm", "canal", "newton", "pgs", "pgj", "apgd" or "kkt". Here "auto" is a
     * portfolio of methods that take turns, which differs from a batch's "auto". */
    const char *solver;
    /* The friction model: "exact" or "convex". */
    const char *cone;
    /* The penalty of "subadmm": "adaptive" or "fixed". */
    const char *penalty;
    /* The complementarity function of "newton": "fischer-burmeister" or "minimum-map". */
    const char *complementarity;
    /* The member of the solution to which the tolerance applies: "residual" or "error". */
    const char *measure;
    /* The tolerance, which is 1e-8 by default. With 0, every iteration runs. */
    double tolerance;
    /* The largest number of iterations. With a time limit, there is no cap by default. */
    int64_t iterations;
    /* The time limit, in seconds of wall-clock time. */
    double time_limit;
} stx_solve_options;

/* Returns options that leave every choice to the library. */
static inline stx_solve_options stx_solve_defaults(void) {
    /* clang-format off */
    stx_solve_options options = {sizeof(stx_solve_options), NULL, NULL, NULL, NULL, NULL,
                                 -1, -1, -1};
    /* clang-format on */
    return options;
}

/* Only the library creates a solution. Later releases may add members at its end. */
typedef struct stx_solution {
    /* The solver and the friction model that were used. */
    const char *solver, *cone;
    /* The size of the problem. The local form has no dofs. */
    int64_t rows, dofs;
    /* The impulses lambda [rows]. */
    const double *impulses;
    /* The constraint velocities u [rows]. */
    const double *speeds;
    /* The velocities A^-1 (b + J^T lambda) [dofs]. */
    const double *velocities;
    /* The number of iterations that were taken. */
    int64_t iterations;
    /* Nonzero if the solve met the tolerance. */
    int64_t converged;
    /* The duration of the solve. */
    double seconds;
    /* The largest violation of any row's law, in m/s. */
    double residual;
    /* FCLIB's relative error: the norm of the natural map, over the norm of u without impulses. */
    double error;
    /* The number of samples from the guess to the last iterate. A long history skips iterations. */
    int64_t history_length;
    /* The iteration of each sample. */
    const int64_t *history_iteration;
    /* The time, the residual and the error at each sample. */
    const double *history_seconds, *history_residual, *history_error;
} stx_solution;

/* Solves a problem. `options` may be NULL. The call succeeds even if it misses the tolerance, so
 * check `converged`. The same arguments give the same bits, unless the time limit ends the
 * solve. */
STX_API stx_status stx_solve(const stx_problem *problem, const stx_solve_options *options,
                             stx_solution **solution, stx_error *error);

/* Frees a solution, which may be NULL. */
STX_API void stx_solution_free(stx_solution *solution);

#endif
