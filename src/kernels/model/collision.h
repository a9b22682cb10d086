/* The tables of a plan that describe shapes, and which of them may touch. */
#pragma once

#include "kernels/model/mechanism.h"

/* With MuJoCo's numbers. */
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
    X(capsule_box, GEOM_CAPSULE, GEOM_BOX, 4)                                                      \
    X(box_box, GEOM_BOX, GEOM_BOX, 13)

/* Any other pair goes to the general collider or the hollow one, which take one world at a time. */
typedef enum Collider {
#define X(function, first, second, contacts) COLLIDER_##function,
    COLLIDERS(X)
#undef X
        COLLIDER_CONVEX,
    COLLIDER_SDF
} Collider;

enum { MAX_CONVEX_CONTACTS = 8, MAX_SDF_CONTACTS = 48 };

typedef struct Geom {
    alignas(8) GeomType type;
    int pose; /* where its centre and axes are in Pack.geom_pose, or NONE */
    int body, link;
    int asset; /* its hull and sdf, or its height field, or NONE */
    int group; /* for rays; NONE if they pass through it */
    int next;  /* of the same link */
    int flex;  /* the soft body that it is a node of, or NONE */
    int collision_class;  /* in a large world: the geoms of one sort are alike to all that they touch */
} Geom;

/* Two bodies, or two geoms. */
typedef struct IdPair {
    int low, high;
} IdPair;

/* A geom, or a cluster of fixed geoms that are alike in all but pose, size, friction and hull. The
 * geom then stands for them all, and `nodes` is their tree of bounding boxes. */
typedef struct GeomOrBvh {
    int geom;
    Range nodes;
} GeomOrBvh;

/* In depth-first order. */
typedef struct BvhNode {
    int after; /* the first node that is not below this one */
    int item;  /* a geom or a facet; NONE unless it is a leaf */
} BvhNode;

typedef enum BodyConstraintKind {
    CONTACT_FRICTIONLESS, /* one row, along the normal */
    CONTACT_FRICTIONAL,  /* three, in Coulomb's cone */
    CONTACT_TORSIONAL,   /* three of rotation, bounded by the load of the rough contact before it */
    EQ_ORIENTATION,  /* three that hold two orientations together */
    EQ_POINT     /* three that hold two points together */
} BodyConstraintKind;

/* A geom on its group's first link, and what it may touch on the second.
 *
 * A large world has no groups but its bonds'. Its pairs begin with a rule for each two sorts, where
 * the geoms are 0 and 1, or the first is NONE if they never touch. The named pairs follow, by geom.
 */
typedef struct Pair {
    int geom;
    GeomOrBvh other;
    Collider collider;
    BodyConstraintKind kind;
    int swapped;    /* the collider takes the other first */
    int surface[2]; /* friction is the larger of these two's */
    int rolls;      /* it has rolling friction as well as torsional */
} Pair;

/* The pairs of one kind between two links. The first link can move; the second may be NONE. */
typedef struct PairGroup {
    alignas(16) int link[2];
    BodyConstraintKind kind; /* CONTACT_TORSIONAL stands for a rough contact and its spin */
    int in_one_tree;  /* if it is known to be, which saves looking */
    Range pairs;
} PairGroup;

enum { HULL_SEEDS = 27 };

/* A vertex has a range of edges that leave it, and a face a range of corners, anticlockwise. */
typedef struct Hull {
    Range faces;
    int seed[HULL_SEEDS]; /* the farthest vertex in each direction whose parts are -1, 0 or 1 */
} Hull;

typedef struct HalfEdge {
    int to, face;
} HalfEdge;

/* Its geom's size is the two half-widths and the greatest height. */
typedef struct HeightField {
    int rows, columns;
    int first; /* the depth of its base, which its heights follow, row by row */
} HeightField;

typedef enum SdfKind { SDF_BAKED, SDF_DISH, SDF_BOLT, SDF_NUT } SdfKind;

/* Each of these is a bit for a facet's first corner or edge, and two more follow. A corner or an
 * edge that can touch belongs to one facet. A ridge is such an edge where the surface bends away,
 * and at a crease it bends up.
 */
enum { OWNS_CORNER = 0, OWNS_EDGE = 3, OWNS_RIDGE = 6, HAS_CREASE = 9 };

/* A triangle, anticlockwise from outside. */
typedef struct Facet {
    int corner[3];
    int wing[3]; /* the far corner of the facet beyond the edge that leaves each */
    int roles;
} Facet;

/* A vertex has a fan: its range of `neighbours`. A cell of the grid holds its nearest facet. */
#define SDF_TABLES(X)                                                                              \
    X(Facet, facets)                                                                               \
    X(Range, fans)                                                                                 \
    X(int, neighbours)                                                                             \
    X(BvhNode, branches)                                                                              \
    X(int, cells)

/* Type, name, and the table above that each has a row for each row of. */
#define SDF_PARAMS(X)                                                                              \
    X(FacetParams, normals, facets)                                                                \
    X(PointParams, points, fans)                                                                   \
    X(BranchParams, boxes, branches)                                                               \
    X(CellParams, distances, cells)

/* There is one for each hull, which is empty unless the geoms are sdfs. Its rows of those tables
 * count from its own first ones. */
typedef struct Sdf {
    SdfKind kind;
#define X(type, name) Range name;
    SDF_TABLES(X)
#undef X
    int grid[3];
} Sdf;
