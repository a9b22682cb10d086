/* The working memory of soft bodies and of COND. */
#pragma once

#include "kernels/math/vec.h"
#include "kernels/model/job.h"

/* See stiffness.h. */
typedef struct TetStiffness {
    vec3 turned[4], swelling[4], impulse[4];
    real bulk, along, across;
} TetStiffness;

/* See elements.h. */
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

/* An unknown of COND's iteration: a node of a soft body, or a virtual one. */
typedef struct CondNode {
    vec3 value, previous;
    vec3 gradient;
    real step;    /* W; zero where there is no such node */
    real weight;  /* turns an imbalance into a speed */
    real floor;   /* the share of its value that is lost in rounding, as an imbalance */
    real term[2]; /* its shares of two sums */
} CondNode;

typedef struct NodeLoad {
    vec3 impulse, mass; /* its b, and its A without S */
    real diagonal;      /* the mean of that of A, with its ties */
} NodeLoad;

/* What a side of a constraint acts on: nothing that moves, a soft node as its first constraint, a
 * soft node as a further one, a triangle of soft nodes, or a rigid link. */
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

typedef struct VirtualSpring {
    vec3 multiplier; /* the impulse that it carries without giving */
    real stiffness;  /* kappa */
    real softness;   /* where no virtual node supplies the one that was asked for */
    bool has_multiplier;
    uint8_t role[2];
    int next_on_triangle[4]; /* in the list of each of the triangle's nodes */
} VirtualSpring;

STX_HOST_DEVICE size_t count_cond_nodes(const Job *job, size_t contacts) {
    return (size_t)job->plan.count.soft_nodes + (size_t)job->plan.count.row_entries + 2 * contacts;
}

STX_HOST_DEVICE size_t count_if_cond(const Job *job, size_t count) {
    return job->options.solver == SOLVER_COND ? count : 0;
}
