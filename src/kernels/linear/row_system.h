/* A pack's problem as explicit rows, for every solver but SubADMM and COND.
 *
 * The articulated-body factors of tree.h amount to A = U D U^T, with U as sparse as the trees
 * (Carpentier, Budhiraja and Mansard, "Proximal and Sparse Resolution of Constrained Dynamic
 * Equations"). In the coordinates w = D^1/2 U^T dv the inertia is the identity:
 *
 *     w = free + Y lambda,    u = Y^T w + e + R lambda,    G = Y^T Y + R
 *
 * A column of Y = D^-1/2 U^-1 J^T reaches only the dofs between its constraint and the roots. So Y
 * serves as both J and A^-1 J^T, and G is never formed. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/data/scratch.h"
#include "kernels/data/solver_result.h"

/* Vectors with a number for each dof. Each solver names those from OWN_DOF_VECTORS on. */
enum { ROOT_PIVOT, FREE, SPEED, DOF_IMPULSE, OWN_DOF_VECTORS };

typedef struct RowSystem {
    SolverResult result;
    real latest, least; /* residuals */
    real stalled;       /* iterates since the least */
    mask live;          /* the lanes that are still being solved */
    int patience;       /* how many stalled iterates end the solve */
    int dofs, count;
    Pack pack;
    Scratch at;
    SolverOptions options;
    const Pack *moved; /* has the axes and coefficients of the blocks that are relinearized */
} RowSystem;

#define TEAM_BLOCKS(b, s)                                                                          \
    TEAM_FOR(b##_index, (s)->count)                                                                \
        for (RowBlock *b = (s)->at.blocks + b##_index, *b##_end = b + 1; b < b##_end; b++)
#define FOR_BLOCKS(b, s)                                                                           \
    for (RowBlock *b = (s)->at.blocks, *b##_end = b + (s)->count; b < b##_end; b++)

STX_INLINE real *dof_vector(const RowSystem *s, int which) {
    STX_ASSERT(which < DOF_VECTORS);
    return s->at.dof_vectors + (ptrdiff_t)which * s->dofs;
}

/* The dofs that a block reaches, from the highest down. */
STX_INLINE int *support_of(const RowSystem *s, const RowBlock *b) {
    return s->at.supports + (b - s->at.blocks) * s->pack.plan->count.widest_row;
}

/* Its entries of Y on each of them. */
STX_INLINE vec3 *entries_of(const RowSystem *s, const RowBlock *b) {
    return s->at.entries + (b - s->at.blocks) * s->pack.plan->count.widest_row;
}

STX_INLINE int rows_of(const RowBlock *b) {
    return b->kind == BLOCK_SCALAR ? 1 : 3;
}

/* Y^T w, of one block. */
STX_INLINE vec3 block_velocity(const RowSystem *s, const RowBlock *b, const real *w) {
    const int *dofs = support_of(s, b);
    const vec3 *entries = entries_of(s, b);
    vec3 sum = zero3();
    if (b->kind == BLOCK_SCALAR) {
        ROLLED
        for (int k = 0; k < b->width; k++)
            sum.x = mad(entries[k].x, w[dofs[k]], sum.x);
        return sum;
    }
    ROLLED
    for (int k = 0; k < b->width; k++)
        sum = add_scaled(sum, entries[k], w[dofs[k]]);
    return sum;
}

STX_INLINE vec3 row_compliances(const RowBlock *b) {
    real others = IS_LARGE && b->element != NONE ? b->compliance : ZERO;
    return v3(b->compliance, others, others);
}

STX_INLINE vec3 row_speeds(const RowSystem *s, const RowBlock *b, const real *w, vec3 impulse) {
    vec3 u = add(block_velocity(s, b, w), b->offset);
    if (IS_LARGE && b->element != NONE)
        return add_scaled(u, impulse, b->compliance);
    return v3(mad(b->compliance, impulse.x, u.x), u.y, u.z);
}

/* Of the blocks' two terms. */
typedef struct Sums {
    real first, second;
} Sums;

STX_INLINE real system_max(const RowSystem *s, real value) {
    return team_max(s->pack.reduce_buffer, value);
}

/* Whether a loop that each world runs a different number of times is to go on. It is a barrier. */
STX_INLINE bool some_world(bool continues) {
    return pack_any(continues ? all_lanes() : no_lanes());
}
