#include "host/formats/meshes/polygons.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static stx_status grow(Polygons *mesh) {
    Triangles *t = &mesh->triangles;
    if (mesh->room == MAX_MESH_CORNERS)
        return fail_mesh(mesh, "the mesh passes the limit of %d corners", MAX_MESH_CORNERS);
    int room = mesh->room ? 4 * mesh->room : 256;
    vec3 *points = ARENA_ARRAY(mesh->arena, vec3, room);
    int (*corners)[3] = arena_allocate(mesh->arena, (size_t)room, sizeof *corners);
    if (!points || !corners)
        return fail_memory(mesh->error);
    if (mesh->room) {
        memcpy(points, t->points, (size_t)t->point_count * sizeof *points);
        memcpy(corners, t->corners, (size_t)t->count * sizeof *corners);
    }
    t->points = points;
    t->corners = corners;
    mesh->room = room;
    return STX_OK;
}

stx_status add_corner(Polygons *mesh, vec3 point) {
    if (mesh->triangles.point_count == mesh->room)
        TRY(grow(mesh));
    mesh->triangles.points[mesh->triangles.point_count++] = point;
    return STX_OK;
}

static void add_triangle(Triangles *t, int a, int b, int c) {
    memcpy(t->corners[t->count++], (int[]){a, b, c}, sizeof *t->corners);
}

/* Positive if the three points turn left about the normal. */
static double turn(vec3 a, vec3 b, vec3 c, vec3 normal) {
    return dot(cross(sub(b, a), sub(c, a)), normal);
}

static bool is_ear(const vec3 *points, const int *next, int before, vec3 normal) {
    vec3 a = points[before], b = points[next[before]], c = points[next[next[before]]];
    if (turn(a, b, c, normal) <= 0)
        return false;
    for (int other = next[next[next[before]]]; other != before; other = next[other]) {
        vec3 p = points[other];
        if (turn(a, b, p, normal) > 0 && turn(b, c, p, normal) > 0 && turn(c, a, p, normal) >= 0)
            return false;
    }
    return true;
}

/* A polygon that crosses itself may run out of ears, and then loses any corner. */
static void clip_ears(Triangles *t, int first, int count, vec3 normal) {
    int next[MAX_CONCAVE_CORNERS];
    for (int i = 0; i < count; i++)
        next[i] = (i + 1) % count;
    for (int at = 0, tried = 0; count > 2; at = next[at]) {
        if (tried++ < count && !is_ear(t->points + first, next, at, normal))
            continue;
        add_triangle(t, first + at, first + next[at], first + next[next[at]]);
        next[at] = next[next[at]];
        count--;
        tried = 0;
    }
}

stx_status end_polygon(Polygons *mesh) {
    Triangles *t = &mesh->triangles;
    int first = mesh->first, count = t->point_count - first;
    if (count < 3) {
        t->point_count = first;
        return STX_OK;
    }
    mesh->first = t->point_count;
    const vec3 *p = t->points + first;
    vec3 normal = zero3();
    for (int k = 2; k < count; k++)
        normal = add_cross(normal, sub(p[k - 1], p[0]), sub(p[k], p[0]));
    bool is_fan = true;
    for (int k = 2; k < count; k++)
        is_fan &= turn(p[0], p[k - 1], p[k], normal) >= 0;
    if (!is_fan && count > MAX_CONCAVE_CORNERS)
        return fail_mesh(mesh, "a concave face passes the limit of %d corners",
                         MAX_CONCAVE_CORNERS);
    if (!is_fan)
        clip_ears(t, first, count, normal);
    for (int k = 2; is_fan && k < count; k++)
        add_triangle(t, first, first + k - 1, first + k);
    return STX_OK;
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
