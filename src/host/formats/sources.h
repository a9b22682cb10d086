/* A source says where the triangles of a mesh or the texels of a texture are, so that they can be
 * read after the model has been loaded. All that it points to lasts as long as the model. */
#pragma once

#include "host/formats/reader.h"
#include "host/model/assets/mesh.h"

/* A mesh that is not in a file has these lists. The last three may be empty. */
typedef enum MeshList {
    MESH_VERTICES,
    MESH_FACES,
    MESH_TEXCOORDS,
    MESH_FACE_TEXCOORDS,
    MESH_LISTS
} MeshList;

/* Returns the attribute of <mesh> that holds a list. */
static inline const char *mesh_list_name(MeshList list) {
    return (const char *const[]){"vertex", "face", "texcoord", "facetexcoord"}[list];
}

/* The triangles are in a file, in the text of MJCF's attributes, or in a compiled model. */
typedef struct MeshSource {
    Label label;
    MeshOptions options;
    const char *path, *format; /* as for mesh_read() */
    bool is_missing;           /* The path is an address that led to no file. */
    bool uses_colors;          /* whether the file's own colours are drawn */
    const char *texts[MESH_LISTS];
    stx_named_array lists[MESH_LISTS];
} MeshSource;

/* These two have the order of MJCF's choices. */
typedef enum Builtin { BUILTIN_NONE, BUILTIN_GRADIENT, BUILTIN_CHECKER, BUILTIN_FLAT } Builtin;
typedef enum Mark { MARK_NONE, MARK_EDGE, MARK_CROSS, MARK_RANDOM } Mark;

enum { CUBE_FACES = 6 };

/* The grid of a cube's faces in one file has at most this many cells. */
enum { MAX_GRID_CELLS = 12 };

/* The texels are built in, in one file, in a file for each face, or in a compiled model. */
typedef struct TextureSource {
    Builtin builtin;
    Mark mark;
    vec3 colors[2], mark_color;
    double mark_probability;
    int width, height; /* of a built-in or compiled texture, with a cube's faces in a column */
    int channels;
    const char *path, *face_paths[CUBE_FACES];
    int grid_rows, grid_columns;
    char grid_layout[MAX_GRID_CELLS + 1];
    bool flips_columns, flips_rows;
    stx_named_array texels;
} TextureSource;

/* Returns a copy of a path in the model, or NULL if it is NULL or memory runs out. The file is
 * listed if it exists, and is kept if it is in memory. */
const char *keep_file(Reader *r, const char *path);

/* Returns a copy of a source in the model, with its label, texts and file, or NULL. */
const MeshSource *keep_mesh_source(Reader *r, MeshSource source);

/* Adds a mesh that is only drawn. Returns its place among such meshes, or NONE after a failure. */
int add_drawn_mesh(Reader *r, MeshSource source);

/* Numbers the meshes that are only drawn after all others, and prepares the model's cache. */
void finish_sources(Reader *r);
