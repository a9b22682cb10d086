/* A pack is the worlds that step together, one to a lane, and their working memory.
 *
 * The problem of a step, in the change of velocity dv and the impulses lambda, is
 *
 *     A dv = b + J^T lambda,    u = J dv + e + R lambda,    lambda = T(lambda - u / g)
 *
 * A is the links' `inertia` through the dofs' `axis`, plus `diagonal`; b is `bias` on links and
 * `impulse` on dofs. Contacts and joint rows each hold their own J, e, R and projection T. */
#pragma once

#include <stdalign.h>

#include "kernels/job.h"
#include "kernels/large/arrays.h"
#include "kernels/math/spatial.h"
#include "kernels/params.h"
#include "kernels/team.h"

#if defined __CUDACC__ && !defined STX_LARGE
#define STX_PACK_IS_BLOCK
#endif

/* The normal pushes side 0 away from side 1. A smooth contact has a single row, along the normal,
 * and uses only the x of `offset`, `impulse` and `push`. Every other kind has three, along or about
 * the world's axes. Lanes that lack the contact hold zeros, which change no sum. */
typedef struct ContactData {
    vec3 point[2]; /* from the origin of each side's tree */
    vec3 normal;
    vec3 offset; /* e; until the warm start is recalled, without the gap term */
    real gap;
    real gap_term; /* the approach speed that would just close the gap */
    real friction; /* sliding, or for a spin torsional */
    union {
        real rolling; /* of a spin */
        real across;  /* where friction is anisotropic: that at a right angle to the heading */
    };
    real heading; /* see anisotropy.h */
    real compliance;
    real rebound; /* the speed at which to part next step, if this step is the impact */
} ContactData;

/* On a GPU, neighbouring threads of a large world read contacts that lie far apart. Aligned ones
 * take them four words at a time. */
#if defined __CUDACC__ && defined STX_LARGE
#define CONTACT_ALIGNMENT alignas(16)
#else
#define CONTACT_ALIGNMENT
#endif

typedef struct Contact {
    CONTACT_ALIGNMENT vec3 impulse;
    vec3 push[2]; /* what the next tree solve applies to each side */
    real penalty; /* its entry of B, in A + J^T B J */
    real gain;    /* the solver's own */
    /* From here to `link` is what collision finds. */
    ContactData data;
    int32_t pair[LANES]; /* negative for a bond; in a large world, the first geom */
    int32_t other[LANES], feature[LANES];
    LaneSet lanes;
    ContactKind kind;
    int group;   /* by which contacts are put in order */
    int link[2]; /* the second is NONE if it cannot move */
    int next[2]; /* in the list of sides of each link, as 2 * contact + side */
    int sorted;  /* the contact that takes this one's index when all are in order */
#ifdef STX_PACK_IS_BLOCK
    int errand; /* see cuda/errands.h */
#endif
} Contact;

/* The impulse of a joint row stays in [low, high]; both are zero where the row is idle. */
typedef struct RowData {
    real offset, compliance, low, high;
} RowData;

typedef struct SideWork {
    real penalty; /* its entry of B */
    real push;    /* what the next tree solve applies to its dof */
    real lever;   /* the solver's own */
} SideWork;

typedef struct LinkFrame {
    Pose pose;
    vec6 acceleration; /* with every joint at constant speed, and gravity taken as a lift */
} LinkFrame;

typedef struct LinkBound {
    vec3 center;
    real sweep;  /* how far any of its points can get in this step */
    real radius; /* with that */
} LinkBound;

typedef struct ChainWork {
    sym6 inertia; /* articulated; inverted for a floating chain */
    vec6 force;
} ChainWork;

/* The first three are the block's, in its first world. */
enum { ERRAND_TOTAL, ERRAND_FRONT, ERRAND_BACK, ERRANDS_OWN, ERRAND_COUNTS };

/* Type, name and length of each array, in terms of the plan's counts `n` and the `team` size. */
#define STATE_ARRAYS(X)                                                                            \
    X(real, qpos, n->qpos)                                                                         \
    X(real, qvel, n->dofs)                                                                         \
    X(real, ctrl, n->actuators)                                                                    \
    X(real, position_low, n->qpos)                                                                 \
    X(real, dv, n->dofs)                                                                           \
    X(real, row_impulse, n->rows)                                                                  \
    X(real, unrest, UNREST_WORDS)                                                                  \
    X(vec6, velocity, n->links)                                                                    \
    X(real, votes, team)

/* What assembly leaves for the solver, besides contacts. Reals only: the handoff copies it whole.
 */
#define PROBLEM_ARRAYS(X)                                                                          \
    X(vec6, axis, n->dofs)                                                                         \
    X(RigidInertia, inertia, n->links)                                                             \
    X(vec6, bias, n->links)                                                                        \
    X(real, impulse, n->dofs)                                                                      \
    X(real, diagonal, n->dofs)                                                                     \
    X(RowData, row, n->rows)                                                                       \
    X(real, coefficient, n->sides)

/* These two share their memory. */
#define ASSEMBLY_ARRAYS(X)                                                                         \
    X(vec3, origin, n->trees)                                                                      \
    X(LinkFrame, frame, n->links)                                                                  \
    X(LinkBound, bound, n->links)                                                                  \
    X(vec3, geom_pose, n->geom_pose)                                                               \
    X(real, moment, n->moments)

#define SOLVER_ARRAYS(X)                                                                           \
    X(vec6, gain, stepwise)                                                                        \
    X(real, pivot, stepwise)                                                                       \
    X(ChainWork, chain, n->chains)                                                                 \
    X(real, row_work, n->rows)                                                                     \
    X(SideWork, side, n->sides)                                                                    \
    X(real, probe, stepwise)

