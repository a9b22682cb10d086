/* Defines the tables of a plan that describe trees, their actuation and their constraints. */
#pragma once

#include <stdalign.h>

#include "kernels/base/traits.h"

/* NONE is a missing index. It is also the link of anything fixed to the world, and ends every
 * list. */
enum { NONE = -1 };

/* A range is the indices from `first` up to, but not including, `end`. It and other rows are
 * aligned so that a GPU can copy neighbouring words with one load. */
typedef struct Range {
    alignas(8) int first;
    int end;
} Range;

/* The joint types have MuJoCo's numbers. */
typedef enum JointType { JOINT_FREE, JOINT_BALL, JOINT_SLIDE, JOINT_HINGE } JointType;

typedef struct Chain {
    alignas(16) Range links;
    Range children; /* the chains that start at its last link */
    Range dofs;
    int parent;        /* the link that carries it, or NONE */
    int floating;      /* whether the chain is one link on a free joint, solved as a 6 by 6 block */
    bool has_equality; /* whether it is the root of a tree that an equality holds */
    bool is_single_body; /* whether the chain is one link on a free joint, and has no children */
    int position;        /* the qpos address of its free joint, or NONE */
} Chain;

/* A mocap body is a root link without joints. */
typedef struct Link {
    Range dofs, joints;
    int parent, tree;
    int mocap;                  /* the index of its mocap body, or NONE */
    int node;                   /* the soft node that it is, or NONE */
    int first_body, first_geom; /* the heads of its lists of bodies and of colliding geoms */
} Link;

typedef struct Joint {
    JointType type;
    int qpos, dof;      /* its first addresses in qpos and qvel */
    int carries_origin; /* whether this slide moves its tree's origin, to keep coordinates small */
} Joint;

typedef struct Dof {
    int joint, link;
    int parent; /* the next dof towards the root, which has a lower index; or NONE */
    bool has_spring, has_friction, has_force_limit;
    bool slides;               /* whether it translates, and does not rotate */
    bool is_rotor;             /* whether it is a hinge that can turn for ever */
    bool is_strain;            /* whether it is a rod's strain, whose spring is implicit */
    bool bends_rod;            /* whether it is a rotation between two segments of a rod */
    Range row_entries, drives; /* the row entries and drives that act on it */
} Dof;

typedef struct Body {
    int link;
    int next;        /* the next body of the same link */
    int subtree_end; /* the first body after its descendants */
    int parent;
} Body;

typedef struct Site {
    int body;
    int shape; /* a GeomType */
} Site;

/* The modes of a camera have MuJoCo's numbers. */
typedef enum CameraMode {
    CAMERA_FIXED,
    CAMERA_TRACK,
    CAMERA_TRACK_COM,
    CAMERA_TARGET_BODY,
    CAMERA_TARGET_BODY_COM
} CameraMode;

typedef struct Camera {
    CameraMode mode;
    int body, target; /* The target is a body, or NONE. */
} Camera;

typedef enum TransmissionKind {
    TRANSMISSION_JOINTS, /* a weighted sum of joint positions */
    TRANSMISSION_PATH,   /* a path through sites, and around geoms */
    TRANSMISSION_WRENCH  /* a wrench at a site, against the world or a second site */
} TransmissionKind;

/* A transmission is a length, and its moment arm on each of some dofs. The table holds those of the
 * actuators, then those of the tendons, and then the joints that equalities name. */
typedef struct Transmission {
    TransmissionKind kind;
    Range moment_entries, waypoints;
    int moments; /* where Pack.moment has its length and then its arms; NONE for constant arms */
    int tendon;  /* the transmission of the spatial tendon that an actuator pulls, or NONE */
} Transmission;

typedef struct MomentEntry {
    int transmission, dof;
} MomentEntry;

typedef struct Waypoint {
    int site;
    int starts_branch; /* whether no segment joins it to the previous waypoint */
    int obstacle;      /* the geom that this segment wraps, or NONE */
    int side_site;     /* the site on whose side it passes the geom, or NONE */
} Waypoint;

/* The types of an actuator's dynamics, gain and bias have MuJoCo's numbers. */
typedef enum Dynamics {
    DYNAMICS_NONE = 0,
    DYNAMICS_INTEGRATOR = 1,
    DYNAMICS_FILTER = 2,
    DYNAMICS_EXACT_FILTER = 3,
    DYNAMICS_MUSCLE = 4,
    DYNAMICS_PID = 6
} Dynamics;
typedef enum GainType { GAIN_FIXED = 0, GAIN_AFFINE = 1, GAIN_MUSCLE = 2, GAIN_PID = 5 } GainType;
typedef enum BiasType { BIAS_NONE, BIAS_AFFINE, BIAS_MUSCLE } BiasType;

/* A PID controller has some of these controls, in this order. Each has a bit of `inputs`. */
typedef enum PidInput { INPUT_POSITION, INPUT_VELOCITY, INPUT_FORCE, PID_INPUTS } PidInput;

typedef struct Actuator {
    alignas(16) int ctrl; /* its first index in the array ctrl */
    int act;              /* its first index in the array act, or NONE */
    int acts_early;       /* whether the force uses the activation at the end of the step */
    int is_nonlinear;     /* whether it is a muscle, a PID controller, or a servo on a circle */
    Dynamics dynamics;
    GainType gain_type;
    BiasType bias_type;
    int inputs;
    int body; /* the body whose contacts it pulls together, or NONE */
    bool has_force_limit, is_off;
    bool is_rigid; /* whether it is a servo without compliance, which prescribes a motion */
    bool limits_slew, integrates; /* whether a PID controller has each of its two activations */
} Actuator;

/* A drive is a set of moment entries on one dof whose total force has one limit. It becomes a joint
 * row if that limit can take effect partway through a step. */
typedef struct Drive {
    Range drive_moments;
    int row;                 /* its joint row, or NONE */
    int passive;             /* whether the force is a tendon's, which has no limit */
    int applies_force_limit; /* whether it applies its only actuator's limit, at the step's end */
} Drive;

/* A limit usually has one row, for its nearer end. If one step could cross its range, the limit has
 * a row for each end. */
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

/* A joint row is a scalar constraint in joint space. It has a row entry for each dof that it acts
 * on. */
typedef struct JointRow {
    alignas(16) RowKind kind;
    int first_entry;
    int dof;             /* the first entry's dof, copied here to save a load */
    int second_entry;    /* NONE if the row has one entry */
    int transmission[2]; /* NONE for a joint's own row; only an equality has a second */
    int equality;        /* an equality's index in eq_active */
} JointRow;

/* A row entry is one nonzero of a joint row. */
typedef struct RowEntry {
    alignas(16) int dof;
    int row;
    int moment_entry; /* the moment entry that gives its coefficient, or NONE */
    int next;         /* the next entry of the same row */
} RowEntry;

/* A body equality makes two frames keep one position, or one orientation. A connect is one body
 * equality and a weld is two. Body equality k is also pair group k, which holds its links. */
typedef struct BodyEquality {
    int body[2];
    int site[2];  /* NONE where the frame is in BodyEqualityParams */
    int equality; /* its index in eq_active */
} BodyEquality;

/* An equality is a joint row or a body equality, and the other of the two is NONE. */
typedef struct Equality {
    int row, body_equality;
    int next; /* the next equality of the same group of trees */
} Equality;

/* A coupling is a tree's place in the group of trees that equalities join. */
typedef struct Coupling {
    int first_tree, next_tree;
    int first_equality; /* at the group's first tree, the head of its list; and otherwise NONE */
} Coupling;
