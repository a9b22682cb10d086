/* What a backend is asked to do, and the arrays of the batch that it works on. */
#pragma once

#include <stddef.h>

#include "kernels/math/lane.h"
#include "kernels/model/solver_options.h"
#include "kernels/model/plan.h"

typedef enum FieldType { FIELD_SCALAR, FIELD_INT, FIELD_DOUBLE } FieldType;

enum {
    FIELD_PUBLIC = 1,       /* users can look it up by name */
    FIELD_WRITABLE = 2,     /* and change it */
    FIELD_STATE = 4,        /* it is in the fixed part of a state vector, in this order */
    FIELD_ASSEMBLED = 8,    /* assembly reads it */
    FIELD_ON_REQUEST = 16,  /* it is NULL, and costs nothing, until it is first looked up */
    FIELD_PER_CONTACT = 32, /* its rows grow with the capacity */
    FIELD_PARAMETER = 64,   /* it is NULL unless it was named at creation */
    FIELD_INPUT = FIELD_PUBLIC | FIELD_WRITABLE | FIELD_STATE | FIELD_ASSEMBLED,
    FIELD_EXTRA = FIELD_PUBLIC | FIELD_ON_REQUEST
};

/* What a world's steps add up to. */
typedef enum Total {
    TOTAL_STEPS,
    TOTAL_UNCONVERGED,
    TOTAL_ITERATIONS,
    TOTAL_RESIDUAL,
    TOTAL_WORST_RESIDUAL,
    TOTAL_COUNT
} Total;

/* A remembered contact has a key (pair, other geom, feature) and a memory (impulse, rebound). */
enum { KEY_WORDS = 3, CACHE_WORDS = 4 };

/* A sum that changes with the controls, or 0 before the first step; and the seconds for which their
 * last change still counts. */
enum { CTRL_CHECKSUM, CTRL_CHANGE_TIMER, CTRL_CHANGE_WORDS };

/* Every array of a batch but its parameters: name, type, flags, and the two sizes of one world's
 * row (0: no such axis) in terms of the plan's counts `n` and the `job`. */
