/* The arrays of a batch. Each has a row for each world. */
#pragma once

#include "kernels/model/plan.h"

typedef enum FieldType { FIELD_SCALAR, FIELD_INT, FIELD_DOUBLE } FieldType;

enum {
    FIELD_PUBLIC = 1,          /* users can look it up by name */
    FIELD_WRITABLE = 2,        /* and change it */
    FIELD_STATE = 4,           /* it is in the fixed part of a state vector, in this order */
    FIELD_ASSEMBLED = 8,       /* assembly reads it */
    FIELD_ON_REQUEST = 16,     /* it is NULL, and costs nothing, until it is first looked up */
    FIELD_PER_CONTACT = 32,    /* its rows grow with the capacity */
    FIELD_PARAMETER = 64,      /* it is NULL unless it was named at creation */
    FIELD_KEYFRAME = 128,      /* a reset takes it from the keyframe, in this order */
    FIELD_CLEARED = 256,       /* a reset sets it to zero */
    FIELD_POSE = 512,          /* TASK_POSES writes it */
    FIELD_CONTACT_LIST = 1024, /* sensing writes an entry for each contact */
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
    X(qpos, FIELD_SCALAR, FIELD_INPUT | FIELD_KEYFRAME, n->qpos, 1)                                \
    X(qvel, FIELD_SCALAR, FIELD_INPUT | FIELD_KEYFRAME, n->dofs, 1)                                \
    X(act, FIELD_SCALAR, FIELD_INPUT | FIELD_KEYFRAME, n->acts, 1)                                 \
    X(ctrl, FIELD_SCALAR, FIELD_INPUT | FIELD_KEYFRAME, n->actuators, 1)                           \
    X(mocap_pos, FIELD_SCALAR, FIELD_INPUT | FIELD_KEYFRAME, n->mocaps, 3)                         \
    X(mocap_quat, FIELD_SCALAR, FIELD_INPUT | FIELD_KEYFRAME, n->mocaps, 4)                        \
    X(qfrc_applied, FIELD_SCALAR, FIELD_INPUT | FIELD_ON_REQUEST | FIELD_CLEARED, n->dofs, 1)      \
    X(xfrc_applied, FIELD_SCALAR, FIELD_INPUT | FIELD_ON_REQUEST | FIELD_CLEARED, n->bodies, 6)    \
    X(status, FIELD_INT, FIELD_PUBLIC | FIELD_STATE | FIELD_ASSEMBLED, 1, 0)                       \
    X(qpos_compensation, FIELD_SCALAR, FIELD_STATE | FIELD_ASSEMBLED | FIELD_CLEARED, n->qpos, 1)  \
    X(compensated_qpos, FIELD_SCALAR, FIELD_STATE | FIELD_ASSEMBLED, n->qpos, 1)                   \
    X(dv, FIELD_SCALAR, FIELD_STATE | FIELD_CLEARED, n->dofs, 1)                                   \
    X(ctrl_change, FIELD_SCALAR, FIELD_STATE | FIELD_CLEARED, CTRL_CHANGE_WORDS, 1)                \
    X(residual, FIELD_SCALAR, FIELD_PUBLIC | FIELD_CLEARED, 1, 0)                                  \
    X(iterations, FIELD_INT, FIELD_PUBLIC | FIELD_CLEARED, 1, 0)                                   \
    X(missed_steps, FIELD_INT, FIELD_PUBLIC | FIELD_CLEARED, 1, 0)                                 \
    X(ncon, FIELD_INT, FIELD_PUBLIC | FIELD_CLEARED, 1, 0)                                         \
    X(sensordata, FIELD_SCALAR, FIELD_PUBLIC | FIELD_CLEARED, n->readings, 1)                      \
    X(xpos, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->bodies, 3)                                  \
    X(xquat, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->bodies, 4)                                 \
    X(xvel, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->bodies, 6)                                  \
    X(site_xpos, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->sites, 3)                              \
    X(site_xmat, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->sites, 9)                              \
    X(site_xvel, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->sites, 6)                              \
    X(geom_xpos, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->geoms, 3)                              \
    X(geom_xmat, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->geoms, 9)                              \
    X(geom_xvel, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->geoms, 6)                              \
    X(node_pos, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->markers, 3)                             \
    X(contact_geom, FIELD_INT, FIELD_EXTRA | FIELD_CONTACT_LIST, job->listed_contacts, 2)          \
    X(contact_dist, FIELD_SCALAR, FIELD_EXTRA | FIELD_CONTACT_LIST, job->listed_contacts, 1)       \
    X(contact_pos, FIELD_SCALAR, FIELD_EXTRA | FIELD_CONTACT_LIST, job->listed_contacts, 3)        \
    X(contact_normal, FIELD_SCALAR, FIELD_EXTRA | FIELD_CONTACT_LIST, job->listed_contacts, 3)     \
    X(contact_force, FIELD_SCALAR, FIELD_EXTRA | FIELD_CONTACT_LIST, job->listed_contacts, 3)      \
    X(contact_torque, FIELD_SCALAR, FIELD_EXTRA | FIELD_CONTACT_LIST, job->listed_contacts, 3)     \
    X(row_impulse, FIELD_SCALAR, FIELD_CLEARED, n->rows, 1)                                        \
    X(cached_contacts, FIELD_INT, FIELD_CLEARED, 1, 0)                                             \
    X(contact_key, FIELD_INT, FIELD_PER_CONTACT, job->capacity, KEY_WORDS)                         \
    X(contact_cache, FIELD_SCALAR, FIELD_PER_CONTACT, job->capacity, CACHE_WORDS)                  \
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

STX_HOST_DEVICE int field_flags(Field field) {
    switch (field) {
#define X(name, ...) case FIELD_##name:
        PARAMETERS(X)
#undef X
        return FIELD_PUBLIC | FIELD_WRITABLE | FIELD_PARAMETER;
#define X(name, type, flags, ...)                                                                  \
    case FIELD_##name:                                                                             \
        return flags;
        BATCH_FIELDS(X) /* NOLINT(bugprone-branch-clone): many arrays have the same flags. */
#undef X
    case FIELD_COUNT:
        break;
    }
    return 0;
}
