/* A job tells a backend what to do, and points to the batch's arrays that it works on. */
#pragma once

#include <stddef.h>

#include "kernels/math/lane.h"
#include "kernels/model/fields.h"
#include "kernels/model/scene.h"
#include "kernels/model/solver_options.h"

/* A job has one task. A query solves no contact problem, and works on the chosen worlds. Any other
 * task runs phases of a step: it may assemble the problem, solve it, and advance the state.
 *
 *   TASK_RESUME     Takes the steps that were put off for lack of contact capacity.
 *   TASK_SENSE      Fills the sensors and contact lists of the chosen worlds.
 *   TASK_ASSEMBLE   Writes the problem to the handoff.
 *   TASK_SOLVE      Reads the problem from the handoff, and finishes the step.
 *   TASK_DERIVE     Recomputes the derived tables after parameters change.
 *   TASK_SCENE      Places the shapes of the job's scene, and builds their tree.
 *   TASK_RECORD     Solves the next step, and writes its solution to the job's record.
 *   TASK_REPLAY     Takes a step as TASK_STEP does, but wholly on the device that has the arrays.
 *   TASK_ADJOINT    Carries cotangents back through a recorded step, from the state before it. */
/* clang-format off */
#define TASKS(X) \
/*    name           query  assembles  solves  advances */ \
    X(TASK_STEP,     0,     1,         1,      1) \
    X(TASK_RESUME,   0,     1,         1,      1) \
    X(TASK_SENSE,    0,     1,         1,      0) \
    X(TASK_ASSEMBLE, 0,     1,         0,      0) \
    X(TASK_SOLVE,    0,     0,         1,      1) \
    X(TASK_RECORD,   0,     1,         1,      0) \
    X(TASK_REPLAY,   0,     1,         1,      1) \
    X(TASK_ADJOINT,  0,     1,         0,      0) \
    X(TASK_POSES,    1,     0,         0,      0) \
    X(TASK_RESET,    1,     0,         0,      0) \
    X(TASK_DERIVE,   1,     0,         0,      0) \
    X(TASK_RAYS,     1,     0,         0,      0) \
    X(TASK_SCENE,    1,     0,         0,      0) \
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

/* A handoff carries assembled problems from one backend to another.
 * Word k of world w is at k * stride + w - Job.worlds.first. */
typedef struct Handoff {
    void *words;
    int stride;
} Handoff;

/* A RowCopy describes a strided copy. Each row has `bytes`, and starts one pitch after the last. */
typedef struct RowCopy {
    void *to;
    const void *from;
    size_t to_pitch, from_pitch, bytes, rows;
} RowCopy;

/* The host pipeline has this many parts of a batch in progress at once. */
enum { CHUNKS = 4 };

/* Kernels report to the host through JobStatus. Each report is a maximum over the packs. */
typedef struct JobStatus {
    int capacity;         /* the contact capacity that an overflowing pack needs, or 0 */
    int handoff_contacts; /* the most contacts of any world in the handoff */
    int out_of_memory;    /* whether an allocation in a solver failed */
    int needs_direction;  /* whether a large world's CANAL is waiting for a Newton direction */
    int needs_iteration;  /* whether COND needs another iteration in any world on a GPU */
    unsigned packs_taken[CHUNKS]; /* the counters from which a GPU's blocks take packs */
} JobStatus;

/* A ray query casts `count` rays in each world. Its arrays are in the batch's precision. */
typedef struct Rays {
    int count;
    uint32_t groups; /* a bit for each geom group that rays can hit */
    int excluded_body;
    const void *origins, *directions;
    const void *excluded_bodies; /* 32-bit integers that replace `excluded_body`, or NULL */
    void *distances;
    void *geoms;   /* 32-bit integers, or NULL */
    void *normals; /* may be NULL */
} Rays;

typedef struct JacobianQuery {
    Object object;
    const void *points; /* may be NULL */
    void *values;
} JacobianQuery;

/* Constrained dynamics holds a HeldFrame's position, and optionally its orientation. */
typedef struct HeldFrame {
    Object object;
    int holds_orientation;
} HeldFrame;

/* One query of constrained dynamics holds at most this many frames. */
enum { MAX_HELD_FRAMES = 32 };

/* A DynamicsQuery asks for constrained dynamics. Any of its arrays may be NULL. */
typedef struct DynamicsQuery {
    HeldFrame frame[MAX_HELD_FRAMES];
    int frames, rows;
    int iterations;
    int removes_damping; /* whether frames that are not redundant go without it */
    double damping;
    const void *targets;
    void *qacc, *forces, *inertia, *inverse_inertia, *residual;
} DynamicsQuery;

/* An AdjointQuery asks for the derivatives of one step. A cotangent of the state has a number for
 * each dof's position, for each speed and for each activation. The arrays are in the batch's
 * precision. */