#define BATCH_FIELDS(X)                                                                            \
    X(time, FIELD_DOUBLE, FIELD_PUBLIC | FIELD_WRITABLE | FIELD_STATE, 1, 0)                       \
    X(qpos, FIELD_SCALAR, FIELD_INPUT, n->qpos, 1)                                                 \
    X(qvel, FIELD_SCALAR, FIELD_INPUT, n->dofs, 1)                                                 \
    X(act, FIELD_SCALAR, FIELD_INPUT, n->acts, 1)                                                  \
    X(ctrl, FIELD_SCALAR, FIELD_INPUT, n->actuators, 1)                                            \
    X(mocap_pos, FIELD_SCALAR, FIELD_INPUT, n->mocaps, 3)                                          \
    X(mocap_quat, FIELD_SCALAR, FIELD_INPUT, n->mocaps, 4)                                         \
    X(qfrc_applied, FIELD_SCALAR, FIELD_INPUT | FIELD_ON_REQUEST, n->dofs, 1)                      \
    X(xfrc_applied, FIELD_SCALAR, FIELD_INPUT | FIELD_ON_REQUEST, n->bodies, 6)                    \
    X(status, FIELD_INT, FIELD_PUBLIC | FIELD_STATE | FIELD_ASSEMBLED, 1, 0)                       \
    X(qpos_compensation, FIELD_SCALAR, FIELD_STATE | FIELD_ASSEMBLED, n->qpos, 1)                       \
    X(compensated_qpos, FIELD_SCALAR, FIELD_STATE | FIELD_ASSEMBLED, n->qpos, 1)                      \
    X(dv, FIELD_SCALAR, FIELD_STATE, n->dofs, 1)                                                   \
    X(ctrl_change, FIELD_SCALAR, FIELD_STATE, CTRL_CHANGE_WORDS, 1)                                          \
    X(residual, FIELD_SCALAR, FIELD_PUBLIC, 1, 0)                                                  \
    X(iterations, FIELD_INT, FIELD_PUBLIC, 1, 0)                                                   \
    X(missed_steps, FIELD_INT, FIELD_PUBLIC, 1, 0)                                                 \
    X(ncon, FIELD_INT, FIELD_PUBLIC, 1, 0)                                                         \
    X(sensordata, FIELD_SCALAR, FIELD_PUBLIC, n->readings, 1)                                      \
    X(xpos, FIELD_SCALAR, FIELD_EXTRA, n->bodies, 3)                                               \
    X(xquat, FIELD_SCALAR, FIELD_EXTRA, n->bodies, 4)                                              \
    X(xvel, FIELD_SCALAR, FIELD_EXTRA, n->bodies, 6)                                               \
    X(site_xpos, FIELD_SCALAR, FIELD_EXTRA, n->sites, 3)                                           \
    X(site_xmat, FIELD_SCALAR, FIELD_EXTRA, n->sites, 9)                                           \
    X(site_xvel, FIELD_SCALAR, FIELD_EXTRA, n->sites, 6)                                           \
    X(geom_xpos, FIELD_SCALAR, FIELD_EXTRA, n->geoms, 3)                                           \
    X(geom_xmat, FIELD_SCALAR, FIELD_EXTRA, n->geoms, 9)                                           \
    X(geom_xvel, FIELD_SCALAR, FIELD_EXTRA, n->geoms, 6)                                           \
    X(node_pos, FIELD_SCALAR, FIELD_EXTRA, n->markers, 3)                                          \
    X(contact_geom, FIELD_INT, FIELD_EXTRA, job->listed_contacts, 2)                               \
    X(contact_dist, FIELD_SCALAR, FIELD_EXTRA, job->listed_contacts, 1)                            \
    X(contact_pos, FIELD_SCALAR, FIELD_EXTRA, job->listed_contacts, 3)                             \
    X(contact_normal, FIELD_SCALAR, FIELD_EXTRA, job->listed_contacts, 3)                          \
    X(contact_force, FIELD_SCALAR, FIELD_EXTRA, job->listed_contacts, 3)                           \
    X(contact_torque, FIELD_SCALAR, FIELD_EXTRA, job->listed_contacts, 3)                          \
    X(row_impulse, FIELD_SCALAR, 0, n->rows, 1)                                                    \
    X(cached_contacts, FIELD_INT, 0, 1, 0)                                                              \
    X(contact_key, FIELD_INT, FIELD_PER_CONTACT, job->capacity, KEY_WORDS)                         \
    X(contact_cache, FIELD_SCALAR, FIELD_PER_CONTACT, job->capacity, CACHE_WORDS)                \
    X(parameter_status, FIELD_INT, 0, 1, 0)                                                        \
    X(steps_left, FIELD_INT, 0, 1, 0)                                                              \
    X(totals, FIELD_DOUBLE, 0, TOTAL_COUNT, 1)

/* The parameters come first, so that each has its Parameter's number. */
typedef enum Field {
#define X(name, ...) FIELD_##name,
    PARAMETERS(X) BATCH_FIELDS(X)
#undef X
        FIELD_COUNT
} Field;

typedef enum Task {
    /* These solve the contact problem. */
    TASK_STEP,
    TASK_RESUME,   /* take the steps that a lack of contact capacity held up */
    TASK_SENSE,    /* fill the sensors and contact lists of the chosen worlds, and change nothing */
    TASK_ASSEMBLE, /* the first phase of a step, which writes the problem to the handoff */
    TASK_SOLVE,    /* the rest of that step, which reads it from there */
    /* These do not, and work on the chosen worlds. */
    TASK_POSES,
    TASK_RESET,  /* the same, after putting them at the start */
    TASK_DERIVE, /* take in their parameters */
    TASK_RAYS,
    TASK_JACOBIAN,
    TASK_DYNAMICS
} Task;

#define is_query(task) ((task) >= TASK_POSES)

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
    int max_frames;       /* that constrained dynamics has had room made for, or NONE */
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

/* Whether a second problem follows the step's own: that of recovery.h. */
STX_HOST_DEVICE bool has_position_solve(const Job *job) {
    return job->options.post_stabilizes && job->task != TASK_SENSE;
}

/* The weight of a step's end in the velocity that moves the positions. */
STX_HOST_DEVICE scalar end_weight(const Job *job) {
    return job->options.midpoint ? K(0.5) : K(1);
}
