/* The tables of a plan that describe soft bodies. */
#pragma once

#include "kernels/model/mechanism.h"

/* Which keeps the entries of the stiffness matrix within an int. */
enum { MAX_TETS = 1 << 23 };

typedef struct Flex {
    Range nodes;
    int self_collides;
} Flex;

/* Its three positions are its displacement. A fixed one has no link, and no row in the matrix. */
typedef struct SoftNode {
    int link, dof, qpos;
    int geom;      /* NONE inside */
    Range blocks;  /* of its row of the matrix, as `columns` */
    Range corners; /* that it is, as `tet_corners` */
    Range walls;   /* of chambers, each with this node first */
} SoftNode;

typedef struct Tet {
    int node[4];
    int is_neo_hookean;
} Tet;

typedef struct TetCorner {
    int tet, place;
    int block[4]; /* of each of the element's nodes, within the row of this one */
} TetCorner;

/* Anticlockwise from outside the material. */
typedef struct SoftFace {
    int node[3];
    int owner; /* the flex of a skin, or the actuator of a wall */
} SoftFace;
