/* The triangles of an STL, OBJ or COLLADA file. The readers are our own because a damaged file must
 * end in a message: Assimp crashes or leaks on many. */
#pragma once

#include "host/formats/files.h"
#include "host/model/assets/mesh.h"

/* `format` is "stl", "obj" or "dae", or NULL to go by the extension. */
stx_status mesh_read(const Files *files, const char *path, const char *format, Source wanted_at,
                     Arena *arena, Triangles *triangles, stx_error *error);
