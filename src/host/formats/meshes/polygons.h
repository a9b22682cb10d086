/* The mesh readers build a mesh corner by corner. Its polygons share no points, and each is
 * triangulated when it ends. */
#pragma once

#include "host/formats/files.h"
#include "host/model/assets/mesh.h"

/* The polygons of a mesh file have at most this many corners in all. */
enum { MAX_MESH_CORNERS = 1 << 24 };

typedef struct CornerAttributes {
    float uv[2];
    uint8_t color[3];
} CornerAttributes;

/* These are the amounts of detail that a reader can be asked for. Each includes those before it. */
typedef enum MeshDetail { DETAIL_SHAPE, DETAIL_TEXCOORDS, DETAIL_COLORS } MeshDetail;

typedef struct Polygons {
    Triangles triangles;
    int capacity; /* the room for points, and for as many triangles */
    int first;    /* the first point of the open polygon */
    Source at;    /* the file and line that are being read */
    MeshDetail detail;
    CornerAttributes *attributes; /* one for each point, unless only the shape is read */
    CornerAttributes next;        /* those of the next corner */
    bool has_texcoords, has_colors;
    const Files *files;
    Arena *arena;
    stx_error *error;
} Polygons;

#define fail_mesh(mesh, ...) fail_at((mesh)->error, STX_ERROR_FILE, (mesh)->at, __VA_ARGS__)

stx_status add_corner(Polygons *mesh, vec3 point);

/* Sets the colour of the corners that follow, from 0 to 1. NULL stands for none. */
void set_color(Polygons *mesh, const double rgb[3]);

/* Sets the texture coordinates of the corners that follow. */
void set_texcoords(Polygons *mesh, double u, double v);

/* Converts a texture coordinate, and replaces one that is out of range by 0. */
static inline float to_texcoord(double value) {
    return fabs(value) < 1e9 ? (float)value : 0;
}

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
