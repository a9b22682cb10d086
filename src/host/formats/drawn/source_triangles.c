/* Reads a mesh's triangles from its file, from MJCF's attributes or from a compiled model. */
#include <string.h>

#include "host/formats/drawn/triangles.h"
#include "host/formats/meshes/mesh_file.h"
#include "host/formats/named_array.h"

static stx_status read_file(const Files *files, const MeshSource *source, Arena *arena,
                            DrawnTriangles *drawn, stx_error *error) {
    Polygons mesh = {.at = {source->path, 0},
                     .detail = source->uses_colors ? DETAIL_COLORS : DETAIL_TEXCOORDS,
                     .files = files,
                     .arena = arena,
                     .error = error};
    if (source->is_missing)
        return fail_at(error, STX_ERROR_FILE, source->label.source, "%s is not found",
                       source->path);
    TRY(polygons_read(&mesh, source->format, source->label.source));
    const Triangles *t = &mesh.triangles;
    *drawn = (DrawnTriangles){
        *t, mesh.has_texcoords ? ARENA_ARRAY(arena, TriangleTexcoords, t->count) : NULL,
        mesh.has_colors ? arena_allocate(arena, (size_t)t->count, sizeof *drawn->colors) : NULL};
    for (int i = 0; drawn->texcoords && i < t->count; i++)
        for (int k = 0; k < 3; k++)
            memcpy(drawn->texcoords[i].uv[k], mesh.attributes[t->corners[i][k]].uv,
                   sizeof mesh.next.uv);
    for (int i = 0; drawn->colors && i < t->count; i++)
        memcpy(drawn->colors[i], mesh.attributes[t->corners[i][0]].color, sizeof *drawn->colors);
    return arena->exhausted ? fail_memory(error) : STX_OK;
}

static stx_status parse_list(const MeshSource *source, MeshList which, Arena *arena,
                             stx_named_array *list, stx_error *error) {
    const char *attributes[] = {mesh_list_name(which), source->texts[which], NULL};
    XmlNode node = {.tag = "mesh", .attributes = attributes, .source = source->label.source};
    Reader r = {.scratch = arena, .error = error};
    double *values = NULL;
    int width = which == MESH_TEXCOORDS ? 2 : 3;
    int rows = read_list(&r, &node, attributes[0], width, &values);
    *list = (stx_named_array){attributes[0], values, (size_t)rows * (size_t)width, STX_FLOAT64};
    return r.status;
}

/* Returns an element that is an index below `bound`, or else NONE. */
static int index_of(const stx_named_array *list, size_t element, size_t bound) {
    double index = element < list->count ? element_of(list, element) : NONE;
    return index >= 0 && index < (double)bound ? (int)index : NONE;
}

/* Without a list of their own, the faces' texture coordinates are those of their vertices. */
static void gather_texcoords(const stx_named_array lists[MESH_LISTS], DrawnTriangles *drawn) {
    const stx_named_array
        *values = &lists[MESH_TEXCOORDS],
        *indices = &lists[lists[MESH_FACE_TEXCOORDS].count ? MESH_FACE_TEXCOORDS : MESH_FACES];
    for (size_t corner = 0; corner < 3 * (size_t)drawn->triangles.count; corner++) {
        int row = index_of(indices, corner, values->count / 2);
        for (size_t k = 0; row != NONE && k < 2; k++)
            drawn->texcoords[corner / 3].uv[corner % 3][k] =
                to_texcoord(element_of(values, 2 * (size_t)row + k));
    }
}

static stx_status read_lists(const MeshSource *source, Arena *arena, DrawnTriangles *drawn,
                             stx_error *error) {
    stx_named_array lists[MESH_LISTS];
    memcpy(lists, source->lists, sizeof lists);
    for (int list = 0; list < MESH_LISTS; list++)
        if (source->texts[list])
            TRY(parse_list(source, (MeshList)list, arena, &lists[list], error));
    const stx_named_array *vertices = &lists[MESH_VERTICES], *faces = &lists[MESH_FACES];
    Triangles t = {.points = ARENA_ARRAY(arena, vec3, vertices->count / 3),
                   .corners = arena_allocate(arena, faces->count / 3, sizeof *t.corners),
                   .point_count = (int)(vertices->count / 3),
                   .count = (int)(faces->count / 3)};
    *drawn = (DrawnTriangles){
        t, lists[MESH_TEXCOORDS].count ? ARENA_ARRAY(arena, TriangleTexcoords, t.count) : NULL,
        NULL};
    if (!t.points || !t.corners || arena->exhausted)
        return fail_memory(error);
    for (size_t v = 0; v < (size_t)t.point_count; v++)
        t.points[v] = v3(element_of(vertices, 3 * v), element_of(vertices, 3 * v + 1),
                         element_of(vertices, 3 * v + 2));
    for (size_t k = 0; k < 3 * (size_t)t.count; k++) {
        t.corners[k / 3][k % 3] = index_of(faces, k, (size_t)t.point_count);
        if (t.corners[k / 3][k % 3] == NONE)
            return fail_at(error, STX_ERROR_MODEL, source->label.source,
                           "a face of mesh '%s' names a vertex that it does not have",
                           source->label.name);
    }
    if (drawn->texcoords)
        gather_texcoords(lists, drawn);
    return STX_OK;
}

static void reverse_winding(DrawnTriangles *drawn) {
    for (int i = 0; i < drawn->triangles.count; i++) {
        int *corners = drawn->triangles.corners[i], second = corners[1];
        corners[1] = corners[2];
        corners[2] = second;
        if (!drawn->texcoords)
            continue;
        TriangleTexcoords old = drawn->texcoords[i];
        memcpy(drawn->texcoords[i].uv[1], old.uv[2], sizeof *old.uv);
        memcpy(drawn->texcoords[i].uv[2], old.uv[1], sizeof *old.uv);
    }
}

stx_status read_source_triangles(const Files *files, const MeshSource *source, Arena *arena,
                                 DrawnTriangles *drawn, stx_error *error) {
    TRY(source->path ? read_file(files, source, arena, drawn, error)
                     : read_lists(source, arena, drawn, error));
    vec3 scale = source->options.scale;
    if (scale.x * scale.y * scale.z < 0)
        reverse_winding(drawn);
    return transform_points(&drawn->triangles, &source->options, source->label, error);
}
