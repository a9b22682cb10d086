/* A mesh is closed by welding its points, and then orienting each connected shell. */
#include "host/model/assets/closed_mesh.h"

#include <stdlib.h>
#include <string.h>

#include "host/model/assets/bvh.h"

/* Points are welded if they round to the same multiple of this fraction of the mesh's size. */
#define WELD_FRACTION 1e-7

int compare_rounded(const RoundedPoint *a, const RoundedPoint *b) {
    for (int k = 0; k < 3; k++)
        if (a->cell[k] != b->cell[k])
            return a->cell[k] < b->cell[k] ? -1 : 1;
    return 0;
}

static int compare_points(const void *first, const void *second) {
    const RoundedPoint *a = first, *b = second;
    return compare_rounded(a, b) ? compare_rounded(a, b) : a->point - b->point;
}

RoundedPoint *sort_points(const vec3 *points, int count, Arena *arena) {
    RoundedPoint *sorted = ARENA_ARRAY(arena, RoundedPoint, count);
    if (!sorted)
        return NULL;
    double size = 1e-30;
    for (int i = 0; i < count; i++)
        size = fmax(size, norm(sub(points[i], points[0])));
    for (int i = 0; i < count; i++) {
        vec3 steps = mul(sub(points[i], points[0]), 1 / (WELD_FRACTION * size));
        sorted[i] = (RoundedPoint){{rint(steps.x), rint(steps.y), rint(steps.z)}, i};
    }
    qsort(sorted, (size_t)count, sizeof *sorted, compare_points);
    return sorted;
}

static bool weld_points(Triangles *t, Arena *arena) {
    const RoundedPoint *sorted = sort_points(t->points, t->point_count, arena);
    int *welded = ARENA_ARRAY(arena, int, t->point_count), count = 0, kept = 0;
    vec3 *points = ARENA_ARRAY(arena, vec3, t->point_count);
    if (arena->exhausted)
        return false;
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
    *t = (Triangles){.points = points, .corners = t->corners, .point_count = count, .count = kept};
    return true;
}

/* A SortedTriangle has a triangle's corners in increasing order. */
typedef struct SortedTriangle {
    int corners[3];
    int sign; /* -1 if that order reverses the winding */
} SortedTriangle;

static SortedTriangle sort_corners(const int corners[3]) {
    SortedTriangle sorted = {{corners[0], corners[1], corners[2]}, 1};
    for (int swap = 0; swap < 3; swap++) {
        int *pair = sorted.corners + swap % 2, first = pair[0];
        if (first > pair[1]) {
            pair[0] = pair[1];
            pair[1] = first;
            sorted.sign = -sorted.sign;
        }
    }
    return sorted;
}

static int compare_triangles(const void *first, const void *second) {
    const SortedTriangle *a = first, *b = second;
    for (int k = 0; k < 3; k++)
        if (a->corners[k] != b->corners[k])
            return a->corners[k] - b->corners[k];
    return 0;
}

static void flip_triangle(int corners[3]) {
    int last = corners[2];
    corners[2] = corners[1];
    corners[1] = last;
}

