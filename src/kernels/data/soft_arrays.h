/* Defines the working memory of soft bodies and of COND. */
#pragma once

#include "kernels/math/vec.h"
#include "kernels/model/job.h"

/* TetStiffness holds the factors of an element's stiffness; see soft/stiffness.h. */
typedef struct TetStiffness {
    vec3 rotated_gradient[4], volume_gradient[4], impulse[4];
    real bulk, along, across;
} TetStiffness;

/* ElementWork holds the modes of an element's compliant rows; see linear/elements.h. */
typedef struct ElementWork {
    mat3 u, v;
    mat3 stretches;
    vec3 shears;
    real twist;
} ElementWork;

typedef union TetWork {
    TetStiffness stiffness;
    ElementWork element;
} TetWork;

typedef enum ShellPart { STRETCHING, BENDING } ShellPart;

/* ShellRows holds the rows of soft/shell.h. Each matrix has a column for each row. */
typedef struct ShellRows {
    vec3 value[2];
    mat3 stretching[3], bending[SHELL_NODES];
    vec3 geometric[3]; /* g */
} ShellRows;

/* A CondNode is an unknown of COND's iteration: a node of a soft body, or a virtual node. */
typedef struct CondNode {
    vec3 value, previous;
    vec3 gradient;
    vec3 checkpoint; /* its value at the last test of the contraction */
    real step;       /* the step size W, or zero where there is no such node */
    real weight;     /* the factor that turns an imbalance into a speed */
    real floor;      /* the imbalance that rounding causes, per unit of `value` */
    real term[2];    /* its terms of two sums over the nodes */
} CondNode;

typedef struct NodeLoad {
    vec3 impulse, mass; /* the node's b, and its A without S */
    real diagonal;      /* the mean diagonal of its A, without its virtual springs */
    real inverse_root;  /* of that */
    real sharing;       /* the sum of the weights of the virtual springs on it, and at least 1 */
    int own_side;       /* the side of a constraint that it takes itself, or NONE */
    bool has_springs;
} NodeLoad;

/* A side of a constraint acts on one of these: nothing that moves, a soft node as its first
 * constraint, a soft node as a further one, a triangle of soft nodes, or a rigid link. */
/* clang-format off */
#define SIDE_ROLES(X) \
/*    name           virtual_node */ \
    X(SIDE_FIXED,    0) \
    X(SIDE_OWN,      0) \
    X(SIDE_SHARED,   1) \
    X(SIDE_TRIANGLE, 1) \
    X(SIDE_RIGID,    1)
/* clang-format on */

typedef enum SideRole { SIDE_ROLES(ENUMERATOR) } SideRole;

STX_HOST_DEVICE bool has_virtual_node(int role) {
    return HAS_TRAIT(SIDE_ROLES, 1, role);
}

/* A SurfacePoint is a point of a surface triangle, as weights on its nodes. */
typedef struct SurfacePoint {
    int node[3];
    vec3 weights;
} SurfacePoint;

/* A virtual spring joins a constraint's virtual node to the body that the constraint acts on. */
typedef struct VirtualSpring {
    vec3 multiplier; /* the impulse that the spring carries without stretching */
    real stiffness;  /* kappa in the equations of COND */
    real softness;   /* the requested softness, where no virtual node supplies it */
    bool has_multiplier;
    uint8_t role[2];         /* the SideRole of each side */
    int next_on_triangle[8]; /* the next entry in the list of each corner, at 4 side + corner */
    SurfacePoint point[2];   /* of each side that is on a triangle */
} VirtualSpring;

STX_HOST_DEVICE size_t count_cond_nodes(const Job *job, size_t contacts) {
    return (size_t)job->plan.count.soft_nodes + (size_t)job->plan.count.row_entries + 2 * contacts;
}

STX_HOST_DEVICE size_t count_if_cond(const Job *job, size_t count) {
    return job->options.solver == SOLVER_COND ? count : 0;
}
