/* Defines the tables of a plan that describe shapes, and which of them may collide. */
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

/* This table lists the colliders that have a closed form, and so work on all lanes at once. */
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
    X(sphere_cylinder, GEOM_SPHERE,  GEOM_CYLINDER, 1,           0) \
    X(capsule_box,     GEOM_CAPSULE, GEOM_BOX,     4,            0) \
    X(box_box,         GEOM_BOX,     GEOM_BOX,     13,           0)
/* clang-format on */

/* Any other pair goes to the convex collider, or to the SDF collider, which takes one world at a
 * time. */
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

/* Returns whether a collider costs far more than a test of the bounding boxes. */
STX_HOST_DEVICE bool is_costly(Collider collider) {
    return !has_closed_form(collider) || collider == COLLIDER_box_box;
}

/* Returns whether both shapes of a collider are spheres or capsules. */
STX_HOST_DEVICE bool is_sphere_swept_pair(Collider collider) {
#define X(function, first, second, max_contacts, sphere_swept)                                     \
    | (unsigned)(sphere_swept) << COLLIDER_##function
    return (0U COLLIDERS(X)) >> collider & 1U;
#undef X
}

enum {
    MAX_CONVEX_CONTACTS = 8, /* the most contacts that the convex collider gives one pair */
    MAX_SDF_CONTACTS =
        120, /* the most contacts that the SDF collider gives one pair: a nut and its bolt */
    SDF_PAIR_CONTACTS = 48, /* the most of any other two SDFs */
};

/* Rays tell this many groups of geoms apart, as in MuJoCo. */
enum { RAY_GROUPS = 6 };

typedef struct Geom {
    alignas(8) GeomType type;
    int pose; /* the offset of its centre and axes in Pack.geom_pose, or NONE */
    int body, link;
    int asset;           /* the index of its hull and SDF, or of its height field; or NONE */
    int triangle_mesh;   /* what rays see of a mesh, or NONE */
    int group;           /* its group for rays, or NONE if rays pass through it */
    int next;            /* the next colliding geom of the same link */
    int node;            /* the soft node that it is the sphere of, or NONE */
    int collision_class; /* its class in a large world, which selects its pair templates */
} Geom;

/* An IdPair holds the ids of two bodies or of two geoms, in order. */
typedef struct IdPair {
    int low, high;
} IdPair;

STX_INLINE IdPair make_id_pair(int a, int b) {
    IdPair pair = {a < b ? a : b, a < b ? b : a};
    return pair;
}

STX_INLINE int compare_id_pairs(IdPair a, IdPair b) {
    return a.low != b.low ? a.low - b.low : a.high - b.high;
}

/* Returns the index of a pair, or NONE. */
STX_INLINE int find_id_pair(const IdPair *sorted, int count, IdPair wanted) {
    for (int low = 0, high = count; low < high;) {
        int middle = (low + high) >> 1, order = compare_id_pairs(sorted[middle], wanted);
        if (order == 0)
            return middle;
        low = order < 0 ? middle + 1 : low;
        high = order < 0 ? high : middle;
    }
    return NONE;
}

/* A GeomOrBvh is one geom, or a bounding volume hierarchy (BVH) of static geoms that differ only in
 * pose, size, friction and asset. In a BVH, `geom` stands for them all and `nodes` is their tree.
 */
typedef struct GeomOrBvh {
    int geom;
    Range nodes;
} GeomOrBvh;

STX_HOST_DEVICE bool is_bvh(const GeomOrBvh *geoms) {
    return geoms->nodes.end > geoms->nodes.first;
}

