/* Reads the diffuse colours of an OBJ file's material library. */
#pragma once

#include "host/formats/meshes/polygons.h"

typedef struct MaterialLibrary {
    NameTable names;
    double (*colors)[3];
} MaterialLibrary;

/* Reads the library that `name`, the rest of a line, names. One that cannot be read is empty, so
 * only a lack of memory is a failure. */
stx_status read_material_library(const Polygons *mesh, const char *name, MaterialLibrary *library);

/* Returns the path of the library that the start of an OBJ file names, or NULL. */
const char *find_material_library(const Files *files, const char *path, Arena *arena);
