/* What a backend is asked to do, and the arrays of the batch that it works on. */
#pragma once

#include "kernels/plan.h"

typedef enum FieldType { FIELD_SCALAR, FIELD_INT, FIELD_DOUBLE } FieldType;

enum {
    FIELD_PUBLIC = 1,      /* users can look it up by name */
    FIELD_STATE = 2,       /* the next step depends on it */
    FIELD_WRITABLE = 4,    /* users may change it */
    FIELD_PER_CONTACT = 8, /* its rows grow with the capacity */
    FIELD_INPUT = FIELD_PUBLIC | FIELD_STATE | FIELD_WRITABLE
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

/* A remembered contact has a key (pair, feature) and a memory (impulse, rebound speed). */
enum { KEY_WORDS = 2, MEMORY_WORDS = 4 };

/* Every array of a batch: name, type, flags, and the two sizes of one world's row (0: no such
 * axis) in terms of the plan's counts `n` and the contact `capacity`. */
#define BATCH_FIELDS(X)                                                                            \
    X(time, FIELD_DOUBLE, FIELD_INPUT, 1, 0)                                                       \
    X(qpos, FIELD_SCALAR, FIELD_INPUT, n->qpos, 1)                                                 \
    X(qvel, FIELD_SCALAR, FIELD_INPUT, n->dofs, 1)                                                 \
    X(ctrl, FIELD_SCALAR, FIELD_INPUT, n->actuators, 1)                                            \
    X(status, FIELD_INT, FIELD_PUBLIC | FIELD_STATE, 1, 0)                                         \
    X(xpos, FIELD_SCALAR, FIELD_PUBLIC, n->bodies, 3)                                              \
    X(xquat, FIELD_SCALAR, FIELD_PUBLIC, n->bodies, 4)                                             \
    X(residual, FIELD_SCALAR, FIELD_PUBLIC, 1, 0)                                                  \
    X(iterations, FIELD_INT, FIELD_PUBLIC, 1, 0)                                                   \
    X(ncon, FIELD_INT, FIELD_PUBLIC | FIELD_STATE, 1, 0)                                           \
    X(position_low, FIELD_SCALAR, FIELD_STATE, n->trees, 3)                                        \
    X(position_seen, FIELD_SCALAR, FIELD_STATE, n->trees, 3)                                       \
    X(dv, FIELD_SCALAR, FIELD_STATE, n->dofs, 1)                                                   \
    X(row_impulse, FIELD_SCALAR, FIELD_STATE, n->rows, 1)                                          \
    X(contact_key, FIELD_INT, FIELD_STATE | FIELD_PER_CONTACT, capacity, KEY_WORDS)                \
    X(contact_memory, FIELD_SCALAR, FIELD_STATE | FIELD_PER_CONTACT, capacity, MEMORY_WORDS)       \
    X(steps_left, FIELD_INT, 0, 1, 0)                                                              \
    X(totals, FIELD_DOUBLE, 0, TOTAL_COUNT, 1)

typedef enum Field {
#define X(name, type, flags, length, width) FIELD_##name,
    BATCH_FIELDS(X)
#undef X
        FIELD_COUNT
} Field;

typedef enum Task {
    TASK_STEP,
    TASK_RESUME,   /* take the steps that a lack of contact capacity held up */
    TASK_POSES,    /* fill xpos and xquat of the chosen worlds */
    TASK_RESET,    /* the same, after putting them at the start */
    TASK_ASSEMBLE, /* the first phase of a step, which writes the problem to the handoff */
    TASK_SOLVE     /* the rest of that step, which reads it from there */
} Task;

#define only_poses(task) ((task) == TASK_POSES || (task) == TASK_RESET)

/* The kernels have the first; the reference has them all. */
typedef enum Solver { SOLVER_SUBADMM, SOLVER_ADAPTIVE_SUBADMM, SOLVER_CANAL } Solver;

/* Problems on their way between two backends: word k of world w is at k * stride + w - first. */
typedef struct Handoff {
    void *words;
    int stride;
} Handoff;

/* Written by kernels, as maxima over their packs. */
typedef struct Demand {
    int capacity;         /* that a held-up pack needs, or 0 */
    int handoff_contacts; /* of the fullest world in the handoff */
} Demand;

typedef struct Job {
    Plan plan;
    void *fields[FIELD_COUNT];
    int row_words[FIELD_COUNT];
    Task task;
    Range worlds;
    int steps;
    int capacity; /* contacts of one pack */
    Solver solver;
    int iterations;
    double tolerance;
    int exact_residual;
    const uint8_t *chosen; /* a flag for each world, or NULL for all */
    const void *start;     /* one row of qpos, qvel and ctrl, end to end */
    double start_time;
    Handoff handoff;
    Demand *demand;
} Job;
