/* The tables of a plan that describe trees, and what drives and ties them. */
#pragma once

#include <stdalign.h>

#include "kernels/base/traits.h"

/* The link of whatever is fixed to the world, and the end of every list. */
enum { NONE = -1 };

/* A GPU reads neighbouring words in one load if they are aligned, and copied together. */
typedef struct Range {
    alignas(8) int first;
    int end;
} Range;

/* With MuJoCo's numbers. */
typedef enum JointType { JOINT_FREE, JOINT_BALL, JOINT_SLIDE, JOINT_HINGE } JointType;

typedef struct Chain {
    alignas(16) Range links;
    Range children;
    int floating; /* one link on a free joint, which is solved as one 6 by 6 block */
    int lone;     /* a link on a free joint, with no children */
    int position; /* where the position of its free joint is in qpos, or NONE */
} Chain;

/* A mocap body is a root link without joints. */
typedef struct Link {
    Range dofs, joints;
    int parent, tree;
    int mocap;                  /* or NONE */
    int node;                   /* of a soft body, or NONE */
    int first_body, first_geom; /* lists, the second of the geoms that collide */
} Link;

typedef struct Joint {
    JointType type;
    int qpos, dof;
    int carries_origin; /* a slide that takes its tree's origin along, to keep numbers small */
} Joint;

typedef struct Dof {
    int joint, link;
    int parent; /* the next towards the root, which has a lower number; or NONE */
    bool sprung, has_friction;
    bool is_strain; /* of a rod, whose spring acts at the end of the step */
    Range row_entries, drives;
} Dof;

typedef struct Body {
    int link, next;
    int subtree_end;
} Body;

typedef struct Site {
    int body, shape; /* a GeomType */
} Site;

typedef enum TransmissionKind {
    TRANSMISSION_JOINTS, /* a sum of joint positions */
    TRANSMISSION_PATH,   /* a string through sites */
    TRANSMISSION_WRENCH  /* a wrench at a site, against the world or a second site */
} TransmissionKind;

/* A length, and its moment on each of some dofs. First come the actuators' linkages, then the
 * tendons, and then the joints that equalities name. */
typedef struct Transmission {
    TransmissionKind kind;
    Range moment_entries, waypoints;
    int moments; /* unless constant: where its length and then its moments are in Pack.moment */
} Transmission;

typedef struct MomentEntry {
    int transmission, dof;
} MomentEntry;

typedef struct Waypoint {
    int site;
    int starts_branch;
} Waypoint;

typedef struct Actuator {
    int act;        /* its place in the state, or NONE */
    int acts_early; /* the force follows the activation of the step's end */
    int has_affine_gain, has_bias, has_force_limit, is_off;
    int is_rigid; /* a servo without compliance, which prescribes a motion */
} Actuator;

/* Terms on one dof, listed in `shares`, whose sum has one force limit. It is a row if that limit
 * can cut in midstep. */
typedef struct Drive {
    Range drive_moments;
    int row;
    int passive;     /* of a tendon, which no limit concerns */
    int holds_limit; /* its lone actuator's force limit acts here, at the end of the step */
} Drive;

/* A limit whose range one step could cross has a row for each end. */
/* clang-format off */
#define ROW_KINDS(X) \
/*    name              limit */ \
    X(ROW_NEARER_LIMIT, 1) \
    X(ROW_LOWER_LIMIT,  1) \
    X(ROW_UPPER_LIMIT,  1) \
    X(ROW_FRICTION,     0) \
    X(ROW_EQUALITY,     0) \
    X(ROW_SERVO,        0)
/* clang-format on */

typedef enum RowKind { ROW_KINDS(ENUMERATOR) } RowKind;

STX_HOST_DEVICE bool is_limit(RowKind kind) {
    return HAS_TRAIT(ROW_KINDS, 1, kind);
}

/* A scalar constraint in joint space. It has a side on each dof that it pushes. */
typedef struct JointRow {
    alignas(16) RowKind kind;
    int first_entry;
    int dof, second_entry; /* the first side's, which saves looking; the second may be NONE */
    int transmission[2];   /* NONE for a joint's own row; only an equality can have the second */
} JointRow;

typedef struct RowEntry {
    alignas(16) int dof;
    int row, term;
    int next; /* of the same row */
} RowEntry;

/* Half of a weld, or a connect: two frames that keep one position, or one orientation. Bond k is
 * also pair group k, which has its links. */
typedef struct BodyEquality {
    int body[2];
    int site[2]; /* NONE where the frame is in BodyEqualityParams */
} BodyEquality;
