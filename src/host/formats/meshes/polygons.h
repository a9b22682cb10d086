/* The mesh readers build a mesh corner by corner. Its polygons share no points, and each is
 * triangulated when it ends. */
#pragma once

#include "host/formats/files.h"
#include "host/model/assets/mesh.h"

/* The polygons of a mesh file have at most this many corners in all. */
enum { MAX_MESH_CORNERS = 1 << 24 };

typedef struct Polygons {
    Triangles triangles;
    int capacity; /* the room for points, and for as many triangles */
    int first;    /* the first point of the open polygon */
    Source at;    /* the file and line that are being read */
    const Files *files;
    Arena *arena;
    stx_error *error;
} Polygons;

#define fail_mesh(mesh, ...) fail_at((mesh)->error, STX_ERROR_FILE, (mesh)->at, __VA_ARGS__)

stx_status add_corner(Polygons *mesh, vec3 point);

/* Triangulates the open polygon, or drops it if it has fewer than three corners. */
stx_status end_polygon(Polygons *mesh);

/* Reads a finite number and moves `*text` past it. A decimal comma is accepted, since some
 * exporters write one. */
bool scan_number(const char **text, double *value);

/* Each reader adds the faces of a file to an empty mesh. */
stx_status read_stl(Bytes file, Polygons *mesh);
stx_status read_obj(Bytes file, Polygons *mesh);
stx_status read_collada(Bytes file, Polygons *mesh);
stx_status read_msh(Bytes file, Polygons *mesh);
stx_status read_ply(Bytes file, Polygons *mesh);
stx_status read_gltf(Bytes file, Polygons *mesh);
