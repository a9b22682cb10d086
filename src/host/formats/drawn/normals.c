/* A corner's normal is the mean over the triangles that meet at its position and face nearly the
 * same way as its own, weighted by their angles there. */
#include "host/formats/drawn/normals.h"

#include <string.h>

#include "host/model/objects.h"

#define CREASE_COSINE 0.819 /* of 35 degrees */

/* Where more corners meet, they are averaged in groups of this many, which bounds the work. */
enum { MAX_VALENCE = 256 };

/* Corner k of triangle t has the index 3 t + k. */
static const float *position_of(const MeshTriangle *triangles, int corner) {
    return triangles[corner / 3].corner[corner % 3];
}

static vec3 point_of(const MeshTriangle *triangles, int corner) {
    const float *xyz = position_of(triangles, corner);
    return v3(xyz[0], xyz[1], xyz[2]);
}

static size_t hash_position(const float *xyz) {
    uint64_t hash = 0;
    for (int k = 0; k < 3; k++) {
        float coordinate = xyz[k] + 0.0F; /* The sum turns -0 into 0. */
        uint32_t bits = 0;
        memcpy(&bits, &coordinate, sizeof bits);
        hash = (hash ^ hash >> 32 ^ bits) * 0x9E3779B97F4A7C15ULL;
    }
    return (size_t)(hash >> 32);
}

static bool is_same_position(const float *a, const float *b) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

/* A slot holds the last corner at a position, and `previous` leads from it to the others there.
 * Both hold an index plus 1, or 0 for none. */
typedef struct Welding {
    int *slots, *previous;
    size_t slot_count;
} Welding;

static Welding weld(const MeshTriangle *triangles, int corners, Arena *arena) {
    Welding w = {.slot_count = 4, .previous = ARENA_ARRAY(arena, int, corners)};
    while (w.slot_count < (size_t)corners + (size_t)corners / 4)
        w.slot_count *= 2;
    w.slots = ARENA_ARRAY(arena, int, w.slot_count);
    for (int corner = 0; w.slots && w.previous && corner < corners; corner++) {
        const float *xyz = position_of(triangles, corner);
        size_t slot = hash_position(xyz) & (w.slot_count - 1);
        while (w.slots[slot] && !is_same_position(position_of(triangles, w.slots[slot] - 1), xyz))
            slot = (slot + 1) & (w.slot_count - 1);
        w.previous[corner] = w.slots[slot];
        w.slots[slot] = corner + 1;
    }
    return w;
}

typedef struct Corner {
    vec3 normal; /* of its triangle, or zero if that has no area */
    double angle;
    int index;
} Corner;

static Corner measure_corner(const MeshTriangle *triangles, int index) {
    int first = index - index % 3;
    vec3 apex = point_of(triangles, index);
    vec3 a = sub(point_of(triangles, first + (index + 1) % 3), apex),
         b = sub(point_of(triangles, first + (index + 2) % 3), apex), normal = cross(a, b);
    double length = norm(normal);
    return length > 0 ? (Corner){mul(normal, 1 / length), atan2(length, dot(a, b)), index}
                      : (Corner){.index = index};
}

static void smooth_corners(const Corner *corners, int count, TriangleShading *shading) {
    for (const Corner *own = corners; own < corners + count; own++) {
        vec3 sum = zero3();
        for (const Corner *other = corners; other < corners + count; other++)
            if (dot(own->normal, other->normal) > CREASE_COSINE)
                sum = add_scaled(sum, other->normal, other->angle);
        vec3 normal = mul(norm(sum) > 1e-100 ? normalized(sum) : unit3(2), 127);
        for (int k = 0; k < 3; k++)
            shading[own->index / 3].normal[own->index % 3][k] =
                (int8_t)(component(normal, k) + copysign(0.5, component(normal, k)));
    }
}

bool compute_normals(const MeshTriangle *triangles, int count, Arena *arena,
                     TriangleShading *shading) {
    Welding w = weld(triangles, 3 * count, arena);
    if (!w.slots || !w.previous)
        return false;
    Corner corners[MAX_VALENCE];
    for (size_t slot = 0; slot < w.slot_count; slot++) {
        for (int next = w.slots[slot]; next;) {
            int valence = 0;
            for (; next && valence < MAX_VALENCE; next = w.previous[next - 1])
                corners[valence++] = measure_corner(triangles, next - 1);
            smooth_corners(corners, valence, shading);
        }
    }
    return true;
}
