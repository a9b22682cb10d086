/* Generates, transforms and checks the tetrahedral meshes from which soft bodies are made. */
#pragma once

#include "host/model/model.h"

/* An element counts as flat unless its tet_quality() exceeds this ratio. */
#define MIN_TET_QUALITY 1e-7

typedef struct TetMesh {
    int point_count, tet_count;
    vec3 *points;
    int (*tets)[4];
} TetMesh;

/* Makes a box about the origin, with `counts` points along the axes. The z index varies fastest.
 * Returns false if memory runs out. */
bool make_tet_grid(const int counts[3], vec3 spacing, Arena *arena, TetMesh *mesh);

/* Maps such a grid onto the ellipsoid inside its box. Each shell of points becomes an ellipsoid. */
void map_grid_to_ellipsoid(TetMesh *mesh);

/* Scales, rotates and then translates the points. */
void transform_tet_mesh(TetMesh *mesh, vec3 scale, quat rotation, vec3 translation);

/* Returns an element's signed volume, divided by the cube of its longest edge. */
double tet_quality(const TetMesh *mesh, const int corners[4]);

/* Flips the elements if there are several and all are inverted, since a whole mesh may follow the
 * other convention of handedness. */
void orient_tets(TetMesh *mesh);
