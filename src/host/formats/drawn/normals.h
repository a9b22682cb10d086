/* Computes the normals with which a mesh is shaded. */
#pragma once

#include "host/support/arena.h"
#include "kernels/model/visuals.h"

/* Fills the normals of `shading`. Returns false if memory runs out. */
bool compute_normals(const MeshTriangle *triangles, int count, Arena *arena,
                     TriangleShading *shading);
