/* A model as the kernels read it: flat tables of indices here, and of numbers in params.h.
 *
 * Bodies without joints are merged into their parents, and what remains are links. A chain is an
 * unbranched run of links. Chains are ordered by depth, those of one depth are independent, and the
 * first `trees` of them are the roots. */
#pragma once

#include <stdint.h>

/* The link of whatever is fixed to the world, and the end of every list. */
enum { NONE = -1 };

typedef struct Range {
    int first, end;
} Range;

/* Both have MuJoCo's numbers. */
typedef enum JointType { JOINT_FREE, JOINT_BALL, JOINT_SLIDE, JOINT_HINGE } JointType;
typedef enum GeomType {
    GEOM_PLANE,
    GEOM_HFIELD,
    GEOM_SPHERE,
    GEOM_CAPSULE,
    GEOM_ELLIPSOID,
    GEOM_CYLINDER,
    GEOM_BOX,
    GEOM_MESH,
    GEOM_SDF
} GeomType;

/* Function, the two shapes that it takes, and the most contacts that it can find. */
#define COLLIDERS(X)                                                                               \
    X(sphere_plane, GEOM_SPHERE, GEOM_PLANE, 1)                                                    \
    X(capsule_plane, GEOM_CAPSULE, GEOM_PLANE, 2)                                                  \
    X(box_plane, GEOM_BOX, GEOM_PLANE, 8)                                                          \
    X(sphere_sphere, GEOM_SPHERE, GEOM_SPHERE, 1)                                                  \
    X(capsule_sphere, GEOM_CAPSULE, GEOM_SPHERE, 1)                                                \
    X(capsule_capsule, GEOM_CAPSULE, GEOM_CAPSULE, 3)                                              \
    X(sphere_box, GEOM_SPHERE, GEOM_BOX, 1)                                                        \
    X(capsule_box, GEOM_CAPSULE, GEOM_BOX, 3)                                                      \
    X(box_box, GEOM_BOX, GEOM_BOX, 13)

typedef enum Collider {
#define X(function, first, second, contacts) COLLIDER_##function,
    COLLIDERS(X)
#undef X
} Collider;

typedef struct Chain {
    Range links, children;
    int floating; /* a lone link on a free joint, which is solved as one 6 by 6 block */
} Chain;

typedef struct Link {
    Range dofs, joints;
    int parent, tree;
} Link;

typedef struct Joint {
    JointType type;
    int qpos, dof;
    int carries_origin; /* a slide that takes its tree's origin along, to keep numbers small */
} Joint;

typedef struct Dof {
    int joint;
    int sprung;
    Range sides, drives;
} Dof;

typedef struct Body {
    int link;
} Body;

typedef struct Geom {
    GeomType type;
    int link;
    int pose; /* where a moving geom's centre and axes start in Pack.geom_pose */
} Geom;

/* Two geoms that may touch, in the order that their collider takes them. */
typedef struct Pair {
    int geom[2];
    Collider collider;
    int swapped; /* the first geom is on the group's second link */
} Pair;

/* The pairs between two links, with or without friction. Only the second link can be NONE. */
typedef struct PairGroup {
    int link[2];
    int frictional;
    Range pairs;
} PairGroup;

typedef enum RowKind {
    ROW_NEARER_LIMIT,
    ROW_LOWER_LIMIT, /* a range that one step could cross has a row for each end */
    ROW_UPPER_LIMIT,
    ROW_BALL_LIMIT,
    ROW_FRICTION,
    ROW_SERVO
} RowKind;

/* A scalar constraint in joint space. It has a side on each dof that it pushes. */
typedef struct Row {
    RowKind kind;
    int first_side;
} Row;

typedef struct Side {
    int dof, row;
    int next; /* of the same row */
} Side;

/* An actuator's share of one dof. */
typedef struct Term {
    int actuator, dof;
    int next; /* of the same actuator */
} Term;

typedef struct Actuator {
    int first_term;
} Actuator;

/* Terms on one dof whose sum has one force limit. It is a row if that limit can cut in midstep. */
typedef struct Drive {
    Range terms;
    int row;
} Drive;

/* Type and name of each table of indices. */
#define PLAN_TABLES(X)                                                                             \
    X(Range, levels)                                                                               \
    X(Chain, chains)                                                                               \
    X(Link, links)                                                                                 \
    X(Joint, joints)                                                                               \
    X(Dof, dofs)                                                                                   \
    X(Body, bodies)                                                                                \
    X(Geom, geoms)                                                                                 \
    X(PairGroup, groups)                                                                           \
    X(Pair, pairs)                                                                                 \
    X(Row, rows)                                                                                   \
    X(Side, sides)                                                                                 \
    X(Actuator, actuators)                                                                         \
    X(Term, terms)                                                                                 \
    X(Drive, drives)

/* Type of each table of numbers, and the count that sizes it. */
#define PLAN_PARAMS(X)                                                                             \
    X(TreeParams, trees)                                                                           \
    X(LinkParams, links)                                                                           \
    X(JointParams, joints)                                                                         \
    X(DofParams, dofs)                                                                             \
    X(BodyParams, bodies)                                                                          \
    X(GeomParams, geoms)                                                                           \
    X(PairParams, pairs)                                                                           \
    X(ActuatorParams, actuators)                                                                   \
    X(TermParams, terms)                                                                           \
    X(DriveParams, drives)

typedef struct Counts {
#define X(type, name) int name;
    PLAN_TABLES(X)
#undef X
    int qpos, trees, geom_pose;
    int64_t most_contacts; /* that a world could ever have */
} Counts;

typedef struct Plan {
    Counts count;
    double timestep;
#define X(type, name) type *name;
    PLAN_TABLES(X)
#undef X
#define X(type, count) void *table_of_##type;
    PLAN_PARAMS(X)
#undef X
} Plan;
