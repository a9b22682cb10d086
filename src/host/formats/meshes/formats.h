/* Each adds the faces of a file to an empty mesh. */
#pragma once

#include "host/formats/files.h"
#include "host/formats/meshes/polygons.h"

stx_status read_stl(Bytes file, Polygons *mesh);
stx_status read_obj(Bytes file, Polygons *mesh);
stx_status read_collada(Bytes file, Polygons *mesh);
