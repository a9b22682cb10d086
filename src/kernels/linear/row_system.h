/* A RowSystem is a pack's problem in the row form, which every solver but SubADMM and COND uses.
 *
 * The articulated-body factors of aba.h amount to A = U D U^T, with U as sparse as the trees
 * (Carpentier, Budhiraja and Mansard, "Proximal and Sparse Resolution of Constrained Dynamic
 * Equations"). In the mass-scaled coordinates w = D^1/2 U^T dv the inertia is the identity:
 *
 *     w = free + Y lambda,    u = Y^T w + e + R lambda,    G = Y^T Y + R
 *
 * A column of Y = D^-1/2 U^-1 J^T is nonzero only on its support, the dofs between its constraint
 * and the roots. So Y serves as both J and A^-1 J^T, and G is never formed. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/data/scratch.h"
#include "kernels/data/solver_result.h"

/* These indices select the vectors that have a number for each dof. */
enum {
    ROOT_PIVOT,     /* D^-1/2 */
    SCALED_FREE_DV, /* free: the w without constraints */
    SCALED_DV,      /* w */
    DOF_IMPULSE,    /* a temporary, usually for a product Y x */
    OWN_DOF_VECTORS /* the first index that a solver may name for itself */
};

typedef struct RowSystem {
    SolverResult result;
    real latest_residual;
    mask live;    /* the lanes that are still being solved */
    int included; /* the TreeValue that marks the islands that it holds, or NONE for all */
    int dofs;
    int count; /* the number of blocks */
    Pack pack;
    Scratch scratch;
    SolverOptions options;
    const Pack *moved; /* the pack that holds the relinearized blocks' axes and coefficients */
} RowSystem;

/* Returns the address to give to functions that are not inlined, as in_memory() does for a pack.
 * The system must not change afterwards. */
STX_INLINE const RowSystem *system_in_memory(const RowSystem *s) {
#ifdef STX_PACK_IS_BLOCK
    static_assert(sizeof *s <= ROW_SYSTEM_BYTES, "the scratch has room for a system");
    auto *stored = reinterpret_cast<RowSystem *>(s->scratch.system);
    if (TEAM_LEADER)
        *stored = *s;
    team_sync();
    return stored;
#else
    return s;
#endif
}

#define TEAM_BLOCKS(b, s)                                                                          \
    TEAM_FOR(b##_index, (s)->count)                                                                \
        for (RowBlock *b = (s)->scratch.blocks + b##_index, *b##_end = b + 1; b < b##_end; b++)
#define FOR_BLOCKS(b, s)                                                                           \
    for (RowBlock *b = (s)->scratch.blocks, *b##_end = b + (s)->count; b < b##_end; b++)

/* Returns the lanes in which a TreeValue marks a link's island. NONE marks all. */
STX_INLINE mask marked_lanes(const Pack *p, int mark, int link) {
    return mark == NONE ? all_lanes() : less(ZERO, p->tree[tree_of(p, link)].value[mark]);
}

/* Returns the lanes in which a link's island belongs to the system. */
STX_INLINE mask included_lanes(const RowSystem *s, int link) {
    return marked_lanes(&s->pack, s->included, link);
}

/* Each tetrahedron has two blocks, and then each shell. */
STX_INLINE int count_element_blocks(const Plan *plan) {
    return IS_LARGE ? 2 * (plan->count.tets + plan->count.shells) : 0;
}

STX_INLINE real *dof_vector(const RowSystem *s, int which) {
    STX_ASSERT(which < DOF_VECTORS);
    return s->scratch.dof_vectors + (ptrdiff_t)which * s->dofs;
}

/* Returns the dofs of a block's support, in descending order. */
STX_INLINE int *support_of(const RowSystem *s, const RowBlock *b) {
    return s->scratch.supports + (b - s->scratch.blocks) * s->pack.plan->count.max_row_width;
}

/* Returns a block's entries of Y, one vector for each dof of its support. */
STX_INLINE vec3 *entries_of(const RowSystem *s, const RowBlock *b) {
    return s->scratch.entries + (b - s->scratch.blocks) * s->pack.plan->count.max_row_width;
}

STX_INLINE int rows_of(const RowBlock *b) {
    return b->kind == BLOCK_SCALAR ? 1 : 3;
}

/* Returns a block's k-th entry and its dof, after mass_scale(). */
STX_INLINE IndexedEntry indexed_entry(const RowSystem *s, const RowBlock *b, int k) {
    if (IS_BLOCK)
        return s->scratch.interleaved_entries[(ptrdiff_t)k * s->count + (b - s->scratch.blocks)];
    IndexedEntry entry = {entries_of(s, b)[k], support_of(s, b)[k]};
    return entry;
}

/* Returns one block's part of Y^T w. */
STX_INLINE vec3 block_velocity(const RowSystem *s, const RowBlock *b, const real *w) {
    vec3 sum = zero3();
    if (!IS_GPU && b->kind == BLOCK_SCALAR) {
        const int *dofs = support_of(s, b);
        const vec3 *entries = entries_of(s, b);
        ROLLED
        for (int k = 0; k < b->width; k++)
            sum.x = mad(entries[k].x, w[dofs[k]], sum.x);
        return sum;
    }
    ROLLED
    for (int first = 0, width = b->width; first < width; first += LOADS_IN_FLIGHT) {
        IndexedEntry entry[LOADS_IN_FLIGHT];
        real speed[LOADS_IN_FLIGHT];
        FOR_LOADS(k) {
            entry[k] = indexed_entry(s, b, first + k < width ? first + k : first);
        }
        FOR_LOADS(k) {
            speed[k] = w[entry[k].index];
        }
        FOR_LOADS(k) {
            sum = add_scaled(sum, entry[k].value, first + k < width ? speed[k] : ZERO);
        }
    }
    return sum;
}

STX_INLINE vec3 row_compliances(const RowBlock *b) {
    real others = b->kind == BLOCK_EQUALITY ? b->compliance : ZERO;
    return v3(b->compliance, others, others);
}

/* Returns one block's part of u. */
STX_INLINE vec3 biased_block_velocity(const RowSystem *s, const RowBlock *b, const real *w,
                                      vec3 impulse) {
    vec3 u = add(block_velocity(s, b, w), b->offset);
    if (b->kind == BLOCK_EQUALITY)
        return add_scaled(u, impulse, b->compliance);
    return v3(mad(b->compliance, impulse.x, u.x), u.y, u.z);
}

/* Sums holds the totals of the blocks' `term[0]` and `term[1]`. */
typedef struct Sums {
    real first, second;
} Sums;

STX_INLINE real system_max(const RowSystem *s, real value) {
    return team_max(s->pack.reduce_buffer, value);
}

/* Returns whether a condition holds in any world of the pack, and acts as a barrier. Loops whose
 * count differs from world to world need this to keep their barriers matched. */
STX_INLINE bool any_world(bool condition) {
    return pack_any(condition ? all_lanes() : no_lanes());
}
