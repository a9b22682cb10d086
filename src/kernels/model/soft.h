/* Defines the tables of a plan that describe soft bodies. */
#pragma once

#include "kernels/model/mechanism.h"

/* This limit keeps the number of entries in the stiffness matrix within an int. */
enum { MAX_TETS = 1 << 23 };

/* A flex is one soft body. */
typedef struct Flex {
    Range nodes;
    int self_collides;
} Flex;

/* A node's three words of qpos are its displacement from rest. A fixed node has no link, and no
 * rows in the stiffness matrix. */
typedef struct SoftNode {
    int link, dof, qpos;
    int geom;      /* NONE for an interior node */
    Range blocks;  /* its 3 by 3 blocks of the stiffness matrix, in Plan.columns */
    Range corners; /* the element corners at this node, in Plan.tet_corners */
    Range walls;   /* the walls of pressure chambers that have this node first */
} SoftNode;

typedef struct Tet {
    int node[4];
    int is_neo_hookean;
} Tet;

typedef struct TetCorner {
    int tet;
    int place;    /* which corner of the tetrahedron, from 0 to 3 */
    int block[4]; /* the block of each of the element's nodes, within this node's rows */
} TetCorner;

/* A face is a triangle of nodes, in anticlockwise order as seen from outside the material. */
typedef struct SoftFace {
    int node[3];
    int owner; /* the flex of a surface triangle, or the actuator of a chamber's wall */
} SoftFace;
