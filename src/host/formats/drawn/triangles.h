/* Reads the triangles of a mesh's source, and turns triangles into a TriangleMesh. */
#pragma once

#include "host/formats/sources.h"

typedef struct DrawnTriangles {
    Triangles triangles;
    /* Each of these is NULL, or has an item for each triangle. */
    TriangleTexcoords *texcoords;
    uint8_t (*colors)[3];
} DrawnTriangles;

/* Gives the triangles with the source's options applied. There are none if it has no faces. */
stx_status read_source_triangles(const Files *files, const MeshSource *source, Arena *arena,
                                 DrawnTriangles *drawn, stx_error *error);

/* Returns one allocation that starts with the mesh, or NULL if memory runs out. */
TriangleMesh *make_triangle_mesh(const DrawnTriangles *drawn, Arena *scratch);
