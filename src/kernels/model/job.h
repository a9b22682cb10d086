/* What a backend is asked to do, and the arrays of the batch that it works on. */
#pragma once

#include <stddef.h>

#include "kernels/math/lane.h"
#include "kernels/model/fields.h"
#include "kernels/model/solver_options.h"

/* A query solves no contact problem, and works on the chosen worlds. Any other task runs the phases
 * of a step: it may assemble the problem, solve it, and advance the state.
 *
 * TASK_RESUME takes the steps that a lack of contact capacity held up. TASK_SENSE fills the sensors
 * and contact lists of the chosen worlds. TASK_ASSEMBLE writes the problem to the handoff, from
 * which TASK_SOLVE reads it. TASK_DERIVE takes in new parameters. */
/* clang-format off */
#define TASKS(X) \
/*    name           query  assembles  solves  advances */ \
    X(TASK_STEP,     0,     1,         1,      1) \
    X(TASK_RESUME,   0,     1,         1,      1) \
    X(TASK_SENSE,    0,     1,         1,      0) \
    X(TASK_ASSEMBLE, 0,     1,         0,      0) \
    X(TASK_SOLVE,    0,     0,         1,      1) \
    X(TASK_POSES,    1,     0,         0,      0) \
    X(TASK_RESET,    1,     0,         0,      0) \
    X(TASK_DERIVE,   1,     0,         0,      0) \
    X(TASK_RAYS,     1,     0,         0,      0) \
    X(TASK_JACOBIAN, 1,     0,         0,      0) \
    X(TASK_DYNAMICS, 1,     0,         0,      0)
/* clang-format on */

typedef enum Task { TASKS(ENUMERATOR) } Task;

STX_HOST_DEVICE bool is_query(Task task) {
    return HAS_TRAIT(TASKS, 1, task);
}

STX_HOST_DEVICE bool task_assembles(Task task) {
    return HAS_TRAIT(TASKS, 2, task);
}

STX_HOST_DEVICE bool task_solves(Task task) {
    return HAS_TRAIT(TASKS, 3, task);
}

STX_HOST_DEVICE bool task_advances(Task task) {
    return HAS_TRAIT(TASKS, 4, task);
}

/* Problems on their way between two backends: word k of world w is at k * stride + w - first. */
typedef struct Handoff {
    void *words;
    int stride;
} Handoff;

/* Rows of `bytes` each, which on either side start a pitch apart. */
typedef struct RowCopy {
    void *to;
    const void *from;
    size_t to_pitch, from_pitch, bytes, rows;
} RowCopy;

/* Written by kernels, as maxima over their packs. */
typedef struct JobStatus {
    int capacity;         /* that a held-up pack needs, or 0 */
    int handoff_contacts; /* of the fullest world in the handoff */
    int out_of_memory;    /* in a solver that allocates */
    int direction;        /* a large world's CANAL waits for one */
    int iterates;         /* COND has more to do, in some world on a GPU */
} JobStatus;

/* `count` for each world, in the batch's precision. */
typedef struct Rays {
    int count;
    uint32_t groups;
    int excluded_body;
    const void *origins, *directions;
    void *distances;
    void *geoms; /* 32-bit integers, or NULL */
} Rays;

typedef struct JacobianQuery {
    Object object;
    const void *points; /* may be NULL */
    void *values;
} JacobianQuery;

typedef struct HeldFrame {
    Object object;
    int holds_orientation;
} HeldFrame;

enum { MAX_HELD_FRAMES = 32 };

/* Any of the arrays may be NULL. */
typedef struct DynamicsQuery {
    HeldFrame frame[MAX_HELD_FRAMES];
    int frames, rows;
    int iterations;
    double damping;
    const void *targets;
    void *qacc, *forces, *inertia, *inverse_inertia, *residual;
} DynamicsQuery;

/* Where a reset puts worlds. */
typedef struct Start {
    const void *row;         /* one of each of qpos to mocap_quat, end to end */
    const void *qpos, *qvel; /* a row for each world, which goes before that; or NULL */
    double time;
    int at_qpos0; /* at each world's own qpos0 */
} Start;

/* The derived tables that each world has its own of. Worlds are in tiles, as wide as a vector on
 * the CPU and as a warp on CUDA, and a tile holds each word for all of its worlds side by side. */
typedef struct PerWorldTables {
    void *words;
    int words_per_world;
    int first[DERIVED_TABLES]; /* NONE for one that the worlds share */
} PerWorldTables;

enum { MAX_WORLD_GROUP = 32 };

typedef struct Job {
    Plan plan;
    void *fields[FIELD_COUNT];
    int row_words[FIELD_COUNT];
    PerWorldTables per_world;
    Task task;
    Range worlds;
    int steps;
    int senses;   /* after the last of the steps */
    int capacity; /* contacts of one pack */
    int listed_contacts;
    SolverOptions options;
    int exact_residual;
    int on_reference;      /* whose solvers have memory of their own */
    int max_frames;        /* that constrained dynamics has had room made for, or NONE */
    const uint8_t *chosen; /* a flag for each world, or NULL for all */
    int asynchronous; /* nobody waits to hear of a demand, so a world that has one is flagged */
    Start start;
    Rays rays;
    JacobianQuery jacobian;
    DynamicsQuery dynamics;
    const void *next_qvel; /* if not NULL, a sensing job infers the contact forces from it */
    Handoff handoff;
    JobStatus *status;
} Job;

/* Returns whether post-stabilisation solves a second problem, for the positions. */
STX_HOST_DEVICE bool has_position_solve(const Job *job) {
    return job->options.post_stabilizes && task_advances(job->task);
}

/* The phases of a step in their order, each with the condition on which a `job` runs it. Every
 * backend expands this list into calls of its own <name>_phase() functions. */
/* clang-format off */
#define STEP_PHASES(X) \
/*    name             condition */ \
    X(assemble,        task_assembles(job->task)) \
    X(collide,         task_assembles(job->task)) \
    X(import,          !task_assembles(job->task)) \
    X(solve,           task_solves(job->task)) \
    X(solve_positions, has_position_solve(job)) \
    X(finish,          task_solves(job->task))
/* clang-format on */

/* The weight of a step's end in the velocity that moves the positions. */
STX_HOST_DEVICE scalar end_weight(const Job *job) {
    return job->options.midpoint ? K(0.5) : K(1);
}
