/* Lists the arrays of a batch, or fields. Each has one row for each world. */
#pragma once

#include "kernels/model/plan.h"

typedef enum FieldType { FIELD_SCALAR, FIELD_INT, FIELD_DOUBLE } FieldType;

/* These flags describe an array. */
enum {
    FIELD_PUBLIC = 1,   /* Users can look the array up by name. */
    FIELD_WRITABLE = 2, /* Users can change the array. */
    /* The fixed part of a state holds the array, in table order. Adding such an array changes the
     * format of stored states, and so of snapshots. */
    FIELD_STATE = 4,
    FIELD_ASSEMBLED = 8,       /* Assembly reads the array. */
    FIELD_ON_REQUEST = 16,     /* The array is NULL, and costs nothing, until it is looked up. */
    FIELD_PER_CONTACT = 32,    /* The rows grow with the contact capacity. */
    FIELD_PARAMETER = 64,      /* The array is NULL unless it was named at creation. */
    FIELD_KEYFRAME = 128,      /* A reset copies the array from a keyframe, in table order. */
    FIELD_CLEARED = 256,       /* A reset sets the array to zero. */
    FIELD_POSE = 512,          /* TASK_POSES and a job's last step write the array. */
    FIELD_CONTACT_LIST = 1024, /* Sensing writes an entry for each contact. */
    FIELD_SENSED = 2048,       /* Sensing writes the array. */
    FIELD_INPUT = FIELD_PUBLIC | FIELD_WRITABLE | FIELD_STATE | FIELD_ASSEMBLED,
    FIELD_EXTRA = FIELD_PUBLIC | FIELD_ON_REQUEST,
    FIELD_FORCE = FIELD_EXTRA | FIELD_SENSED | FIELD_CLEARED
};

/* These are the statistics that the array `totals` accumulates over a world's steps. */
typedef enum Total {
    TOTAL_STEPS,
    TOTAL_UNCONVERGED,
    TOTAL_ITERATIONS,
    TOTAL_RESIDUAL,
    TOTAL_WORST_RESIDUAL,
    TOTAL_COUNT
} Total;

/* The contact cache holds the warm start of each contact. */
enum {
    KEY_WORDS = 3,   /* the key: pair, other geom and feature id */
    CACHE_WORDS = 4, /* the value: impulse, and the progress of an impact */
};

/* Each mocap body has this many words of mocap_track; see dynamics/mocap.h. */
enum { MOCAP_TRACK_WORDS = 16 };

/* This table lists every array of a batch but its parameters. The columns are the name, the type,
 * the flags, and the two dimensions of one world's row (0 for no such axis), in terms of the plan's
 * counts `n` and the `job`. The public arrays are described in <stiction/batch.h>, and the others
 * are:
 *
 *   qpos_compensation   The rounding error of qpos, from compensated summation.
 *   compensated_qpos    The qpos that this error belongs to.
 *   dv, row_impulse     The last change of velocity and joint row impulses, for the warm start.
 *   mocap_track         Where the geoms of each mocap body are on their way to its pose.
 *   cached_contacts      The number of contacts in contact_key and contact_cache.
 *   parameter_status    The status that a reset gives the world, which its parameters decide.
 *   steps_left          The steps that the world has still to take.
 *   totals              The statistics of Total. */
