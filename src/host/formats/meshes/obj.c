/* Reads the vertices and faces of a Wavefront OBJ file, and merges all its objects. Names are not
 * read, so their encoding does not matter. */
#include <stdlib.h>

#include "host/formats/encoding.h"
#include "host/formats/meshes/lines.h"
#include "host/formats/meshes/polygons.h"

typedef struct Vertices {
    vec3 *points;
    int count, seen; /* the vertices in the whole file, and those before this line */
} Vertices;

typedef stx_status LineReader(const char **text, Polygons *mesh, Vertices *vertices);

static stx_status read_lines(const char *text, Polygons *mesh, Vertices *vertices,
                             LineReader *read) {
    vertices->seen = 0;
    for (mesh->at.line = 1; *text; skip_line(&text, mesh))
        if (seek_word(&text, mesh))
            TRY(read(&text, mesh, vertices));
    return STX_OK;
}

static stx_status count_vertex(const char **text, Polygons *mesh, Vertices *vertices) {
    (void)mesh;
    vertices->count += accept_word(text, "v");
    return STX_OK;
}

static stx_status read_vertex(const char **text, Polygons *mesh, Vertices *vertices) {
    return accept_word(text, "v") ? scan_point(text, mesh, &vertices->points[vertices->seen++])
                                  : STX_OK;
}

/* A corner is "vertex/texture/normal", and a negative number counts back from this line. */
static stx_status read_face(const char **text, Polygons *mesh, Vertices *vertices) {
    vertices->seen += accept_word(text, "v");
    if (!accept_word(text, "f"))
        return STX_OK;
    for (; seek_word(text, mesh); *text += word_length(*text)) {
        long number = strtol(*text, NULL, 10);
        long index = number < 0 ? vertices->seen + number : number - 1;
        if (index < 0 || index >= vertices->count)
            return fail_mesh(mesh, "a face names the vertex '%.*s', and there are %d",
                             (int)word_length(*text), *text, vertices->count);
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
    if (!vertices.points)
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