typedef struct AdjointQuery {
    void *by_state;    /* [worlds, cotangents, n]: those after the step, and then those before it */
    void *by_ctrl;     /* [worlds, frames, cotangents, nu] */
    void *by_params;   /* laid out as applied_params, or NULL */
    void *by_impulses; /* [worlds, cotangents, body equalities, 3], which the next step reads */
    const void *qpos, *qvel,
        *act; /* a loss's derivatives [worlds, frames, ...]; each may be NULL */
    int frames, frame;
    bool is_jacobian;  /* whether there is a cotangent for each entry of the state, or only one */
    bool is_last_step; /* whether `by_state` and `by_params` are still empty */
    bool has_impulses; /* whether a later step has set `by_impulses` */
    bool ends_frame;   /* whether the loss sees this step, and `by_ctrl` is still empty */
    double smoothing;  /* m/s */
} AdjointQuery;

/* A ResetSource is the state that a reset gives to worlds. */
typedef struct ResetSource {
    const void *row;         /* one world's FIELD_KEYFRAME arrays, end to end */
    const void *qpos, *qvel; /* a row for each world, which overrides `row`; or NULL */
    double time;
    int at_qpos0; /* whether each world starts at its own qpos0 */
} ResetSource;

/* These are the derived tables of which each world has its own copy. Worlds are stored in tiles as
 * wide as a vector. A tile holds each word for all of its worlds side by side. */
typedef struct PerWorldTables {
    void *words;
    int words_per_world;
    int first[DERIVED_TABLES]; /* each table's first word, or NONE if the worlds share the table */
} PerWorldTables;

/* The widest such tile has this many worlds. */
enum { MAX_WORLD_GROUP = 16 };

typedef struct Job {
    Plan plan;
    void *fields[FIELD_COUNT];          /* the batch's arrays; NULL for one that does not exist */
    int row_words[FIELD_COUNT];         /* the length of one world's row of each array */
    int first_applied[PARAMETER_COUNT]; /* where each varied parameter is in applied_params */
    PerWorldTables per_world;
    Task task;
    Range worlds;
    int steps;
    int senses;          /* whether to fill the sensors after the last step */
    int capacity;        /* the contacts that one pack has room for */
    int varied_words;    /* the numbers in a world's varied parameters */
    int listed_contacts; /* the contacts that each world's contact list has room for */
    SolverOptions options;
    int exact_residual;    /* whether to report the exact residual rather than an estimate */
    int on_reference;      /* whether the backend is the reference, whose solvers need no scratch */
    int max_frames;        /* the held frames that the scratch has room for, or NONE */
    int adjoint_threads;   /* those of a pack that the scratch has room for in TASK_ADJOINT, or 0 */
    const uint8_t *chosen; /* a flag for each world, or NULL for all */
    int asynchronous; /* whether the host skips `status`, so that an overflow flags its world */
    ResetSource start;
    const TriangleMesh *meshes; /* Those that no ray has needed are empty. */
    Scene scene;
    Rays rays;
    JacobianQuery jacobian;
    DynamicsQuery dynamics;
    AdjointQuery adjoint;
    void *record;          /* see data/record.h */
    const void *next_qvel; /* if not NULL, a sensing job infers the contact forces from it */
    Handoff handoff;
    JobStatus *status;
} Job;

/* Returns the pieces of tracing in each world, for `images` or else for the job's rays. */
STX_HOST_DEVICE int64_t count_trace_pieces(const Job *job, const ImageQuery *images) {
    return images
               ? (int64_t)count_blocks_across(images->width) * count_blocks_across(images->height)
               : ((int64_t)job->rays.count + TRACE_RAYS - 1) / TRACE_RAYS;
}

/* Returns whether post-stabilisation solves a second problem, for the positions. */
STX_HOST_DEVICE bool has_position_solve(const Job *job) {
    return job->options.post_stabilizes && task_advances(job->task);
}

/* Returns whether anything reads the result of a solve. Sensing often reports only the state. */
STX_HOST_DEVICE bool needs_solution(const Job *job) {
    return task_advances(job->task) || job->task == TASK_RECORD ||
           (task_solves(job->task) &&
            (job->plan.senses_solution || job->fields[FIELD_contact_force] ||
             job->fields[FIELD_contact_torque] || job->fields[FIELD_qacc] ||
             job->fields[FIELD_qfrc_constraint] || job->fields[FIELD_cfrc_ext]));
}

/* This table lists the phases of a step in order, each with the condition on which a `job` runs it.
 * Every backend expands it into calls of its own <name>_phase() functions. */
/* clang-format off */
#define STEP_PHASES(X) \
/*    name             condition */ \
    X(assemble,        task_assembles(job->task)) \
    X(collide,         task_assembles(job->task)) \
    X(import,          !task_assembles(job->task)) \
    X(solve,           needs_solution(job)) \
    X(solve_positions, has_position_solve(job)) \
    X(finish,          task_solves(job->task))
/* clang-format on */

/* Returns the weight of the step's final velocity in the velocity that moves the positions. */
STX_HOST_DEVICE scalar end_weight(const Job *job) {
    return job->options.midpoint ? K(0.5) : K(1);
}
