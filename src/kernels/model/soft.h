/* Defines the tables of a plan that describe soft bodies. */
#pragma once

#include "kernels/model/mechanism.h"

/* This limit keeps the number of entries in the stiffness matrix within an int. */
enum { MAX_TETS = 1 << 23 };

/* This limit does the same for shells, and lets a float hold the index of a surface triangle. */
enum { MAX_SURFACE_TRIANGLES = 1 << 22 };

/* A shell element acts on its three corners, and on the node beyond each of its edges. */
enum { SHELL_NODES = 6 };

/* A flex is one soft body: a solid of tetrahedra, or a shell of triangles. */
typedef struct Flex {
    Range nodes;
    Range triangles; /* in Plan.surface_triangles */
    int carrier;     /* the link that its pinned nodes move with, or NONE */
    int group;       /* its group for rays, or NONE if rays pass through it */
    int is_shell, self_collides;
    double inertia_box; /* the half-side of the cube that a fluid sees at each node */
} Flex;

/* A node's three words of qpos are its displacement from rest. A fixed node has no link, and no
 * rows in the stiffness matrix. */
typedef struct SoftNode {
    int link, dof, qpos;
    int geom; /* NONE for an interior node */
    int flex;
    int is_pinned;
    Range blocks;    /* its 3 by 3 blocks of the stiffness matrix, in Plan.columns */
    Range corners;   /* the element corners at this node, in Plan.element_corners */
    Range walls;     /* the walls of pressure chambers that have this node first */
    Range triangles; /* its patch: the surface triangles that have this node first */
} SoftNode;

typedef struct Tet {
    int node[4];
    int is_neo_hookean;
} Tet;

/* Node 3 + k of a shell is beyond its edge k, and is NONE at a border. */
typedef struct Shell {
    int node[SHELL_NODES];
    int is_neo_hookean;
} Shell;

typedef struct ElementCorner {
    int element;            /* a tetrahedron or a shell, by the node's flex */
    int place;              /* which of the element's nodes this is */
    int block[SHELL_NODES]; /* the block of each of the element's nodes, within this node's rows */
} ElementCorner;

/* A face is a triangle of nodes, in anticlockwise order as seen from outside the material. */
typedef struct SoftFace {
    int node[3];
    int owner; /* the flex of a surface, or the actuator of a chamber's wall */
} SoftFace;

/* A surface triangle starts at a node that can move, if it has one. Edge k runs from its corner k
 * to the next, and belongs to one of its two triangles. */
typedef struct SurfaceTriangle {
    int node[3];
    int wing[3];     /* the node beyond each edge, or NONE */
    int apex;        /* the fourth node of its tetrahedron, or NONE in a shell */
    int owned_edges; /* a bit for each edge */
} SurfaceTriangle;
