/* A pack is the worlds that step together, one to a lane, and their working memory.
 *
 * The problem of a step, in the change of velocity dv and the impulses lambda, is
 *
 *     A dv = b + J^T lambda,    u = J dv + e + R lambda,    lambda = T(lambda - u / g)
 *
 * A is the links' `inertia` through the dofs' `axis`, plus `diagonal`; b is `bias` on links and
 * `impulse` on dofs. Each body constraint and joint row has its own J, e, R and projection T. */
#pragma once

#include <stdalign.h>

#include "kernels/data/large_arrays.h"
#include "kernels/math/spatial.h"
#include "kernels/model/job.h"
#include "kernels/model/params.h"
#include "kernels/parallel/team.h"

/* A block has many more threads than a world has chains, and most would idle during a pass along
 * them. It therefore evaluates each link's and dof's terms beforehand, all at once. */
enum { PRECOMPUTES_TERMS = IS_BLOCK };

/* One thread combines such terms in order. The loop is so short that its loads should overlap. */
#ifdef STX_PACK_IS_BLOCK
#define FOR_TERMS(i, range)                                                                        \
    _Pragma("unroll 4") for (int i = (range).first, i##_end = (range).end; i < i##_end; i++)
#else
#define FOR_TERMS FOR_RANGE
#endif

/* Narrower vectors have too few idle lanes to repay solvers/admm/merged_slots.h. */
#define MERGES_SLOTS (LANES >= 8)

/* A body constraint is a contact, a torsional constraint or an equality between two links, which
 * are its sides. The normal pushes side 0 away from side 1. A frictionless contact has one row,
 * along the normal, and uses only the x of `offset`, `impulse` and `rhs_impulse`. Every other kind
 * has three rows, along or about the world's axes. Lanes that lack the constraint hold zeros, which
 * change no sum. */
typedef struct BodyConstraintData {
    vec3 point[2]; /* relative to the origin of each side's tree */
    vec3 normal;
    vec3 offset;   /* e; it lacks position_bias until the warm start is loaded */
    real friction; /* the sliding or the torsional coefficient, by kind */
    union {
        real rolling; /* the rolling coefficient of a torsional constraint */
        real across;  /* the sliding coefficient along the second tangent, if anisotropic */
    };
    real heading; /* the first tangent; see constraints/anisotropy.h */
    real compliance;
    real separation;    /* An iteration reads nothing from here on. */
    real position_bias; /* the approach speed that it allows, or minus the speed of its recovery */
    union {
        real restitution;  /* the coefficient, until the warm start is loaded */
        real impact_speed; /* then V of constraints/restitution.h, or 0 outside an impact */
    };
    union {
        real ccd_fraction;   /* where along its path geometry/ccd.h found it, for the adjoint */
        real impact_impulse; /* or with restitution, its L once the warm start is loaded */
    };
} BodyConstraintData;

typedef struct BodyConstraint {
    WIDE_ALIGNMENT vec3 impulse;
    vec3 rhs_impulse[2]; /* the impulse that the next tree solve applies to each side */
    real penalty;        /* its entry of B, in A + J^T B J */
    union {
        real normal_scale; /* the solver's scale on the normal impulse in the projection */
        real adhesion;     /* outside a solve, the force of constraints/adhesion.h */
    };
    /* Collision detection fills the members from here to `link`. */
    BodyConstraintData data;
    int32_t pair[LANES]; /* negative for an equality; in a large world, the first geom */
    int32_t other[LANES], feature[LANES]; /* the rest of the contact cache's key */
#if MERGES_SLOTS                          /* These are described in constraints/slot_lanes.h. */
    LaneOrder worlds;
    const LaneOrder *places;
    int parts;
#endif
    LaneSet lanes; /* the lanes that have this constraint */
    BodyConstraintKind kind;
    int group;   /* the key of the order; in a merged slot, the index of its first part */
    int link[2]; /* the second is NONE if it cannot move */
    int next[2]; /* the next side in each link's list, as 2 * constraint + side */
    int sorted;  /* the constraint that has this index in the sorted order */
} BodyConstraint;

/* A joint row's impulse stays in [low, high]. Both bounds are zero where the row is inactive. */
typedef struct RowData {
    real offset, compliance, low, high;
    real position_bias; /* minus the speed of its recovery, which a limit's offset lacks at first */
} RowData;

typedef struct RowEntryWork {
    real penalty;     /* its entry of B */
    real rhs_impulse; /* the impulse that the next tree solve applies to its dof */
    real lever;       /* SubADMM's weight of this entry in the row's update */
} RowEntryWork;

typedef struct LinkFrame {
    Pose pose;
    vec6 acceleration; /* with no joint acceleration, and the world accelerating at -gravity */
} LinkFrame;

/* Once collision detection is over, sensors/subtree_centers.h keeps a link's subtree here. */
typedef struct LinkBound {
    vec3 center;
    union {
        real motion_bound; /* the farthest that any point of the link can move in this step */
        real mass;         /* later, of the subtree */
    };
    real radius; /* the bounding radius, including motion_bound */
} LinkBound;

typedef struct ChainWork {
    WIDE_ALIGNMENT sym6 inertia; /* the articulated inertia, or its inverse for a floating chain */
    vec6 force;
} ChainWork;

/* A Strike estimates how far impacts can move a tree within the step. See collision/strikes.h. */
typedef struct Strike {
    real travel;
    real overtaken; /* the travel from a row of ever faster bodies behind it */

    real mass; /* the mass of the body that drives that motion */
} Strike;

typedef struct TreeStrike {
    Strike known, found; /* before and after a sweep over the contacts */
    real reach;          /* the travel of its farthest point */
    real margin;         /* the reach that the latest pass of collision detection allowed for */
} TreeStrike;

/* These index the numbers that a solve keeps for each tree. Stages that follow one another reuse
 * the same ones. */
typedef enum TreeValue {
    TREE_FREE_TREES,        /* the number of trees with a free joint in its island, or 1 */
    TREE_ALLOWANCE,         /* the error that auto allows it on top of the tolerance */
    TREE_ERROR,             /* its largest error */
    TREE_SCALED_ERROR,      /* its largest error, as a multiple of what is allowed */
    TREE_BEST_ERROR,        /* the error of its island's best solution in the second pass */
    TREE_BEST_SCALED_ERROR, /* the same, as a multiple of what is allowed */
    TREE_CHOSEN,            /* 1 if the second pass works on its island, and otherwise 0 */
    TREE_IMPROVED,          /* 1 if the latest iterate is its island's best, and otherwise 0 */
    TREE_VALUES
} TreeValue;

#define TREE_MASS TREE_BEST_ERROR           /* for recovery, a bound on its island's mass */
#define TREE_APPLIED TREE_BEST_SCALED_ERROR /* for recovery, the largest impulse on its island */
#define TREE_HELD TREE_CHOSEN               /* 1 unless its island's momentum is corrected */

/* Each lane has its own islands. An island's id is the index of its first tree, which is its
 * root. */
typedef struct TreeWork {
    real value[TREE_VALUES];
    int island[LANES];
    int island_size[LANES]; /* at a root, the number of trees in its island */
    int free_trees[LANES];  /* at a root, the number of those that have a free joint */
    int next[LANES];        /* the next tree in a list of the island's trees */
} TreeWork;

/* SideCounts holds the number of constraints on a link, not counting the angular ones. */
typedef struct SideCounts {
    real all;
    union {
        real overlapping; /* the contacts that share the force of recovery */
        real inactive;    /* later, the contacts that share one penalty */
    };
    union {
        real load;   /* the largest warm start of its contacts */
        real change; /* later, a precomputed term of SubADMM's test */
    };
} SideCounts;

/* A DofTurning is a dof's terms in dynamics/turning.h. */
typedef struct DofTurning {
    real speed, energy, nutation; /* zero if it slides */
    real power;                   /* of its damper and its dry friction */
} DofTurning;

/* A MidpointWork is a dof's part of the iteration of pipeline/velocity_products.h. */
typedef union MidpointWork {
    struct {
        real solved, change; /* the solver's dv, and the iterate */
        real explicit_part;  /* the part of the solver's dv that the velocity products caused */
        real residual;       /* that of the last iteration */
    };
    DofTurning turning; /* before the iteration, if it is precomputed */
} MidpointWork;

/* An EqualityWork is an equality's part of that iteration, and of linear/equality_impulses.h. */
typedef struct EqualityWork {
    vec3 impulse, residual, direction;
    vec3 first_residual; /* what the response at the start of the step left, and all others leave */
} EqualityWork;

/* Each row of the tables below gives the type, name and length of an array, in terms of the plan's
 * counts `n` and lay_out()'s `reducers` and `pivot_dofs`. */
#define STATE_ARRAYS(X)                                                                            \
    X(real, qpos, n->qpos)                                                                         \
    X(real, qvel, n->dofs)                                                                         \
    X(real, ctrl, n->controls)                                                                     \
    X(real, qpos_compensation, n->qpos)                                                            \
    X(real, dv, n->dofs)                                                                           \
    X(real, row_impulse, n->rows)                                                                  \
    X(real, reduce_buffer, reducers)

/* Assembly leaves these arrays for the solver, besides the body constraints. They hold only reals,
 * since the handoff copies them as one run of words. */
/* clang-format off */
#define PROBLEM_ARRAYS(X) \
    X(vec6, axis, n->dofs)               /* each dof's motion subspace */ \
    X(RigidInertia, inertia, n->links) \
    X(vec6, bias, n->links)              /* the links' part of b */ \
    X(real, impulse, n->dofs)            /* the dofs' part of b */ \
    X(real, diagonal, n->dofs)           /* the dofs' addition to the diagonal of A */ \
    X(RowData, row, n->rows) \
    X(real, coefficient, n->row_entries) /* the nonzeros of the joint rows' J */
/* clang-format on */

/* The assembly arrays and the solver arrays overlap in memory. */
#define ASSEMBLY_ARRAYS(X)                                                                         \
    X(vec3, origin, n->trees)                                                                      \
    X(LinkFrame, frame, n->links)                                                                  \
    X(LinkBound, bound, n->links)                                                                  \
    X(TreeStrike, strikes, n->trees)                                                               \
    X(vec3, geom_pose, n->geom_pose)                                                               \
    X(real, moment, n->moments)

#define SOLVER_ARRAYS(X)                                                                           \
    X(vec6, aba_gain, pivot_dofs)                                                                  \
    X(real, pivot, pivot_dofs)                                                                     \
    X(ChainWork, chain, n->chains)                                                                 \
    X(real, row_work, n->rows)                                                                     \
    X(RowEntryWork, entry_work, n->row_entries)                                                    \
    X(real, probe, pivot_dofs)                                                                     \
    X(MidpointWork, midpoint, n->jointed_dofs || n->equalities ? n->dofs : 0)                      \
    X(EqualityWork, equality_work, n->equalities)                                                  \
    X(SideCounts, side_counts, n->links)                                                           \
    X(TreeWork, tree, n->trees)

/* A build with assertions records which of those two sets the memory holds. */
#ifdef STX_CHECKS_ASSERTIONS
#define DEBUG_ARRAYS(X) X(int, holds_frames, 1)
#define SET_HOLDS_FRAMES(p, value) ((void)(TEAM_LEADER && (*(p)->holds_frames = (value))))
#else
#define DEBUG_ARRAYS(X)
#define SET_HOLDS_FRAMES(p, value) ((void)0)
#endif
#define ASSERT_HOLDS_FRAMES(p, value) STX_ASSERT(!TEAM_LEADER || *(p)->holds_frames == (value))

#define LIST_ARRAYS(X)                                                                             \
    DEBUG_ARRAYS(X)                                                                                \
    X(int, first_side, n->links)                                                                   \
    X(int, near_pair_counts, 2)                                                                    \
    X(int, constraint_count, 1)

#define PACK_ARRAYS(X)                                                                             \
    STATE_ARRAYS(X) PROBLEM_ARRAYS(X) ASSEMBLY_ARRAYS(X) SOLVER_ARRAYS(X) LIST_ARRAYS(X)

/* A layout holds each array's offset in bytes. The body constraints come last. */
typedef struct Layout {
#define X(type, name, length) uint32_t name;
    PACK_ARRAYS(X)
#undef X
    uint32_t link_velocity, problem, problem_words;
    size_t contacts;
} Layout;

typedef struct Pack {
    const Job *job;
    const Plan *plan;
    int first_world;
    LaneSet present; /* the lanes that hold a world */
    scalar timestep;
    scalar *per_world;     /* the first word of the pack's per-world tables */
    bool at_qpos0;         /* whether to ignore the batch's activations and mocap poses */
    bool by_dof;           /* whether trees are factored dof by dof, without constraints */
    bool solves_positions; /* whether the problem is that of pipeline/depenetration.h */
#define X(type, name, length) type *name;
    PACK_ARRAYS(X)
#undef X
    /* One array holds each link's velocity during assembly, and its change during a solve. */
    union {
        vec6 *link_velocity, *link_dv;
    };
    real *problem;
    int problem_words;
    BodyConstraint *contacts;
    BodyConstraint *spill; /* on CUDA, replaces `contacts` from index `fast_contacts` on */
    int fast_contacts;
    char *scratch;
#ifdef __CUDACC__
    const struct Pack *stored; /* see in_memory() */
#endif
#ifdef STX_LARGE
    Large large;
#endif
} Pack;

/* Returns the address to give to a function that is not inlined. A GPU keeps the pack in registers,
 * and a copy in memory that the team shares, since each thread's stack would crowd the cache. */
STX_INLINE const Pack *in_memory(const Pack *p) {
#ifdef __CUDACC__
    return p->stored;
#else
    return p;
#endif
}

/* Makes a pack that has been changed its own copy in memory. */
STX_INLINE void keep_in_memory(Pack *p) {
#ifdef __CUDACC__
    p->stored = p;
#else
    (void)p;
#endif
}

/* Returns the layout of a pack, which is valid only if `contacts` comes out below 4 GiB. The first
 * `pivot_dofs` dofs get room to be factored one at a time. */
STX_HOST_DEVICE Layout lay_out(const Counts *n, int reducers, int pivot_dofs) {
    Layout layout;
    size_t end = 0;
#define X(type, name, length)                                                                      \
    end = round_up_to(end, alignof(type)), layout.name = (uint32_t)end,                            \
    end += sizeof(type) * (size_t)(length);
    STATE_ARRAYS(X)
    X(vec6, link_velocity, n->links)
    layout.problem = (uint32_t)end;
    PROBLEM_ARRAYS(X)
    layout.problem_words = (uint32_t)((end - layout.problem) / sizeof(real));
    size_t shared_start = end;
    ASSEMBLY_ARRAYS(X)
    size_t assembly_end = end;
    end = shared_start;
    SOLVER_ARRAYS(X)
    end = end > assembly_end ? end : assembly_end;
    LIST_ARRAYS(X)
#undef X
    layout.contacts = round_up_to(end, alignof(BodyConstraint));
    return layout;
}

STX_HOST_DEVICE Layout pack_layout(const Counts *n, int reducers) {
    return lay_out(n, reducers, n->dofs);
}

STX_INLINE Pack make_pack(const Job *job, const Layout *layout, char *memory, int first_world) {
    STX_ASSERT((uintptr_t)memory % alignof(real) == 0);
    Pack p;
    int worlds = job->worlds.end - first_world;
    p.job = job;
    p.plan = &job->plan;
    p.first_world = first_world;
    p.present = worlds <= 0 ? 0 : (1U << (worlds < LANES ? worlds : LANES)) - 1;
    p.timestep = (scalar)job->plan.timestep;
    p.per_world = (scalar *)job->per_world.words;
    if (p.per_world)
        p.per_world += (ptrdiff_t)first_world * job->per_world.words_per_world;
    p.at_qpos0 = p.by_dof = p.solves_positions = false;
#define X(type, name, length) p.name = (type *)(memory + layout->name);
    PACK_ARRAYS(X)
#undef X
    p.link_velocity = (vec6 *)(memory + layout->link_velocity);
    p.problem = (real *)(memory + layout->problem);
    p.problem_words = (int)layout->problem_words;
    p.contacts = p.spill = (BodyConstraint *)(memory + layout->contacts);
    p.fast_contacts = job->capacity;
    p.scratch = (char *)(p.contacts + job->capacity);
    return p;
}

STX_INLINE BodyConstraint *constraint_at(const Pack *p, int index) {
    STX_ASSERT(index >= 0 && index < p->job->capacity);
#ifdef STX_PACK_IS_BLOCK
    return (index < p->fast_contacts ? p->contacts : p->spill) + index;
#else
    return p->contacts + index;
#endif
}

#ifdef __CUDACC__
/* Copies at least the first `bytes` of a constraint, 16 bytes at a time. */
STX_INLINE void copy_chunks(BodyConstraint *to, const BodyConstraint *from, size_t bytes) {
    UNROLLED
    for (size_t chunk = 0; chunk * sizeof(int4) < bytes; chunk++)
        reinterpret_cast<int4 *>(to)[chunk] = reinterpret_cast<const int4 *>(from)[chunk];
}

/* Copies a constraint, unless it is a torsional one, which belongs to its contact's thread. */
STX_INLINE bool load_unless_torsional(const Pack *p, int index, BodyConstraint *copy) {
    if (p->plan->has_torsion && constraint_at(p, index)->kind == CONTACT_TORSIONAL)
        return false;
    copy_chunks(copy, constraint_at(p, index), sizeof *copy);
    return true;
}
#endif

/* A GPU loads whole chunks of a constraint, so a new one has no word that was never written. */
STX_INLINE void clear_constraint(BodyConstraint *c) {
#ifdef __CUDACC__
    UNROLLED
    for (size_t chunk = 0; chunk < sizeof *c / sizeof(int4); chunk++)
        reinterpret_cast<int4 *>(c)[chunk] = int4{};
#else
    (void)c;
#endif
}

/* Cores that share a counter wait for each other. In a large world's collision phase, a CPU's
 * thread therefore reserves this many slots at a time. */
enum { RESERVED_SLOTS = 128 };

/* Returns the first of `count` neighbouring slots from a counter that the team shares. */
STX_INLINE int take_slots(const Pack *p, int *counter, int count) {
#ifdef STX_LARGE_ON_CPU
    Range *own = p->large.reserved;
    if (own && own->first == own->end) {
        own->first = atomic_add(counter, RESERVED_SLOTS);
        own->end = own->first + RESERVED_SLOTS;
    }
    if (own && own->end - own->first >= count)
        return (own->first += count) - count;
#endif
    (void)p;
    return atomic_add(counter, count);
}

/* Returns the link, or NONE for the world and for a mocap body, which no impulse moves. */
STX_INLINE int moving_link(const Plan *plan, int link) {
    return link == NONE || plan->links[link].mocap != NONE ? NONE : link;
}

STX_INLINE int tree_of(const Pack *p, int link) {
    return p->plan->links[link].tree;
}

/* Returns the buffer that team_sum_before() and team_scan() need. */
STX_INLINE int *scan_buffer(const Pack *p) {
#ifdef STX_LARGE
    return p->large.reduce_buffer;
#else
    return (int *)p->reduce_buffer;
#endif
}

STX_INLINE Range tree_links(const Plan *plan, int tree) {
    Range links = {plan->chains[tree].links.first, tree + 1 < plan->count.trees
                                                       ? plan->chains[tree + 1].links.first
                                                       : plan->count.links};
    return links;
}

STX_INLINE Range tree_dofs(const Plan *plan, int tree) {
    Range links = tree_links(plan, tree);
    Range dofs = {plan->links[links.first].dofs.first, plan->links[links.end - 1].dofs.end};
    return dofs;
}
