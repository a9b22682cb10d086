/* Reads the triangles of an STL, OBJ or COLLADA file. These readers are our own because a damaged
 * file must give a message, and Assimp crashes or leaks on many. */
#pragma once

#include "host/formats/files.h"
#include "host/model/assets/mesh.h"

/* `format` is "stl", "obj" or "dae", or NULL to go by the extension. */
stx_status mesh_read(const Files *files, const char *path, const char *format, Source referrer,
                     Arena *arena, Triangles *triangles, stx_error *error);
