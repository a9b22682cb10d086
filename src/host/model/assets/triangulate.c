/* Triangulates a polygon as a fan from its first corner if it can, and by ear clipping if not. */
#include "host/model/assets/triangulate.h"

#include <string.h>

static void add_triangle(Triangles *t, int a, int b, int c) {
    memcpy(t->corners[t->count++], (int[]){a, b, c}, sizeof *t->corners);
}

/* Returns a positive number if the three points run anticlockwise about the normal. */
static double orientation(vec3 a, vec3 b, vec3 c, vec3 normal) {
    return dot(cross(sub(b, a), sub(c, a)), normal);
}

static bool is_ear(const vec3 *points, const int *next, int before, vec3 normal) {
    vec3 a = points[before], b = points[next[before]], c = points[next[next[before]]];
    if (orientation(a, b, c, normal) <= 0)
        return false;
    for (int other = next[next[next[before]]]; other != before; other = next[other]) {
        vec3 p = points[other];
        if (orientation(a, b, p, normal) > 0 && orientation(b, c, p, normal) > 0 &&
            orientation(c, a, p, normal) >= 0)
            return false;
    }
    return true;
}

/* A polygon that crosses itself may run out of ears, and then any corner is clipped. */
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

bool triangulate_polygon(Triangles *t, int first, int count) {
    const vec3 *p = t->points + first;
    vec3 normal = zero3();
    for (int k = 2; k < count; k++)
        normal = add_cross(normal, sub(p[k - 1], p[0]), sub(p[k], p[0]));
    bool is_fan = true;
    for (int k = 2; k < count; k++)
        is_fan &= orientation(p[0], p[k - 1], p[k], normal) >= 0;
    if (!is_fan && count > MAX_CONCAVE_CORNERS)
        return false;
    if (!is_fan)
        clip_ears(t, first, count, normal);
    for (int k = 2; is_fan && k < count; k++)
        add_triangle(t, first, first + k - 1, first + k);
    return true;
}
