/* Generates, transforms and checks the meshes from which soft bodies are made. */
#pragma once

#include "host/model/assets/mesh.h"
#include "host/model/model.h"

/* An element counts as flat unless its quality exceeds this ratio. */
#define MIN_ELEMENT_QUALITY 1e-7

/* A mesh has tetrahedra or triangles. With neither, its points are those of a rod, in order. */
typedef struct FlexMesh {
    int point_count, tet_count, triangle_count;
    vec3 *points;
    int (*tets)[4];
    int (*triangles)[3];
} FlexMesh;

/* Makes a box about the origin, with `counts` points along the axes. The z index varies fastest.
 * A count of 1 along z gives triangles, and along y too a rod. Returns false if memory runs out. */
bool make_flex_grid(const int counts[3], vec3 spacing, Arena *arena, FlexMesh *mesh);

/* Maps such a grid onto the ellipsoid inside its box. Each shell of points becomes an ellipsoid. */
void map_grid_to_ellipsoid(FlexMesh *mesh);

/* Scales, rotates and then translates the points. */
void transform_flex_mesh(FlexMesh *mesh, vec3 scale, quat rotation, vec3 translation);

/* Returns an element's signed volume, divided by the cube of its longest edge. */
double tet_quality(const FlexMesh *mesh, const int corners[4]);

/* Returns a triangle's area, divided by the square of its longest edge. */
double triangle_quality(const FlexMesh *mesh, const int corners[3]);

/* Makes a shell of a file's triangles. Equal points are merged, and numbered in the order of their
 * first mention. Returns false if memory runs out. */
bool make_shell_mesh(Triangles file, Arena *arena, FlexMesh *mesh);

/* Flips the elements if there are several and all are inverted, since a whole mesh may follow the
 * other convention of handedness. */
void orient_tets(FlexMesh *mesh);
