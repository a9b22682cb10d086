/* Reads the triangles of a mesh file. Assimp reads glTF. The other readers are our own, because a
 * damaged file must give a message, and Assimp's readers of those formats crash or hang on many. */
#pragma once

#include "host/formats/meshes/polygons.h"

/* `format` is an extension such as "stl", or NULL to take that of the path. */
stx_status mesh_read(const Files *files, const char *path, const char *format, Source referrer,
                     Arena *arena, Triangles *triangles, stx_error *error);

/* Reads the file at `mesh->at` into a mesh that has only its detail, files, arena and error. */
stx_status polygons_read(Polygons *mesh, const char *format, Source referrer);
