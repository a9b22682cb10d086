/* Builds the bounding volume hierarchy of a triangle mesh. */
#pragma once

#include "host/support/arena.h"
#include "kernels/model/visuals.h"

typedef struct MeshBvh {
    MeshNode *nodes;
    int node_count;
    int *order; /* for each place in the leaves, the index of the triangle that belongs there */
} MeshBvh;

/* There must be at least one triangle. Returns false if memory runs out. */
bool build_mesh_bvh(const MeshTriangle *triangles, int count, Arena *arena, MeshBvh *bvh);
