/* These functions repair the triangles of a file into a closed, outward-facing surface. */
#pragma once

#include "host/model/assets/mesh.h"

/* Two points coincide if they round to the same cell. */
typedef struct RoundedPoint {
    double cell[3];
    int point;
} RoundedPoint;

int compare_rounded(const RoundedPoint *a, const RoundedPoint *b);

/* Returns the points sorted by cell and then by index, or NULL if memory runs out. */
RoundedPoint *sort_points(const vec3 *points, int count, Arena *arena);

/* A MeshEdge is the edge that leaves a triangle's corner. Its lower point comes first. */
typedef struct MeshEdge {
    int point[2];
    int triangle, corner;
} MeshEdge;

/* Returns three edges for each triangle, sorted so that those that join the same points are
 * adjacent. Returns NULL if memory runs out. */
MeshEdge *list_edges(const Triangles *t, Arena *arena);

/* Counts the edges, from `edge` on, that join the same two points. */
int count_coincident(const MeshEdge *edge, const MeshEdge *end);

/* Welds coincident points, drops degenerate and repeated triangles, and orients the rest outward.
 * Fails if the surface has a hole. The new points are in `arena`. */
stx_status close_mesh(Triangles *t, Label label, Arena *arena, stx_error *error);
