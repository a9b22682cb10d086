#include "host/model/closed_mesh.h"

#include <stdlib.h>

/* Points are one if they round to the same multiple of this share of the mesh's size. */
#define WELD_SHARE 1e-7

typedef struct RoundedPoint {
    double place[3];
    int point;
} RoundedPoint;

static int compare_rounded(const RoundedPoint *a, const RoundedPoint *b) {
    for (int k = 0; k < 3; k++)
        if (a->place[k] != b->place[k])
            return a->place[k] < b->place[k] ? -1 : 1;
    return 0;
}

static int compare_points(const void *first, const void *second) {
    const RoundedPoint *a = first, *b = second;
    return compare_rounded(a, b) ? compare_rounded(a, b) : a->point - b->point;
}

static bool weld_points(Triangles *t, Arena *arena) {
    RoundedPoint *sorted = ARENA_ARRAY(arena, RoundedPoint, t->point_count);
    int *welded = ARENA_ARRAY(arena, int, t->point_count), count = 0, kept = 0;
    vec3 *points = ARENA_ARRAY(arena, vec3, t->point_count);
    if (arena->exhausted)
        return false;
    double size = 1e-30;
    for (int i = 0; i < t->point_count; i++)
        size = fmax(size, norm(sub(t->points[i], t->points[0])));
    for (int i = 0; i < t->point_count; i++) {
        vec3 steps = mul(sub(t->points[i], t->points[0]), 1 / (WELD_SHARE * size));
        sorted[i] = (RoundedPoint){{rint(steps.x), rint(steps.y), rint(steps.z)}, i};
    }
    qsort(sorted, (size_t)t->point_count, sizeof *sorted, compare_points);
    for (int i = 0; i < t->point_count; i++) {
        if (i == 0 || compare_rounded(&sorted[i - 1], &sorted[i]))
            points[count++] = t->points[sorted[i].point];
        welded[sorted[i].point] = count - 1;
    }
    for (int i = 0; i < t->count; i++) {
        int *corners = t->corners[kept];
        for (int k = 0; k < 3; k++)
            corners[k] = welded[t->corners[i][k]];
        kept += corners[0] != corners[1] && corners[1] != corners[2] && corners[2] != corners[0];
    }
    *t = (Triangles){points, t->corners, count, kept};
    return true;
}

static int compare_edges(const void *first, const void *second) {
    const MeshEdge *a = first, *b = second;
    for (int k = 0; k < 2; k++)
        if (a->point[k] != b->point[k])
            return a->point[k] - b->point[k];
    return a->triangle - b->triangle;
}

MeshEdge *list_edges(const Triangles *t, Arena *arena) {
    size_t count = 3 * (size_t)t->count;
    MeshEdge *edges = ARENA_ARRAY(arena, MeshEdge, count);
    if (!edges)
        return NULL;
    for (int i = 0; i < 3 * t->count; i++) {
        int from = t->corners[i / 3][i % 3], to = t->corners[i / 3][(i + 1) % 3];
        edges[i] = (MeshEdge){{from < to ? from : to, from < to ? to : from}, i / 3, i % 3};
    }
    qsort(edges, count, sizeof *edges, compare_edges);
    return edges;
}

int count_alike(const MeshEdge *edge, const MeshEdge *end) {
    const MeshEdge *last = edge;
    while (last < end && last->point[0] == edge->point[0] && last->point[1] == edge->point[1])
        last++;
    return (int)(last - edge);
}

/* What turning needs to know of a triangle. */
typedef struct Winding {
    int beyond[3];     /* NONE where more than two triangles meet */
    bool disagrees[3]; /* with that one */
    bool is_seen, is_turned;
} Winding;

static stx_status pair_triangles(const Triangles *t, const MeshEdge *edges, Winding *windings,
                                 Label label, stx_error *error) {
    const MeshEdge *end = edges + 3 * (ptrdiff_t)t->count;
    int open = 0;
    for (const MeshEdge *edge = edges; edge < end; edge += count_alike(edge, end)) {
        int alike = count_alike(edge, end);
        open += alike % 2;
        for (int k = 0; k < alike; k++) {
            const MeshEdge *own = &edge[k], *other = &edge[alike - 1 - k];
            windings[own->triangle].beyond[own->corner] = alike == 2 ? other->triangle : NONE;
            windings[own->triangle].disagrees[own->corner] =
                t->corners[own->triangle][own->corner] ==
                t->corners[other->triangle][other->corner];
        }
    }
    if (!open)
        return STX_OK;
    return fail_at(error, STX_ERROR_MODEL, label.source,
                   "mesh '%s' is open, so it has no inside for an sdf: %d edges lack a face on one "
                   "side; close it, or use a geom of type mesh",
                   label.name, open);
}

static void turn_triangle(int corners[3]) {
    int last = corners[2];
    corners[2] = corners[1];
    corners[1] = last;
}

/* One connected shell goes the way of most of its triangles, so that a cavity stays one. */
static void agree_shell(const Triangles *t, Winding *windings, int first, int *queue) {
    int count = 1, turned = 0;
    queue[0] = first;
    windings[first].is_seen = true;
    for (int i = 0; i < count; i++) {
        const Winding *own = &windings[queue[i]];
        turned += own->is_turned;
        for (int k = 0; k < 3; k++) {
            if (own->beyond[k] == NONE || windings[own->beyond[k]].is_seen)
                continue;
            windings[own->beyond[k]].is_seen = true;
            windings[own->beyond[k]].is_turned = own->is_turned != own->disagrees[k];
            queue[count++] = own->beyond[k];
        }
    }
    for (int i = 0; i < count; i++)
        if (windings[queue[i]].is_turned == (2 * turned <= count))
            turn_triangle(t->corners[queue[i]]);
}

stx_status close_mesh(Triangles *t, Label label, Arena *arena, stx_error *error) {
    if (!weld_points(t, arena))
        return fail_memory(error);
    const MeshEdge *edges = list_edges(t, arena);
    Winding *windings = ARENA_ARRAY(arena, Winding, t->count);
    int *queue = ARENA_ARRAY(arena, int, t->count);
    if (!edges || !windings || !queue)
        return fail_memory(error);
    TRY(pair_triangles(t, edges, windings, label, error));
    for (int i = 0; i < t->count; i++)
        if (!windings[i].is_seen)
            agree_shell(t, windings, i, queue);
    double volume = signed_volume(t);
    for (int i = 0; volume < 0 && i < t->count; i++)
        turn_triangle(t->corners[i]);
    return fabs(volume) > 1e-24
               ? STX_OK
               : fail_at(error, STX_ERROR_MODEL, label.source,
                         "mesh '%s' encloses nothing, so it has no inside for an sdf", label.name);
}