#define BATCH_FIELDS(X)                                                                            \
    X(time, FIELD_DOUBLE, FIELD_PUBLIC | FIELD_WRITABLE | FIELD_STATE, 1, 0)                       \
    X(qpos, FIELD_SCALAR, FIELD_INPUT | FIELD_KEYFRAME, n->qpos, 1)                                \
    X(qvel, FIELD_SCALAR, FIELD_INPUT | FIELD_KEYFRAME, n->dofs, 1)                                \
    X(act, FIELD_SCALAR, FIELD_INPUT | FIELD_KEYFRAME, n->acts, 1)                                 \
    X(ctrl, FIELD_SCALAR, FIELD_INPUT | FIELD_KEYFRAME, n->controls, 1)                            \
    X(mocap_pos, FIELD_SCALAR, FIELD_INPUT | FIELD_KEYFRAME, n->mocaps, 3)                         \
    X(mocap_quat, FIELD_SCALAR, FIELD_INPUT | FIELD_KEYFRAME, n->mocaps, 4)                        \
    X(qfrc_applied, FIELD_SCALAR, FIELD_INPUT | FIELD_ON_REQUEST | FIELD_CLEARED, n->dofs, 1)      \
    X(xfrc_applied, FIELD_SCALAR, FIELD_INPUT | FIELD_ON_REQUEST | FIELD_CLEARED, n->bodies, 6)    \
    X(status, FIELD_INT, FIELD_PUBLIC | FIELD_STATE | FIELD_ASSEMBLED, 1, 0)                       \
    X(qpos_compensation, FIELD_SCALAR, FIELD_STATE | FIELD_ASSEMBLED | FIELD_CLEARED, n->qpos, 1)  \
    X(compensated_qpos, FIELD_SCALAR, FIELD_STATE | FIELD_ASSEMBLED, n->qpos, 1)                   \
    X(dv, FIELD_SCALAR, FIELD_STATE | FIELD_ASSEMBLED | FIELD_CLEARED, n->dofs, 1)                 \
    X(mocap_track, FIELD_SCALAR, FIELD_STATE | FIELD_ASSEMBLED | FIELD_CLEARED, n->mocaps,         \
      MOCAP_TRACK_WORDS)                                                                           \
    X(eq_active, FIELD_INT, FIELD_INPUT, n->starts_active, 1)                                      \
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
    X(applied_params, FIELD_SCALAR, FIELD_PUBLIC, job->varied_words, 1)                            \
    X(xmat, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->bodies, 9)                                  \
    X(xipos, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->bodies, 3)                                 \
    X(ximat, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->bodies, 9)                                 \
    X(subtree_com, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->bodies, 3)                           \
    X(cvel, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->bodies, 6)                                  \
    X(cinert, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->bodies, 10)                               \
    X(cam_xpos, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->cameras, 3)                             \
    X(cam_xmat, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->cameras, 9)                             \
    X(ten_length, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->tendons, 1)                           \
    X(ten_velocity, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->tendons, 1)                         \
    X(actuator_length, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->actuators, 1)                    \
    X(actuator_velocity, FIELD_SCALAR, FIELD_EXTRA | FIELD_POSE, n->actuators, 1)                  \
    X(actuator_force, FIELD_SCALAR, FIELD_FORCE, n->actuators, 1)                                  \
    X(qfrc_actuator, FIELD_SCALAR, FIELD_FORCE, n->dofs, 1)                                        \
    X(qfrc_bias, FIELD_SCALAR, FIELD_FORCE, n->dofs, 1)                                            \
    X(qfrc_passive, FIELD_SCALAR, FIELD_FORCE, n->dofs, 1)                                         \
    X(qfrc_constraint, FIELD_SCALAR, FIELD_FORCE, n->dofs, 1)                                      \
    X(qacc, FIELD_SCALAR, FIELD_FORCE, n->dofs, 1)                                                 \
    X(cfrc_ext, FIELD_SCALAR, FIELD_FORCE, n->bodies, 6)                                           \
    X(row_impulse, FIELD_SCALAR, FIELD_CLEARED, n->rows, 1)                                        \
    X(cached_contacts, FIELD_INT, FIELD_CLEARED, 1, 0)                                             \
    X(contact_key, FIELD_INT, FIELD_PER_CONTACT, job->capacity, KEY_WORDS)                         \
    X(contact_cache, FIELD_SCALAR, FIELD_PER_CONTACT, job->capacity, CACHE_WORDS)                  \
    X(parameter_status, FIELD_INT, 0, 1, 0)                                                        \
    X(steps_left, FIELD_INT, 0, 1, 0)                                                              \
    X(totals, FIELD_DOUBLE, 0, TOTAL_COUNT, 1)

/* The parameters come first, so that a parameter's Field equals its Parameter. */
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
