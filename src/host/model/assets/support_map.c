/* A cell's directions are a cone with four edges. A vertex is never farthest in that cone if one
 * neighbour is farther along all four. The vertices that are farthest are connected, so a flood
 * fill from one of them, which stops at such dominated vertices, lists them all. */
#include "host/model/assets/support_map.h"

#include <string.h>

/* A map has one cell for about this many vertices. A cell then lists about a vector's worth. */
enum { VERTICES_PER_CELL = 2 };

/* Cells overlap by this much, since kernels find a direction's cell in single precision. */
#define CELL_OVERLAP 1e-4 /* of the cube's half-width */

/* A neighbour must be farther by this much, since merged faces leave a hull only nearly convex. */
#define DOMINANCE_MARGIN 5e-5 /* of the hull's radius */

typedef struct MapBuilder {
    const ConvexHull *hull;
    vec3 cone[4];
    double margin;
    int *visited_by; /* for each vertex, the last search that reached it */
    int *found;      /* the cell's candidates */
    int search, top; /* the number of this search, and the support vertex of the last one */
} MapBuilder;

static void set_cone(MapBuilder *b, int cell) {
    int size = b->hull->resolution, side = cell / (size * size), row = cell / size % size;
    for (int k = 0; k < 4; k++) {
        double u = 2.0 * (cell % size + (k & 1)) / size - 1 + (k & 1 ? 1 : -1) * CELL_OVERLAP;
        double v = 2.0 * (row + (k >> 1)) / size - 1 + (k >> 1 ? 1 : -1) * CELL_OVERLAP;
        b->cone[k] = add_scaled(
            add_scaled(mul(unit3(side % 3), side < 3 ? 1 : -1), unit3((side + 1) % 3), u),
            unit3((side + 2) % 3), v);
    }
}

static int climb(const ConvexHull *hull, int vertex, vec3 direction) {
    for (int from = NONE; from != vertex;) {
        from = vertex;
        for (int edge = hull->vertices[from].first; edge < hull->vertices[from].end; edge++)
            if (dot(hull->positions[hull->edges[edge].to], direction) >
                dot(hull->positions[vertex], direction))
                vertex = hull->edges[edge].to;
    }
    return vertex;
}

static bool is_dominated(const MapBuilder *b, int vertex) {
    const ConvexHull *hull = b->hull;
    for (int edge = hull->vertices[vertex].first; edge < hull->vertices[vertex].end; edge++) {
        vec3 step = sub(hull->positions[hull->edges[edge].to], hull->positions[vertex]);
        int farther = 0;
        while (farther < 4 && dot(step, b->cone[farther]) > b->margin)
            farther++;
        if (farther == 4)
            return true;
    }
    return false;
}

/* Fills `found` with a cell's candidates, and returns their number. */
static int list_candidates(MapBuilder *b, int cell) {
    const ConvexHull *hull = b->hull;
    set_cone(b, cell);
    b->found[0] = b->top = climb(hull, b->top, add(b->cone[0], b->cone[3]));
    b->visited_by[b->top] = ++b->search;
    int count = 1;
    for (int k = 0; k < count; k++) {
        Range edges = hull->vertices[b->found[k]];
        for (int edge = edges.first; edge < edges.end; edge++) {
            int next = hull->edges[edge].to;
            if (b->visited_by[next] != b->search && !is_dominated(b, next))
                b->found[count++] = next;
            b->visited_by[next] = b->search;
        }
    }
    return count;
}

bool build_support_map(ConvexHull *hull, Arena *arena, Arena *scratch) {
    hull->resolution = (int)ceil(sqrt(hull->vertex_count / (6.0 * VERTICES_PER_CELL)));
    int cells = count_support_cells(hull);
    MapBuilder b = {.hull = hull,
                    .visited_by = ARENA_ARRAY(scratch, int, hull->vertex_count),
                    .found = ARENA_ARRAY(scratch, int, hull->vertex_count)};
    int **lists = ARENA_ARRAY(scratch, int *, cells);
    hull->support_cells = ARENA_ARRAY(arena, Range, cells);
    if (arena->exhausted || scratch->exhausted)
        return false;
    for (int v = 0; v < hull->vertex_count; v++)
        b.margin = fmax(b.margin, DOMINANCE_MARGIN * norm(hull->positions[v]));
    for (int cell = 0; cell < cells; cell++) {
        int count = list_candidates(&b, cell);
        lists[cell] = ARENA_ARRAY(scratch, int, count);
        if (!lists[cell] || hull->support_count > INT32_MAX / 8)
            return false;
        memcpy(lists[cell], b.found, sizeof(int) * (size_t)count);
        hull->support_cells[cell] = (Range){hull->support_count, hull->support_count + count};
        hull->support_count += count;
    }
    hull->support_vertices = ARENA_ARRAY(arena, int, hull->support_count);
    for (int cell = 0; cell < cells && hull->support_vertices; cell++) {
        Range own = hull->support_cells[cell];
        memcpy(hull->support_vertices + own.first, lists[cell],
               sizeof(int) * (size_t)(own.end - own.first));
    }
    return hull->support_vertices != NULL;
}
