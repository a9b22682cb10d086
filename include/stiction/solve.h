/* Contact problems by themselves: from another engine, from a file, or from a world of a batch.
 *
 * A problem asks for velocities v and impulses lambda such that
 *
 *     A v = b + J^T lambda,    u = J v + e + R lambda
 *
 * and each row's impulse and speed u obey its law. In the local form W stands for J A^-1 J^T, and
 * u = W lambda + e + R lambda. The rows come in three runs:
 *
 *   three for each contact   The normal, where u > 0 parts, and two tangents. Coulomb's law.
 *   three for each spin      Torsion about a contact's normal, and two rows of rolling. They resist
 *                            motion with up to their coefficient times its normal impulse.
 *   one for each bounded row u = 0 while the impulse is between its bounds, u >= 0 at the lower one
 *                            and u <= 0 at the upper: equalities, limits, motors and dry friction.
 *
 * All numbers are doubles in host memory, and indices start at 0. */
#ifndef STICTION_SOLVE_H
#define STICTION_SOLVE_H

#include <stiction/batch.h>

typedef enum stx_layout {
    STX_DENSE = 0,             /* row after row, with no indices */
    STX_TRIPLETS = 1,          /* a row and a column for each entry */
    STX_COMPRESSED_ROWS = 2,   /* `row_index` is where each row starts, and then `entries` */
    STX_COMPRESSED_COLUMNS = 3 /* `column_index` is the same for the columns */
} stx_layout;

/* Entries may be in any order, and those that repeat add up. A zeroed matrix is absent. */
typedef struct stx_matrix {
    int64_t layout; /* a stx_layout */
    int64_t rows, columns;
    int64_t entries; /* the length of `values` */
    const double *values;
    const int32_t *row_index, *column_index;
} stx_matrix;

static inline stx_matrix stx_dense_matrix(int64_t rows, int64_t columns, const double *values) {
    stx_matrix matrix = {STX_DENSE, rows, columns, rows * columns, values, NULL, NULL};
    return matrix;
}

/* With n dofs and m rows. It has A, b and J, or else W. */
typedef struct stx_problem {
    size_t size;
    stx_matrix A;    /* [n, n], symmetric and positive definite, with both triangles */
    const double *b; /* [n] */
    stx_matrix J;    /* [m, n] */
    stx_matrix W;    /* [m, m], taken as it is: it may be singular, and not quite symmetric */
    const double *e; /* [m]; NULL means zeros, as it does for the next two */
    const double *compliance; /* [m], the diagonal of R: for normals and bounded rows */
    const double *guess;      /* [m], the impulses to start from */
    int64_t contacts;
    const double *mu; /* [contacts] */
    int64_t spins;
    const int32_t *spin_contact; /* [spins] */
    const double *spin_mu;       /* [spins, 2]: of torsion and of rolling, in metres */
    int64_t bounded_rows;
    const double *bounds; /* [bounded_rows, 2]: lower and upper, which may be infinite */
} stx_problem;

static inline stx_problem stx_problem_defaults(void) {
    /* clang-format off */
    stx_matrix none = {STX_DENSE, 0, 0, 0, NULL, NULL, NULL};
    stx_problem problem = {sizeof(stx_problem), none, NULL, none, none, NULL, NULL, NULL,
                           0, NULL, 0, NULL, NULL, 0, NULL};
    /* clang-format on */
    return problem;
}

/* Checks a problem, and makes one that owns its arrays. Its matrices are in compressed rows, and
 * its e, compliance and guess are not NULL. */
STX_API stx_status stx_problem_copy(const stx_problem *problem, stx_problem **copy,
                                    stx_error *error);

/* The problem that a world's next step would solve, as such a copy, with its warm start for the
 * guess. v is the qvel after that step. It is built in double precision, and changes nothing. */
STX_API stx_status stx_batch_problem(stx_batch *batch, int64_t world, stx_problem **problem,
                                     stx_error *error);

/* For a problem that the library made. NULL is allowed. */
STX_API void stx_problem_free(stx_problem *problem);

/* A NULL name or a number of -1 leaves the choice to the library. */
typedef struct stx_solve_options {
    size_t size;
    const char *solver;  /* "auto", "subadmm", "canal", "newton", "pgs", "pgj", "apgd", "kkt" */
    const char *cone;    /* of friction: "exact", "convex" */
    const char *penalty; /* of subadmm: "adaptive", "fixed" */
    const char *complementarity; /* of newton: "fischer-burmeister", "minimum-map" */
    const char *measure; /* which of a solution's the tolerance is on: "residual", "error" */
    double tolerance;    /* 1e-8 by default; 0 runs every iteration */
    int64_t iterations;  /* the most; with a time limit, there is none by default */
    double time_limit;   /* in seconds of the wall clock */
} stx_solve_options;

static inline stx_solve_options stx_solve_defaults(void) {
    /* clang-format off */
    stx_solve_options options = {sizeof(stx_solve_options), NULL, NULL, NULL, NULL, NULL,
                                 -1, -1, -1};
    /* clang-format on */
    return options;
}

/* Only the library makes one, and later versions may add members at the end. */
typedef struct stx_solution {
    const char *solver, *cone; /* as chosen */
    int64_t rows, dofs;        /* the local form has no dofs */
    const double *impulses;    /* [rows] */
    const double *speeds;      /* [rows], u */
    const double *velocities;  /* [dofs], A^-1 (b + J^T lambda) */
    int64_t iterations;
    int64_t converged; /* not 0: it met the tolerance */
    double seconds;
    double residual; /* the worst violation of a row's law, as a speed */
    double error;    /* FCLIB's: the norm of the natural map, over that of u without impulses */
    /* From the guess to the last iterate. A long history skips iterations. */
    int64_t history_length;
    const int64_t *history_iteration;
    const double *history_seconds, *history_residual, *history_error;
} stx_solution;

/* To miss the tolerance is no failure: see `converged`. `options` may be NULL. Unless the time
 * limit ends it, the same arguments give the same bits. */
STX_API stx_status stx_solve(const stx_problem *problem, const stx_solve_options *options,
                             stx_solution **solution, stx_error *error);

/* NULL is allowed. */
STX_API void stx_solution_free(stx_solution *solution);

#endif
