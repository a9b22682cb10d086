/* The scratch is the working memory that only some solvers and queries need. On CUDA it is never in
 * shared memory. */
#pragma once

#include "kernels/data/adjoint_arrays.h"
#include "kernels/model/solver_constants.h"

/* A scalar block is one row between bounds, and an equality three without. A cone is a normal and
 * two tangents. A torsional block is bounded by the normal impulse of the block before it. */
/* clang-format off */
#define BLOCK_KINDS(X) \
/*    name             friction */ \
    X(BLOCK_SCALAR,    0) \
    X(BLOCK_EQUALITY,  0) \
    X(BLOCK_CONE,      1) \
    X(BLOCK_TORSIONAL, 1)
/* clang-format on */

typedef enum BlockKind { BLOCK_KINDS(ENUMERATOR) } BlockKind;

/* Returns whether friction bounds the second and third rows to a disc. */
STX_HOST_DEVICE bool has_friction_disc(BlockKind kind) {
    return HAS_TRAIT(BLOCK_KINDS, 1, kind);
}

/* These index the vectors that have a number for each row. Each solver names its own from
 * OWN_VECTORS on. */
enum { IMPULSE, VELOCITY, OWN_VECTORS };

/* A block has room for this many vectors, which is enough for any solver. */
enum { ROW_VECTORS = OWN_VECTORS + 7 };

/* A block is the rows of one constraint in a RowSystem. Lanes that lack it hold zeros. */
typedef struct RowBlock {
    mat3 axes; /* a column for each row: the direction of its force or torque */
    vec3 point[2];
    vec3 offset; /* e */
    vec3 vector[ROW_VECTORS];
    sym3 delassus;   /* its diagonal block of the Delassus matrix G */
    real g;          /* the mean diagonal entry of that block */
    real compliance; /* R of the first row, or of all rows of an equality */
    real low, high;  /* the first row's bounds, except in a torsional block */
    real friction, rolling;

    real term[2]; /* its terms of two sums over the blocks */
    BlockKind kind;
    int contact, row; /* its body constraint or joint row; one or both are NONE */
    int element;      /* 2 * tetrahedron, plus 1 for the shear rows; or NONE */
    int link[2];      /* the first is NONE for a row in joint space */
    int angular, relinearized;
    LaneSet lanes;
    int width;           /* the number of dofs in its rows */
    int first_of_colour; /* the first block of the colour that has this block's index */
    int next_of_colour;  /* the next block of this block's colour */
} RowBlock;

/* The scratch has room for this many vectors with a number for each dof. */
enum { DOF_VECTORS = 9 };

/* A TreeOrder is a tree's entry in the breadth-first search of linear/envelope.h. */
typedef struct TreeOrder {
    int before; /* the dofs that the search found before this tree, or NONE */
    int reach;  /* the dofs that it found up to the end of the tree's last neighbour */
    int dofs;   /* at a root, the dofs of its island */
    int room;   /* at a root, those and its constraints, or 0 if it is not factored */
} TreeOrder;

/* An EnvelopeRow is a row of a sparse triangle, which is stored from column `start` on. */
typedef struct EnvelopeRow {
    WIDE_ALIGNMENT int dof;
    int start;
    int origin; /* where the row's column 0 would be stored */
} EnvelopeRow;

/* A NearPair is an entry in the list of collision/near_pairs.h. */
typedef struct NearPair {
    alignas(8) int group;
    int pair;
} NearPair;

/* A SideImpulse is a side's term in the right-hand side of linear/aba.h. A GPU reads it as one
 * sector of memory, where the same numbers take four of the constraint's. */
typedef struct SideImpulse {
    WIDE_ALIGNMENT vec6 wrench;
    int next;    /* the next entry of its link's list */
    int padding; /* is written, since a GPU loads it too */
} SideImpulse;

/* A BodyMomentum is a body's terms in the sums of sensors/subtree.h. */
typedef struct BodyMomentum {
    WIDE_ALIGNMENT vec3 origin; /* of its tree */
    vec3 position;              /* of its centre of mass, from there */
    vec3 spin, linear;
    real mass;
} BodyMomentum;

/* An IndexedEntry is an entry of Y with its dof or its block, which a GPU reads in one load. */
typedef struct IndexedEntry {
    WIDE_ALIGNMENT vec3 value;
    int index;
} IndexedEntry;

/* Only a GPU's packs have the arrays whose lengths are multiplied by IS_BLOCK. */
enum { MAX_NEAR_PAIRS = 256, ROW_SYSTEM_BYTES = 1024 };

/* A set of blocks has a bit for each. */
enum { SET_BITS = 32 };

STX_HOST_DEVICE size_t set_words(size_t blocks) {
    return (blocks + SET_BITS - 1) / SET_BITS;
}

/* These sizes give the lengths of the arrays below, and are zero for what a job does not use. */
typedef struct ScratchSizes {
    size_t merged_slots, merged_links;
    size_t solution_words, trial_words;
    size_t ordered_trees, ordered_dofs, places, envelope;
    size_t blocks, width, dofs, order;
    size_t sides, bodies;
} ScratchSizes;

