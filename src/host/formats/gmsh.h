/* The tetrahedra of a Gmsh file, in format 2.2 or 4.1, as text or binary. */
#pragma once

#include "host/formats/files.h"

typedef struct TetMesh {
    int point_count, tet_count;
    vec3 *points;
    int (*tets)[4];
} TetMesh;

/* Points that no tetrahedron has are dropped, and the others keep their order. */
stx_status gmsh_read(const Files *files, const char *path, Source wanted_at, Arena *arena,
                     TetMesh *mesh, stx_error *error);
