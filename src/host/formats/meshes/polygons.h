/* A mesh that is gathered corner by corner. Its polygons share no points, and are cut into
 * triangles as they end. */
#pragma once

#include "host/model/assets/mesh.h"

enum { MAX_MESH_CORNERS = 1 << 24, MAX_CONCAVE_CORNERS = 1024 };

typedef struct Polygons {
    Triangles triangles;
    int room;  /* for points, and for as many triangles */
    int first; /* the first point of the open polygon */
    Source at; /* how far the file has been read */
    Arena *arena;
    stx_error *error;
} Polygons;

#define fail_mesh(mesh, ...) fail_at((mesh)->error, STX_ERROR_FILE, (mesh)->at, __VA_ARGS__)

stx_status add_corner(Polygons *mesh, vec3 point);

/* One with fewer than three corners is dropped. */
stx_status end_polygon(Polygons *mesh);

/* Moves `*text` past a finite number, if one starts there. Some exporters write a decimal comma. */
bool scan_number(const char **text, double *value);
