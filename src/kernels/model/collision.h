/* The tables of a plan that describe shapes, and which of them may touch. */
#pragma once

#include "kernels/model/mechanism.h"

/* The rows are in MuJoCo's order, since users see the numbers. */
/* clang-format off */
#define GEOM_TYPES(X) \
/*    name            ground  primitive  mesh */ \
    X(GEOM_PLANE,     1,      0,         0) \
    X(GEOM_HFIELD,    1,      0,         0) \
    X(GEOM_SPHERE,    0,      1,         0) \
    X(GEOM_CAPSULE,   0,      1,         0) \
    X(GEOM_ELLIPSOID, 0,      1,         0) \
    X(GEOM_CYLINDER,  0,      1,         0) \
    X(GEOM_BOX,       0,      1,         0) \
    X(GEOM_MESH,      0,      0,         1) \
    X(GEOM_SDF,       0,      0,         1)
/* clang-format on */

typedef enum GeomType { GEOM_TYPES(ENUMERATOR) } GeomType;

/* Ground cannot move, has no bounding sphere, and is always the second geom of a pair. */
STX_HOST_DEVICE bool is_ground(GeomType type) {
    return HAS_TRAIT(GEOM_TYPES, 1, type);
}

/* A primitive is a bounded shape that its size alone defines. */
STX_HOST_DEVICE bool is_primitive(GeomType type) {
    return HAS_TRAIT(GEOM_TYPES, 2, type);
}

/* A geom with a mesh has a convex hull as its asset. */
STX_HOST_DEVICE bool has_mesh(GeomType type) {
    return HAS_TRAIT(GEOM_TYPES, 3, type);
}

/* The colliders in closed form, which work on all lanes at once. */
/* clang-format off */
#define COLLIDERS(X) \
/*    function         first         second        max_contacts  sphere_swept */ \
    X(sphere_plane,    GEOM_SPHERE,  GEOM_PLANE,   1,            0) \
    X(capsule_plane,   GEOM_CAPSULE, GEOM_PLANE,   2,            0) \
    X(box_plane,       GEOM_BOX,     GEOM_PLANE,   8,            0) \
    X(sphere_sphere,   GEOM_SPHERE,  GEOM_SPHERE,  1,            1) \
    X(capsule_sphere,  GEOM_CAPSULE, GEOM_SPHERE,  1,            1) \
    X(capsule_capsule, GEOM_CAPSULE, GEOM_CAPSULE, 3,            1) \
    X(sphere_box,      GEOM_SPHERE,  GEOM_BOX,     1,            0) \
    X(capsule_box,     GEOM_CAPSULE, GEOM_BOX,     4,            0) \
    X(box_box,         GEOM_BOX,     GEOM_BOX,     13,           0)
/* clang-format on */

/* Any other pair goes to the general collider or the hollow one, which take one world at a time. */
typedef enum Collider {
#define X(function, ...) COLLIDER_##function,
    COLLIDERS(X)
#undef X
        COLLIDER_CONVEX,
    COLLIDER_SDF
} Collider;

STX_HOST_DEVICE bool has_closed_form(Collider collider) {
    return collider != COLLIDER_CONVEX && collider != COLLIDER_SDF;
}

/* Returns whether both shapes of a collider are spheres or capsules. */
STX_HOST_DEVICE bool is_sphere_swept_pair(Collider collider) {
#define X(function, first, second, max_contacts, sphere_swept)                                     \
    | (unsigned)(sphere_swept) << COLLIDER_##function
    return (0U COLLIDERS(X)) >> collider & 1U;
#undef X
}

enum { MAX_CONVEX_CONTACTS = 8, MAX_SDF_CONTACTS = 48 };

typedef struct Geom {
    alignas(8) GeomType type;
    int pose; /* where its centre and axes are in Pack.geom_pose, or NONE */
    int body, link;
    int asset;           /* its hull and sdf, or its height field, or NONE */
    int group;           /* for rays; NONE if they pass through it */
    int next;            /* of the same link */
    int flex;            /* the soft body that it is a node of, or NONE */
    int collision_class; /* in a large world: the geoms of one sort are alike to all that they touch
                          */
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

/* A frictionless contact has one row, along its normal, and every other kind has three. A torsional
 * constraint holds the torsional and rolling friction of the frictional contact before it. A
 * connect is an EQ_POINT, and a weld is that and an EQ_ORIENTATION. */
/* clang-format off */
#define BODY_CONSTRAINT_KINDS(X) \
/*    name                  contact  equality  angular */ \
    X(CONTACT_FRICTIONLESS, 1,       0,        0) \
    X(CONTACT_FRICTIONAL,   1,       0,        0) \
    X(CONTACT_TORSIONAL,    0,       0,        1) \
    X(EQ_ORIENTATION,       0,       1,        1) \
    X(EQ_POINT,             0,       1,        0)
/* clang-format on */

typedef enum BodyConstraintKind { BODY_CONSTRAINT_KINDS(ENUMERATOR) } BodyConstraintKind;

/* A contact has a separation and a normal impulse, and counts in ncon. */
STX_HOST_DEVICE bool is_contact(BodyConstraintKind kind) {
    return HAS_TRAIT(BODY_CONSTRAINT_KINDS, 1, kind);
}

STX_HOST_DEVICE bool is_equality(BodyConstraintKind kind) {
    return HAS_TRAIT(BODY_CONSTRAINT_KINDS, 2, kind);
}

/* An angular constraint exerts a torque and no force. */
STX_HOST_DEVICE bool is_angular(BodyConstraintKind kind) {
    return HAS_TRAIT(BODY_CONSTRAINT_KINDS, 3, kind);
}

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
    int in_one_tree;         /* if it is known to be, which saves looking */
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

/* clang-format off */
#define SDF_KINDS(X) \
/*    name       threaded */ \
    X(SDF_BAKED, 0) \
    X(SDF_DISH,  0) \
    X(SDF_BOLT,  1) \
    X(SDF_NUT,   1)
/* clang-format on */

typedef enum SdfKind { SDF_KINDS(ENUMERATOR) } SdfKind;

STX_HOST_DEVICE bool is_threaded(SdfKind kind) {
    return HAS_TRAIT(SDF_KINDS, 1, kind);
}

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
    X(BvhNode, branches)                                                                           \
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
