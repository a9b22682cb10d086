/* Lists the working memory of the adjoint, which takes the place of the solvers' scratch. */
#pragma once

#include "kernels/data/pack.h"

/* The derivative of a step solves these linear systems. */
typedef enum SystemKind { CONTACT_SYSTEM, MIDPOINT_SYSTEM, SYSTEM_KINDS } SystemKind;

/* A ContactMotion says how a contact's point, normal and separation change relative to its second
 * link. They respond to the first link's shift along the two `tangents`, and to its tilt towards
 * each. */
typedef struct ContactMotion {
    vec3 tangents[2];
    vec3 point[4], normal[4];
    real separation[4];
} ContactMotion;

/* A CcdMotion is zero unless a contact was found further along its path; see adjoint/ccd.h. */
typedef struct CcdMotion {
    real fraction, by_gap;  /* f, and its derivative by d */
    vec3 travel, points[2]; /* T, and where it is measured on each side */
    vec6 leading;           /* the derivative of d by the relative motion at the contact's point */
} CcdMotion;

/* A LinearConstraint holds the three rows of a body constraint; see adjoint/active_set.h. */
typedef struct LinearConstraint {
    mat3 axes;
    vec3 gain[SYSTEM_KINDS]; /* each row's k */
    real proximal;           /* rho */
    vec3 saturation;         /* for the first two rows, 1 or -1 where friction is at its bound */
    vec3 carried;            /* the friction that a unit of normal impulse brings with it */
    real recovering;         /* R lambda of a rigid contact */
    real by_separation, by_speed, by_friction; /* further derivatives of a contact's u */
    vec6 velocity; /* the relative one at a contact's point, with that of a mocap body */
    vec3 twist_by_tilt, twist_by_link; /* how anisotropic friction turns about the normal */
    ContactMotion motion;
    CcdMotion ccd;
} LinearConstraint;

typedef struct LinearRow {
    real gain[SYSTEM_KINDS];
    real proximal, saturation;
} LinearRow;

/* An entry of a sparse matrix is stored with its mirror image; see adjoint/sparse_lu.h. */
typedef struct MatrixEntry {
    real lower, upper;
} MatrixEntry;

typedef struct MatrixRow {
    int parent, depth; /* in the elimination tree */
    int start;         /* its first entry */
} MatrixRow;

typedef struct SparsePattern {
    MatrixRow *rows;
    int *columns; /* each entry's dof */
    int dofs;
} SparsePattern;

/* A link has this velocity, acceleration at constant joint speeds, and change of velocity. */
typedef struct LinkKinematics {
    vec6 velocity, acceleration, change;
} LinkKinematics;

/* A Composite sums a link's subtree. */
typedef struct Composite {
    RigidInertia inertia;
    vec6 coriolis[3]; /* see adjoint/mass_matrix.h */
} Composite;

/* A LinkAdjoint has a link's motion under z, and the cotangents of all that describes the link. */
typedef struct LinkAdjoint {
    vec6 z;
    vec6 of_z, of_pose;
    LinkKinematics of;
    RigidInertia of_inertia;
} LinkAdjoint;

typedef struct IslandCotangents {
    real mass, applied; /* see constraints/recovery.h */
} IslandCotangents;

STX_HOST_DEVICE int state_entries(const Counts *n) {
    return 2 * n->dofs + n->acts;
}

/* A step reads the state, the controls, and the last impulses of the connects and welds. */
STX_HOST_DEVICE int input_entries(const Counts *n) {
    return state_entries(n) + n->controls + 3 * n->body_equalities;
}

STX_HOST_DEVICE int axis_cotangents(const Counts *n) {
    return n->moments || n->body_equalities ? n->dofs : 0;
}

STX_HOST_DEVICE size_t matrix_entries(const Counts *n) {
    return (size_t)n->dofs * (size_t)(n->dofs + 1) / 2;
}

/* The cotangents of a step share these arrays. An array of links has one more at the index NONE. */
/* clang-format off */
#define LINEARIZATION_ARRAYS(X) \
    X(LinearConstraint, constraints, job->capacity) \
    X(LinearRow, rows, n->rows) \
    X(real, rounds, SYSTEM_KINDS)                /* see adjoint/conditioning.h */ \
    X(LinkKinematics, start, n->links + 1)    /* under v, with the solver's dv */ \
    X(LinkKinematics, midpoint, n->links + 1) /* under v + dv' / 2, with the correction */ \
    X(real, midpoint_speeds, n->dofs) \
    X(Composite, composites, n->links) \
    X(vec6, dof_vectors, n->dofs)             /* a temporary */ \
    X(MatrixEntry, matrices, matrix_entries(n) * 2 * SYSTEM_KINDS) \
    X(MatrixRow, matrix_rows, n->dofs) \
    X(int, matrix_columns, matrix_entries(n))

/* Each cotangent has these of its own. */
#define COTANGENT_ARRAYS(X) \
    X(real, next, state_entries(n))           /* that of the state after the step */ \
    X(vec3, next_impulses, n->body_equalities) \
    X(real, qpos, input_entries(n))           /* those of the step's inputs */ \
    X(real, params, job->varied_words) \
    X(real, words, 3 * input_entries(n))      /* for rows on their way in or out */ \
    X(real, dv, n->dofs) \
    X(real, diagonal, n->dofs) \
    X(real, moment, n->moments) \
    X(vec6, axis, axis_cotangents(n)) \
    X(IslandCotangents, islands, n->trees) \
    X(real, z, n->dofs) \
    X(real, step, n->dofs) \
    X(real, residual, n->dofs) \
    X(vec3, multipliers, 2 * job->capacity)   /* m, and its value a round before */ \
    X(real, row_multipliers, 2 * n->rows) \
    X(LinkAdjoint, links, n->links + 1)
/* clang-format on */

#define ADJOINT_BYTES(type, length) round_up_to(sizeof(type) * (size_t)(length), sizeof(vec6))

STX_HOST_DEVICE size_t cotangent_bytes(const Job *job) {
    const Counts *n = &job->plan.count;
#define X(type, name, length) +ADJOINT_BYTES(type, length)
    return 0 COTANGENT_ARRAYS(X);
}

STX_HOST_DEVICE size_t adjoint_bytes(const Job *job) {
    const Counts *n = &job->plan.count;
    return (size_t)job->adjoint_threads * cotangent_bytes(job) LINEARIZATION_ARRAYS(X);
#undef X
}