/* The nodes of a BVH are stored in depth-first order. */
typedef struct BvhNode {
    int after; /* the first node that is not below this one */
    int item;  /* a leaf's geom or facet; NONE for an inner node */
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

/* A pair is a geom on its group's first link, and what it may touch on the second.
 *
 * A large world has no groups but those of its body equalities. Its pairs begin with a template for
 * each two collision classes, in which the geoms are 0 and 1, or the first is NONE if the classes
 * never collide. The named pairs follow, sorted by geom. */
typedef struct Pair {
    int geom;
    GeomOrBvh other;
    Collider collider;
    BodyConstraintKind kind;
    int swapped;              /* whether the collider takes `other` as its first shape */
    int surface[2];           /* two rows of FrictionParams, of which the larger friction applies */
    int has_rolling_friction; /* whether rolling friction acts as well as torsional */
    int search_length; /* in a packed world, about how many cells or facets a subgroup could share
                        */
} Pair;

/* A group is the pairs of one kind between two links. The first link can move; the second may be
 * NONE. */
typedef struct PairGroup {
    alignas(16) int link[2];
    BodyConstraintKind kind; /* CONTACT_TORSIONAL adds a torsional constraint to the contact */
    int in_one_tree;         /* whether the links are known to share a tree, which saves a lookup */
    Range pairs;
    Range nodes; /* its hierarchy, which is empty if it has few pairs */
} PairGroup;

/* A group of many pairs has a hierarchy over runs of them, stored in depth-first order. A node has
 * one bounding sphere for the geoms of its pairs on each link. */
typedef struct PairNode {
    Range pairs;
    int after; /* the first node that is not below this one */
} PairNode;

/* In a convex hull, a vertex has a range of edges that leave it, and a face has a range of corners
 * in anticlockwise order.
 *
 * A hull's support map is a cube map of directions. Each cell lists the vertices that may be
 * farthest in one of its directions. The cube's faces are +x, +y, +z, -x, -y and -z, and each is a
 * square grid over the next two axes. */
typedef struct Hull {
    Range faces;
    int first_cell, resolution; /* the map's start in `support_cells`, and its cells on a side */
} Hull;

/* A vector load may read this many words past a cell's coordinates. */
enum { SUPPORT_PADDING = 16 };

typedef struct HalfEdge {
    int to, face; /* the vertex that it leads to, and the face that it borders */
} HalfEdge;

/* The size of a height field's geom is the two half-widths and the greatest height. Its words in
 * HeightParams are:
 *
 *   - the depth of the base;
 *   - the heights, row by row;
 *   - at each cell's first corner, a bit for each of its active edges (see height_field.h);
 *   - a pyramid, whose level k has the greatest height of each tile of 2^k by 2^k cells, from k = 1
 *     until one tile is left. */
typedef struct HeightField {
    int rows, columns;
    int first; /* its start in HeightParams */
} HeightField;

/* Returns the tiles along one side of a level of the pyramid, for a side of so many heights. */
STX_HOST_DEVICE int count_pyramid_tiles(int heights, int level) {
    return ((heights - 2) >> level) + 1;
}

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

/* These are bit positions in Facet.roles. Each is the bit of the first corner or edge, and those of
 * the other two follow it. A corner or an edge that can make contact is owned by one facet. A ridge
 * is such an edge where the surface is convex, and a crease is an edge where it is concave. */
enum { OWNS_CORNER = 0, OWNS_EDGE = 3, OWNS_RIDGE = 6, HAS_CREASE = 9 };

/* A facet is a triangle of an SDF shape's surface, anticlockwise as seen from outside. */
typedef struct Facet {
    int corner[3];
    int wing[3]; /* the far corner of the adjacent facet, across the edge from each corner */
    int roles;
} Facet;

/* These are the index tables of SDF shapes. A vertex's fan is its range of `neighbours`, `branches`
 * is a BVH of the facets, and each cell of the grid holds its nearest facet. */
#define SDF_TABLES(X)                                                                              \
    X(Facet, facets)                                                                               \
    X(Range, fans)                                                                                 \
    X(int, neighbours)                                                                             \
    X(BvhNode, branches)                                                                           \
    X(int, cells)

/* Each row gives the type and name of a number table, and the index table that it parallels. */
#define SDF_PARAMS(X)                                                                              \
    X(FacetParams, normals, facets)                                                                \
    X(PointParams, points, fans)                                                                   \
    X(BranchParams, boxes, branches)                                                               \
    X(CellParams, distances, cells)

/* Each hull has an Sdf, which is empty unless the hull's geoms are SDF shapes. Indices within its
 * tables are relative to its own first rows. */
typedef struct Sdf {
    SdfKind kind;
#define X(type, name) Range name;
    SDF_TABLES(X)
#undef X
    int grid[3]; /* the size of a baked grid along each axis */
} Sdf;