#define LIST_ARRAYS(X)                                                                             \
    X(int, first_side, n->links)                                                                   \
    X(int, errand_counts, ERRAND_COUNTS)                                                           \
    X(int, contact_count, 1)

#define PACK_ARRAYS(X)                                                                             \
    STATE_ARRAYS(X) PROBLEM_ARRAYS(X) ASSEMBLY_ARRAYS(X) SOLVER_ARRAYS(X) LIST_ARRAYS(X)

/* Offsets in bytes. Contacts come last. */
typedef struct Layout {
#define X(type, name, length) uint32_t name;
    PACK_ARRAYS(X)
#undef X
    uint32_t problem, problem_words;
    size_t contacts;
} Layout;

#ifdef STX_PACK_IS_BLOCK
enum { TILE = WIDEST_TILE };
#else
enum { TILE = LANES };
#endif

typedef struct Pack {
    const Job *job;
    const Plan *plan;
    int first_world;
    LaneSet present; /* lanes that hold a world */
    scalar timestep;
    scalar *own;   /* the first word of its worlds' own tables */
    bool at_home;  /* it ignores the batch's activations and mocap poses */
    bool by_dof;   /* the trees are factored without constraints, and one dof at a time */
    bool recovers; /* its problem is that of recovery.h */
#define X(type, name, length) type *name;
    PACK_ARRAYS(X)
#undef X
    real *problem;
    int problem_words;
    Contact *contacts;
    Contact *spill; /* on CUDA, stands for `contacts` beyond the first `fast_contacts` */
    int fast_contacts;
    char *scratch;
#ifdef STX_PACK_IS_BLOCK
    int stride, spill_stride; /* in bytes, to the block's next world */
#endif
#ifdef STX_LARGE
    Large large;
#endif
} Pack;

/* The offsets are good only if `contacts` comes out below 4 GiB. The first `stepwise` dofs can be
 * factored one at a time. */
ANYWHERE Layout lay_out(const Counts *n, int team, int stepwise) {
    Layout layout;
    size_t end = 0;
#define X(type, name, length) layout.name = (uint32_t)end, end += sizeof(type) * (size_t)(length);
    STATE_ARRAYS(X)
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
    layout.contacts = (end + alignof(Contact) - 1) / alignof(Contact) * alignof(Contact);
    return layout;
}

ANYWHERE Layout pack_layout(const Counts *n, int team) {
    return lay_out(n, team, n->dofs);
}

FN Pack pack_open(const Job *job, const Layout *layout, char *memory, int first_world) {
    Pack p;
    int worlds = job->worlds.end - first_world;
    p.job = job;
    p.plan = &job->plan;
    p.first_world = first_world;
    p.present = worlds <= 0 ? 0 : (1U << (worlds < LANES ? worlds : LANES)) - 1;
    p.timestep = (scalar)job->plan.timestep;
    ptrdiff_t tile = first_world - first_world % TILE;
    p.own = (scalar *)job->own.words;
    if (p.own)
        p.own += tile * job->own.words_per_world + first_world % TILE;
    p.at_home = p.by_dof = p.recovers = false;
#define X(type, name, length) p.name = (type *)(memory + layout->name);
    PACK_ARRAYS(X)
#undef X
    p.problem = (real *)(memory + layout->problem);
    p.problem_words = (int)layout->problem_words;
    p.contacts = p.spill = (Contact *)(memory + layout->contacts);
    p.fast_contacts = job->capacity;
    p.scratch = (char *)(p.contacts + job->capacity);
    return p;
}

FN Contact *contact_at(const Pack *p, int index) {
#ifdef STX_PACK_IS_BLOCK
    return (index < p->fast_contacts ? p->contacts : p->spill) + index;
#else
    return p->contacts + index;
#endif
}

#if defined __CUDACC__ && defined STX_LARGE
/* At least the first `bytes` of a contact. */
FN void copy_chunks(Contact *to, const Contact *from, size_t bytes) {
    UNROLLED
    for (size_t chunk = 0; chunk * sizeof(int4) < bytes; chunk++)
        reinterpret_cast<int4 *>(to)[chunk] = reinterpret_cast<const int4 *>(from)[chunk];
}
#endif

/* Each entry is twice a contact's index, plus the side. */
#define FOR_LINK_SIDES(entry, p, link)                                                             \
    for (int entry = (p)->first_side[link]; entry != NONE;                                         \
         entry = contact_at(p, entry >> 1)->next[entry & 1])

FN mask lanes_mask(LaneSet set) {
    real flags = ZERO;
    FOR_LANES(lane, set) {
        LANE(flags, lane) = 1;
    }
    return less(ZERO, flags);
}

/* NONE for the world and for a mocap body. */
FN int moving_link(const Plan *plan, int link) {
    return link == NONE || plan->links[link].mocap != NONE ? NONE : link;
}

FN Range tree_links(const Plan *plan, int tree) {
    Range links = {plan->chains[tree].links.first, tree + 1 < plan->count.trees
                                                       ? plan->chains[tree + 1].links.first
                                                       : plan->count.links};
    return links;
}

FN Range tree_dofs(const Plan *plan, int tree) {
    Range links = tree_links(plan, tree);
    Range dofs = {plan->links[links.first].dofs.first, plan->links[links.end - 1].dofs.end};
    return dofs;
}

FN bool is_angular(ContactKind kind) {
    return kind == CONTACT_SPIN || kind == CONTACT_CLAMP;
}

FN bool is_bond(ContactKind kind) {
    return kind >= CONTACT_CLAMP;
}
