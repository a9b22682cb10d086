/* Lays a mesh out in one allocation, with its triangles in the order of its hierarchy's leaves. */
#include <stdlib.h>
#include <string.h>

#include "host/formats/drawn/mesh_bvh.h"
#include "host/formats/drawn/normals.h"
#include "host/formats/drawn/triangles.h"

enum { CACHE_LINE = 64 };

static size_t whole_lines(size_t bytes) {
    return (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

static MeshTriangle *round_triangles(const Triangles *t, Arena *arena) {
    MeshTriangle *triangles = ARENA_ARRAY(arena, MeshTriangle, t->count);
    for (int i = 0; triangles && i < t->count; i++)
        for (int k = 0; k < 9; k++)
            triangles[i].corner[k / 3][k % 3] =
                (float)component(t->points[t->corners[i][k / 3]], k % 3);
    return triangles;
}

/* The radius is rounded up, so that no corner lies outside it. */
static float radius_of(const MeshTriangle *triangles, int count) {
    double farthest = 0;
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < 3; k++) {
            vec3 corner =
                v3(triangles[i].corner[k][0], triangles[i].corner[k][1], triangles[i].corner[k][2]);
            farthest = dot(corner, corner) > farthest ? dot(corner, corner) : farthest;
        }
    }
    return nextafterf((float)sqrt(farthest), INFINITY);
}

TriangleMesh *make_triangle_mesh(const DrawnTriangles *drawn, Arena *scratch) {
    int count = drawn->triangles.count;
    if (!count)
        return calloc(1, sizeof(TriangleMesh));
    const MeshTriangle *unordered = round_triangles(&drawn->triangles, scratch);
    MeshBvh bvh;
    if (!unordered || !build_mesh_bvh(unordered, count, scratch, &bvh))
        return NULL;
    size_t nodes_at = whole_lines(sizeof(TriangleMesh)),
           triangles_at = nodes_at + whole_lines(sizeof(MeshNode) * (size_t)bvh.node_count),
           shading_at = triangles_at +
                        whole_lines(sizeof(MeshTriangle) * ((size_t)count + TRIANGLE_PADDING)),
           texcoords_at = shading_at + whole_lines(sizeof(TriangleShading) * (size_t)count),
           bytes = texcoords_at +
                   (drawn->texcoords ? whole_lines(sizeof(TriangleTexcoords) * (size_t)count) : 0);
    char *block = aligned_alloc(CACHE_LINE, bytes);
    if (!block)
        return NULL;
    MeshTriangle *triangles = (MeshTriangle *)(block + triangles_at);
    memset(triangles + count, 0, sizeof *triangles * TRIANGLE_PADDING);
    TriangleShading *shading = (TriangleShading *)(block + shading_at);
    TriangleTexcoords *texcoords =
        drawn->texcoords ? (TriangleTexcoords *)(block + texcoords_at) : NULL;
    for (int i = 0; i < count; i++) {
        static const uint8_t WHITE[3] = {255, 255, 255};
        triangles[i] = unordered[bvh.order[i]];
        memcpy(shading[i].color, drawn->colors ? drawn->colors[bvh.order[i]] : WHITE, sizeof WHITE);
        if (texcoords)
            texcoords[i] = drawn->texcoords[bvh.order[i]];
    }
    TriangleMesh *mesh = (TriangleMesh *)block;
    *mesh = (TriangleMesh){
        .nodes = memcpy(block + nodes_at, bvh.nodes, sizeof(MeshNode) * (size_t)bvh.node_count),
        .triangles = triangles,
        .shading = shading,
        .texcoords = texcoords,
        .node_count = bvh.node_count,
        .triangle_count = count,
        .radius = radius_of(triangles, count),
        .has_colors = drawn->colors != NULL};
    for (int i = 1; i < count; i++)
        mesh->has_several_colors |=
            memcmp(shading[i].color, shading[0].color, sizeof shading->color) != 0;
    if (compute_normals(triangles, count, scratch, shading))
        return mesh;
    free(block);
    return NULL;
}
