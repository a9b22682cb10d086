/* Reads the tetrahedra of a Gmsh file in format 2.2 or 4.1, as text or binary. */
#pragma once

#include "host/formats/files.h"
#include "host/model/soft/flex_mesh.h"

/* Drops the points that no tetrahedron uses, and keeps the order of the others. */
stx_status gmsh_read(const Files *files, const char *path, Source referrer, Arena *arena,
                     FlexMesh *mesh, stx_error *error);