/* clang-format off */
#define SCRATCH_ARRAYS(X) \
    X(NearPair, near_pairs, IS_BLOCK * 2 * MAX_NEAR_PAIRS) \
    X(char, system, IS_BLOCK * ROW_SYSTEM_BYTES)       /* see system_in_memory() */ \
    X(SideImpulse, side_impulses, IS_GPU * n.sides) \
    X(BodyMomentum, body_momenta, IS_BLOCK * n.bodies) \
    X(BodyConstraint, merged_slots, n.merged_slots)    /* see solvers/admm/merged_slots.h */ \
    X(real, merged_places, n.merged_slots) \
    X(real, solution, n.solution_words)                /* a saved (dv, lambda) */ \
    X(real, trials, 2 * n.trial_words)                 /* Newton's trial states */ \
    X(RowBlock, blocks, n.blocks) \
    X(vec3, entries, n.blocks * n.width)               /* the blocks' Jacobians */ \
    X(real, dof_vectors, DOF_VECTORS * n.dofs) \
    X(real, matrix, n.order * (n.order + 1) / 2)       /* a dense lower triangle */ \
    X(real, pivots, n.order) \
    X(real, unknowns, n.order) \
    X(scalar, envelope, n.envelope)                    /* see linear/envelope.h */ \
    X(scalar, envelope_unknowns, n.places) \
    X(EnvelopeRow, envelope_rows, LANES * n.places) \
    X(TreeOrder, tree_order, LANES * n.ordered_trees) \
    X(int, first_place, LANES * n.ordered_trees) \
    X(int, place, LANES * n.ordered_dofs) \
    X(int, supports, n.blocks * n.width)               /* the dof of each entry */ \
    X(IndexedEntry, interleaved_entries, IS_BLOCK * n.blocks * n.width) /* see linear/transposed_rows.h */ \
    X(IndexedEntry, dof_entries, IS_BLOCK * n.blocks * n.width) \
    X(IndexedEntry, weighted_entries, IS_BLOCK * n.blocks * n.width) \
    X(unsigned, dof_blocks, IS_BLOCK * (n.dofs + 1) * set_words(n.blocks)) \
    X(int, first_dof_entry, IS_BLOCK * (n.dofs + 1)) \
    X(int, row_starts, n.dofs > n.order ? n.dofs : n.order) \
    X(int, merged_first_side, n.merged_links) \
    X(int, counter, 1)
/* clang-format on */

typedef struct Scratch {
#define X(type, name, length) type *name;
    SCRATCH_ARRAYS(X)
#undef X
} Scratch;

STX_HOST_DEVICE size_t larger_size(size_t a, size_t b) {
    return a > b ? a : b;
}

STX_HOST_DEVICE size_t smaller_size(size_t a, size_t b) {
    return a < b ? a : b;
}

STX_HOST_DEVICE bool has_second_pass(const SolverOptions *options) {
    return options->solver == SOLVER_AUTO && options->tolerance > 0;
}

STX_HOST_DEVICE ScratchSizes scratch_sizes(const Job *job) {
    const Counts *counts = &job->plan.count;
    Solver solver = job->options.solver;
    bool in_rows = !solves_in_form(solver, FORM_NODES) &&
                   (solves_in_form(solver, FORM_ROWS) || job->exact_residual);
    size_t loops = (size_t)counts->body_equalities + (size_t)counts->rows,
           frames = (size_t)job->max_frames;
    size_t dofs = (size_t)counts->dofs, constraints = (size_t)job->capacity + (size_t)counts->rows;
    ScratchSizes n = {0, 0, 0, 0, 0, 0, 0, 0, 0, (size_t)counts->max_row_width, 0, 0, 0, 0};
    n.sides = solves_in_form(solver, FORM_TREE) ? 2 * (size_t)job->capacity : 0;
    n.bodies = counts->sensors ? (size_t)counts->bodies : 0;
    if (MERGES_SLOTS && solves_in_form(solver, FORM_TREE)) {
        n.merged_slots = (size_t)job->capacity;
        n.merged_links = (size_t)counts->links;
    }
    if (job->options.post_stabilizes)
        n.solution_words = dofs + (size_t)counts->rows + 3 * (size_t)job->capacity;
    if (job->options.relinearized != RELINEARIZE_NONE)
        n.trial_words = pack_layout(counts, 1).contacts / sizeof(real);
    if (has_second_pass(&job->options) && !job->on_reference) {
        n.ordered_trees = (size_t)counts->trees;
        n.ordered_dofs = dofs;
        n.places = smaller_size(dofs + constraints, ENVELOPE_ROOM);
        n.envelope = n.places * smaller_size(dofs, ENVELOPE_WIDTH);
        n.blocks = larger_size(
            counts->is_large ? smaller_size(constraints, ENVELOPE_ROOM) : constraints, 1);
    }
    if (in_rows && !job->on_reference) {
        n.blocks =
            larger_size(constraints + 2 * ((size_t)counts->tets + (size_t)counts->shells), 1);
        n.order = solver == SOLVER_CANAL && !counts->is_large ? dofs
                  : solver == SOLVER_KKT                      ? 3 * loops
                                                              : 0;
    }
    if (job->max_frames >= 0) {
        n.blocks = larger_size(n.blocks, loops + 2 * frames + 1);
        n.order = larger_size(n.order, 3 * loops + 6 * frames);
    }
    n.dofs = n.blocks || in_rows ? dofs : 0;
    return n;
}

/* Each array starts where a constraint could, which suits any type. */
#define SCRATCH_BYTES(type, length)                                                                \
    round_up_to(sizeof(type) * (size_t)(length), alignof(BodyConstraint))

STX_HOST_DEVICE size_t scratch_bytes(const Job *job) {
    ScratchSizes n = scratch_sizes(job);
    size_t end = 0;
#define X(type, name, length) end += SCRATCH_BYTES(type, length);
    SCRATCH_ARRAYS(X)
#undef X
    return job->adjoint_threads ? larger_size(end, SCRATCH_BYTES(char, adjoint_bytes(job))) : end;
}

STX_INLINE Scratch make_scratch(const Pack *p) {
    ScratchSizes n = scratch_sizes(p->job);
    Scratch scratch;
    char *next = p->scratch;
#define X(type, name, length) scratch.name = (type *)next, next += SCRATCH_BYTES(type, length);
    SCRATCH_ARRAYS(X)
#undef X
    return scratch;
}
