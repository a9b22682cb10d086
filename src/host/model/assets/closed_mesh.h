/* From triangles as files have them to a closed surface. */
#pragma once

#include "host/model/assets/mesh.h"

/* The edge that leaves a triangle's corner, with the lower of its points first. */
typedef struct MeshEdge {
    int point[2];
    int triangle, corner;
} MeshEdge;

/* Three for each triangle, with those that join the same points together. NULL without memory. */
MeshEdge *list_edges(const Triangles *t, Arena *arena);

/* How many from this one on join its points. */
int count_alike(const MeshEdge *edge, const MeshEdge *end);

/* Joins points that coincide, drops triangles that have one twice or that repeat, and turns the
 * rest outward. It fails if the surface has a hole. The new points are in `arena`. */
stx_status close_mesh(Triangles *t, Label label, Arena *arena, stx_error *error);