/* Merges repeated triangles, and cancels those that lie back to back. */
static bool drop_repeats(Triangles *t, Arena *arena) {
    int count = t->count;
    SortedTriangle *sorted = ARENA_ARRAY(arena, SortedTriangle, count);
    if (!sorted)
        return false;
    for (int i = 0; i < count; i++)
        sorted[i] = sort_corners(t->corners[i]);
    qsort(sorted, (size_t)count, sizeof *sorted, compare_triangles);
    t->count = 0;
    for (int first = 0, end = 0; first < count; first = end) {
        int sum = 0;
        while (end < count && compare_triangles(&sorted[first], &sorted[end]) == 0)
            sum += sorted[end++].sign;
        memcpy(t->corners[t->count], sorted[first].corners, sizeof *t->corners);
        if (sum < 0)
            flip_triangle(t->corners[t->count]);
        t->count += sum != 0;
    }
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

int count_coincident(const MeshEdge *edge, const MeshEdge *end) {
    const MeshEdge *last = edge;
    while (last < end && last->point[0] == edge->point[0] && last->point[1] == edge->point[1])
        last++;
    return (int)(last - edge);
}

/* A Winding has what orientation needs to know about a triangle. */
typedef struct Winding {
    int neighbour[3];  /* across each edge; NONE where more than two triangles meet */
    bool disagrees[3]; /* That neighbour is wound the other way. */
    bool is_visited, is_flipped;
} Winding;

static stx_status pair_triangles(const Triangles *t, const MeshEdge *edges, Winding *windings,
                                 Label label, stx_error *error) {
    const MeshEdge *end = edges + 3 * (ptrdiff_t)t->count;
    int open = 0;
    for (const MeshEdge *edge = edges; edge < end; edge += count_coincident(edge, end)) {
        int coincident = count_coincident(edge, end);
        open += coincident % 2;
        for (int k = 0; k < coincident; k++) {
            const MeshEdge *own = &edge[k], *other = &edge[coincident - 1 - k];
            windings[own->triangle].neighbour[own->corner] =
                coincident == 2 ? other->triangle : NONE;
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

/* A shell is a set of triangles that are connected edge to edge. */
typedef struct MeshShell {
    int *triangles, count;
    BvhNodeParams box;
    double volume;  /* the signed volume, from the mesh's first point */
    bool is_closed; /* The shell is closed without the others. */
} MeshShell;

/* Collects a shell by breadth-first search, and gives its triangles the winding of the majority.
 * `shell` holds the first triangle, and has capacity for the rest. */
static void orient_shell(const Triangles *t, Winding *windings, MeshShell *shell) {
    int *queue = shell->triangles, flipped = 0;
    windings[queue[0]].is_visited = true;
    for (int i = 0; i < shell->count; i++) {
        const Winding *own = &windings[queue[i]];
        flipped += own->is_flipped;
        for (int k = 0; k < 3; k++) {
            shell->is_closed &= own->neighbour[k] != NONE;
            if (own->neighbour[k] == NONE || windings[own->neighbour[k]].is_visited)
                continue;
            windings[own->neighbour[k]].is_visited = true;
            windings[own->neighbour[k]].is_flipped = own->is_flipped != own->disagrees[k];
            queue[shell->count++] = own->neighbour[k];
        }
    }
    for (int i = 0; i < shell->count; i++)
        if (windings[queue[i]].is_flipped == (2 * flipped <= shell->count))
            flip_triangle(t->corners[queue[i]]);
}

static void measure_shell(const Triangles *t, MeshShell *shell) {
    vec3 first = t->points[t->corners[shell->triangles[0]][0]];
    shell->box = (BvhNodeParams){first, first};
    for (int i = 0; i < shell->count; i++) {
        int (*corners)[3] = &t->corners[shell->triangles[i]];
        shell->volume += signed_volume(&(Triangles){
            .points = t->points, .corners = corners, .point_count = t->point_count, .count = 1});
        for (int k = 0; k < 3; k++)
            shell->box = join_boxes(
                shell->box, (BvhNodeParams){t->points[(*corners)[k]], t->points[(*corners)[k]]});
    }
}

static bool is_within(const BvhNodeParams *inner, const BvhNodeParams *outer) {
    vec3 below = sub(inner->low, outer->low), above = sub(outer->high, inner->high);
    return below.x > 0 && below.y > 0 && below.z > 0 && above.x > 0 && above.y > 0 && above.z > 0;
}

/* Flips the shells that are inside out. A shell within another is flipped with the outer one, so
 * that a cavity stays a cavity. */
static bool orient_outward(const Triangles *t, const MeshShell *shells, int count, Arena *arena) {
    BoxedItem *items = ARENA_ARRAY(arena, BoxedItem, count);
    BvhNode *nodes = ARENA_ARRAY(arena, BvhNode, 2 * count);
    BvhNodeParams *boxes = ARENA_ARRAY(arena, BvhNodeParams, 2 * count);
    if (arena->exhausted)
        return false;
    double open_volume = 0;
    for (int i = 0; i < count; i++) {
        open_volume += shells[i].is_closed ? 0 : shells[i].volume;
        items[i] = (BoxedItem){shells[i].box, 0, i};
    }
    if (count)
        build_bvh(items, count, 0, nodes, boxes);
    for (const MeshShell *shell = shells; shell < shells + count; shell++) {
        const MeshShell *outer = shell;
        for (int node = 0; node < 2 * count - 1;) {
            bool encloses = is_within(&outer->box, &boxes[node]);
            outer = encloses && nodes[node].item != NONE ? &shells[nodes[node].item] : outer;
            node = encloses ? node + 1 : nodes[node].after;
        }
        bool is_inside_out = (outer->is_closed ? outer->volume : open_volume) < 0;
        for (int i = 0; is_inside_out && i < shell->count; i++)
            flip_triangle(t->corners[shell->triangles[i]]);
    }
    return true;
}

stx_status close_mesh(Triangles *t, Label label, Arena *arena, stx_error *error) {
    if (!weld_points(t, arena) || !drop_repeats(t, arena))
        return fail_memory(error);
    const MeshEdge *edges = list_edges(t, arena);
    Winding *windings = ARENA_ARRAY(arena, Winding, t->count);
    MeshShell *shells = ARENA_ARRAY(arena, MeshShell, t->count);
    int *order = ARENA_ARRAY(arena, int, t->count), count = 0;
    if (!edges || !windings || !shells || !order)
        return fail_memory(error);
    TRY(pair_triangles(t, edges, windings, label, error));
    for (int i = 0; i < t->count; i++) {
        if (windings[i].is_visited)
            continue;
        MeshShell *shell = &shells[count++];
        *order = i;
        *shell = (MeshShell){.triangles = order, .count = 1, .is_closed = true};
        orient_shell(t, windings, shell);
        measure_shell(t, shell);
        order += shell->count;
    }
    if (!orient_outward(t, shells, count, arena))
        return fail_memory(error);
    if (signed_volume(t) > 1e-24)
        return STX_OK;
    return fail_at(error, STX_ERROR_MODEL, label.source,
                   "mesh '%s' encloses nothing, so it has no inside for an sdf", label.name);
}
