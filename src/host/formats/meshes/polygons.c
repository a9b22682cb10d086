/* Collects the polygons of a mesh file, and scans its numbers. */
#include "host/formats/meshes/polygons.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/model/assets/triangulate.h"

static stx_status grow(Polygons *mesh) {
    Triangles *t = &mesh->triangles;
    if (mesh->capacity == MAX_MESH_CORNERS)
        return fail_mesh(mesh, "the mesh passes the limit of %d corners", MAX_MESH_CORNERS);
    int capacity = mesh->capacity ? 4 * mesh->capacity : 256;
    vec3 *points = ARENA_ARRAY(mesh->arena, vec3, capacity);
    int (*corners)[3] = arena_allocate(mesh->arena, (size_t)capacity, sizeof *corners);
    CornerAttributes *attributes =
        ARENA_ARRAY(mesh->arena, CornerAttributes, mesh->detail == DETAIL_SHAPE ? 0 : capacity);
    if (!points || !corners || !attributes)
        return fail_memory(mesh->error);
    if (mesh->capacity) {
        memcpy(points, t->points, (size_t)t->point_count * sizeof *points);
        memcpy(corners, t->corners, (size_t)t->count * sizeof *corners);
    }
    if (mesh->attributes)
        memcpy(attributes, mesh->attributes, (size_t)t->point_count * sizeof *attributes);
    mesh->attributes = mesh->detail == DETAIL_SHAPE ? NULL : attributes;
    t->points = points;
    t->corners = corners;
    mesh->capacity = capacity;
    return STX_OK;
}

stx_status add_corner(Polygons *mesh, vec3 point) {
    if (mesh->triangles.point_count == mesh->capacity)
        TRY(grow(mesh));
    if (mesh->attributes)
        mesh->attributes[mesh->triangles.point_count] = mesh->next;
    mesh->triangles.points[mesh->triangles.point_count++] = point;
    return STX_OK;
}

void set_color(Polygons *mesh, const double rgb[3]) {
    for (int k = 0; k < 3; k++)
        mesh->next.color[k] = (uint8_t)(rgb ? lround(255 * fmin(fmax(rgb[k], 0), 1)) : 255);
    mesh->has_colors |= rgb != NULL;
}

void set_texcoords(Polygons *mesh, double u, double v) {
    mesh->next.uv[0] = to_texcoord(u);
    mesh->next.uv[1] = to_texcoord(v);
    mesh->has_texcoords = true;
}

/* MuJoCo compares the diagonals in single precision, which decides between two that are alike. */
static float squared_diagonal(vec3 from, vec3 to) {
    float x = (float)to.x - (float)from.x, y = (float)to.y - (float)from.y,
          z = (float)to.z - (float)from.z;
    return x * x + y * y + z * z;
}

/* A quadrilateral that is drawn folds along its shorter diagonal, as in MuJoCo. Its triangles are a
 * fan from its first corner, so the corners are turned to start there. */
static void start_at_shorter_diagonal(vec3 points[4], CornerAttributes attributes[4]) {
    if (squared_diagonal(points[0], points[2]) < squared_diagonal(points[1], points[3]))
        return;
    vec3 point = points[0];
    CornerAttributes own = attributes[0];
    memmove(points, points + 1, 3 * sizeof *points);
    memmove(attributes, attributes + 1, 3 * sizeof *attributes);
    points[3] = point;
    attributes[3] = own;
}

stx_status end_polygon(Polygons *mesh) {
    Triangles *t = &mesh->triangles;
    int first = mesh->first, count = t->point_count - first;
    if (count < 3) {
        t->point_count = first;
        return STX_OK;
    }
    mesh->first = t->point_count;
    if (count == 4 && mesh->attributes)
        start_at_shorter_diagonal(t->points + first, mesh->attributes + first);
    return triangulate_polygon(t, first, count)
               ? STX_OK
               : fail_mesh(mesh, "a concave face passes the limit of %d corners",
                           MAX_CONCAVE_CORNERS);
}

bool scan_number(const char **text, double *value) {
    char word[128], *end = NULL;
    size_t length = strspn(*text, "0123456789+-.,eE");
    if (length >= sizeof word)
        return false;
    memcpy(word, *text, length);
    word[length] = '\0';
    char *comma = strchr(word, ',');
    if (comma)
        *comma = '.';
    *value = strtod(word, &end);
    *text += length;
    return length && !*end && isfinite(*value);
}
