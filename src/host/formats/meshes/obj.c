/* Reads the vertices and faces of a Wavefront OBJ file, and merges all its objects. Names are only
 * compared, so their encoding does not matter. */
#include <stdlib.h>

#include "host/formats/encoding.h"
#include "host/formats/meshes/lines.h"
#include "host/formats/meshes/mtl.h"

typedef struct Vertices {
    vec3 *points;
    int count, seen; /* the vertices in the whole file, and those before this line */
    double (*texcoords)[2];
    int texcoord_count, texcoords_seen;
    MaterialLibrary library;
} Vertices;

typedef stx_status LineReader(const char **text, Polygons *mesh, Vertices *vertices);

static stx_status read_lines(const char *text, Polygons *mesh, Vertices *vertices,
                             LineReader *read) {
    vertices->seen = vertices->texcoords_seen = 0;
    for (mesh->at.line = 1; *text; skip_line(&text, mesh))
        if (seek_word(&text, mesh))
            TRY(read(&text, mesh, vertices));
    return STX_OK;
}

static bool accept_texcoords(const char **text, const Polygons *mesh) {
    return mesh->detail >= DETAIL_TEXCOORDS && accept_word(text, "vt");
}

static stx_status count_vertex(const char **text, Polygons *mesh, Vertices *vertices) {
    vertices->count += accept_word(text, "v");
    vertices->texcoord_count += accept_texcoords(text, mesh);
    return STX_OK;
}

/* Texture coordinates only affect the colours, so one that cannot be read is 0. */
static stx_status read_vertex(const char **text, Polygons *mesh, Vertices *vertices) {
    if (accept_word(text, "v"))
        return scan_point(text, mesh, &vertices->points[vertices->seen++]);
    if (accept_texcoords(text, mesh)) {
        double *uv = vertices->texcoords[vertices->texcoords_seen++];
        for (int k = 0; k < 2 && seek_word(text, mesh); k++)
            if (!scan_number(text, &uv[k]))
                uv[k] = 0;
    } else if (mesh->detail == DETAIL_COLORS && !vertices->library.colors &&
               accept_word(text, "mtllib")) {
        return read_material_library(mesh, *text, &vertices->library);
    }
    return STX_OK;
}

static stx_status use_material(const char *text, Polygons *mesh, const MaterialLibrary *library) {
    const char *name = scan_name(text, mesh->arena);
    if (!name)
        return fail_memory(mesh->error);
    int index = name_find(&library->names, name);
    set_color(mesh, index < 0 ? NULL : library->colors[index]);
    return STX_OK;
}

/* OBJ counts v from the bottom of an image, and MuJoCo from its top. */
static void use_texcoords(const char *text, Polygons *mesh, const Vertices *vertices) {
    long number = text[0] == '/' && word_length(text) > 1 ? strtol(text + 1, NULL, 10) : 0;
    long index = number < 0 ? vertices->texcoords_seen + number : number - 1;
    if (index >= 0 && index < vertices->texcoord_count)
        set_texcoords(mesh, vertices->texcoords[index][0], 1 - vertices->texcoords[index][1]);
    else
        mesh->next.uv[0] = mesh->next.uv[1] = 0;
}

/* A corner is "vertex/texture/normal", and a negative number counts back from this line. */
static stx_status read_face(const char **text, Polygons *mesh, Vertices *vertices) {
    vertices->seen += accept_word(text, "v");
    vertices->texcoords_seen += accept_texcoords(text, mesh);
    if (vertices->library.colors && accept_word(text, "usemtl"))
        return use_material(*text, mesh, &vertices->library);
    if (!accept_word(text, "f"))
        return STX_OK;
    for (; seek_word(text, mesh); *text += word_length(*text)) {
        char *rest = NULL;
        long number = strtol(*text, &rest, 10);
        long index = number < 0 ? vertices->seen + number : number - 1;
        if (index < 0 || index >= vertices->count)
            return fail_mesh(mesh, "a face names the vertex '%.*s', and there are %d",
                             (int)word_length(*text), *text, vertices->count);
        if (vertices->texcoord_count)
            use_texcoords(rest, mesh, vertices);
        TRY(add_corner(mesh, vertices->points[index]));
    }
    return end_polygon(mesh);
}

stx_status read_obj(Bytes file, Polygons *mesh) {
    DecodedText decoded;
    Vertices vertices = {0};
    TRY(decode_text(file, NULL, mesh->at, mesh->arena, &decoded, mesh->error));
    TRY(read_lines(decoded.text, mesh, &vertices, count_vertex));
    vertices.points = ARENA_ARRAY(mesh->arena, vec3, vertices.count);
    vertices.texcoords =
        arena_allocate(mesh->arena, (size_t)vertices.texcoord_count, sizeof *vertices.texcoords);
    if (!vertices.points || !vertices.texcoords)
        return fail_memory(mesh->error);
    TRY(read_lines(decoded.text, mesh, &vertices, read_vertex));
    TRY(read_lines(decoded.text, mesh, &vertices, read_face));
    mesh->triangles.listed = vertices.points;
    mesh->triangles.listed_count = vertices.count;
    /* A file without faces stands for the convex hull of its vertices. */
    for (int i = 0; !mesh->triangles.count && i < vertices.count; i++)
        TRY(add_corner(mesh, vertices.points[i]));
    return STX_OK;
}
