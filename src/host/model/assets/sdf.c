#include "host/model/assets/sdf.h"

#include "host/model/assets/bvh.h"
#include "host/model/assets/closed_mesh.h"
#include "kernels/geometry/sdf/field.h"

enum { USUAL_CELLS = 1 << 15, MAX_CELLS_ALONG = 128 };

/* Zero for a sliver, which closes the surface but has no side of its own. */
static vec3 triangle_normal(const Triangles *t, int triangle) {
    const int *c = t->corners[triangle];
    vec3 first = sub(t->points[c[1]], t->points[c[0]]),
         second = sub(t->points[c[2]], t->points[c[0]]);
    vec3 area = cross(first, second);
    return norm(area) > 1e-7 * (dot(first, first) + dot(second, second)) ? normalized(area)
                                                                         : zero3();
}

static bool is_sliver(const SdfView *h, int facet) {
    return dot(h->normals[facet].face, h->normals[facet].face) == 0;
}

/* Between unit vectors, and without the C library, whose rounding differs between machines. */
static double corner_angle(vec3 first, vec3 second) {
    return norm(quat_log(make_quat(1 + dot(first, second), cross(first, second))));
}

static void add_facets(const Triangles *t, SdfView *h, bool *is_owned) {
    for (int i = 0; i < t->point_count; i++)
        h->points[i].position = t->points[i];
    for (int i = 0; i < t->count; i++) {
        const int *corners = t->corners[i];
        vec3 normal = h->normals[i].face = triangle_normal(t, i);
        for (int k = 0; k < 3; k++) {
            PointParams *point = &h->points[corners[k]];
            h->facets[i].corner[k] = corners[k];
            if (is_sliver(h, i))
                continue;
            point->normal = add_scaled(
                point->normal, normal,
                corner_angle(normalized(sub(t->points[corners[(k + 1) % 3]], point->position)),
                             normalized(sub(t->points[corners[(k + 2) % 3]], point->position))));
            h->facets[i].roles |= !is_owned[corners[k]] << (OWNS_CORNER + k);
            is_owned[corners[k]] = true;
        }
    }
    for (int i = 0; i < t->point_count; i++)
        h->points[i].normal = normalized(h->points[i].normal);
}

/* An edge in a crease is never the first to touch. */
static void assign_edge(SdfView *h, const MeshEdge *edge, bool is_owner) {
    Facet *facet = &h->facets[edge->triangle];
    vec3 wing = h->points[facet->wing[edge->corner]].position;
    double depth =
        -within_edge(h, edge->triangle, edge->corner, wing) /
        norm(sub(h->points[edge->point[0]].position, h->points[edge->point[1]].position));
    double height = height_over_facet(h, edge->triangle, wing);
    if (height > FACING_SLOPE * fmax(depth, 0))
        facet->roles |= 1 << (HAS_CREASE + edge->corner);
    else if (is_owner)
        facet->roles |= 1 << (OWNS_EDGE + edge->corner);
    if (is_owner && height <= -1e-4 * fabs(depth))
        facet->roles |= 1 << (OWNS_RIDGE + edge->corner);
}

static void join_facets(SdfView *h, const MeshEdge *edge, int alike) {
    vec3 normal = zero3();
    const MeshEdge *owner = NULL;
    for (const MeshEdge *e = edge; e < edge + alike; e++) {
        normal = add(normal, h->normals[e->triangle].face);
        owner = owner || is_sliver(h, e->triangle) ? owner : e;
    }
    for (int k = 0; k < alike; k++) {
        const MeshEdge *own = &edge[k], *other = &edge[k ^ 1];
        h->normals[own->triangle].edge[own->corner] = normalized(normal);
        h->facets[own->triangle].wing[own->corner] =
            h->facets[other->triangle].corner[(other->corner + 2) % 3];
        assign_edge(h, own, own == owner);
    }
}

/* Returns how many neighbours there are. */
static int add_edges(const Triangles *t, SdfView *h, const MeshEdge *edges) {
    const MeshEdge *end = edges + 3 * (ptrdiff_t)t->count;
    int first = 0;
    for (const MeshEdge *edge = edges; edge < end; edge += count_alike(edge, end)) {
        join_facets(h, edge, count_alike(edge, end));
        h->fans[edge->point[0]].end++;
        h->fans[edge->point[1]].end++;
    }
    for (Range *fan = h->fans; fan < h->fans + t->point_count; fan++) {
        int degree = fan->end;
        *fan = (Range){first, first};
        first += degree;
    }
    for (const MeshEdge *edge = edges; edge < end; edge += count_alike(edge, end))
        for (int k = 0; k < 2; k++)
            h->neighbours[h->fans[edge->point[k]].end++] = edge->point[!k];
    return first;
}

/* Returns how many branches there are. */
static int add_tree(const Triangles *t, SdfView *h, BoxedItem *items) {
    double padding = h->params->rounding + h->params->chord_error;
    vec3 pad = v3(padding, padding, padding);
    int count = 0;
    for (int facet = 0; facet < t->count; facet++) {
        BvhNodeParams box = {facet_corner(h, facet, 0), facet_corner(h, facet, 0)};
        for (int k = 1; k < 3; k++)
            box = join_boxes(box,
                             (BvhNodeParams){facet_corner(h, facet, k), facet_corner(h, facet, k)});
        items[count] = (BoxedItem){{sub(box.low, pad), add(box.high, pad)}, 0, facet};
        count += !is_sliver(h, facet) || (!count && facet == t->count - 1);
    }
    build_box_tree(items, count, 0, h->branches, h->boxes);
    return 2 * count - 1;
}

static bool bake_grid(ModelSdf *shape, SdfView *h, Arena *arena) {
    vec3 sides = sub(h->boxes->high, h->boxes->low);
    double spacing = largest_part(sides) / MAX_CELLS_ALONG;
    while (sides.x * sides.y * sides.z > USUAL_CELLS * spacing * spacing * spacing)
        spacing *= 1.125;
    shape->params.spacing = spacing;
    int *grid = shape->sdf.grid, cells = 1;
    for (int k = 0; k < 3; k++)
        cells *= grid[k] = 2 + (int)(component(sides, k) / spacing);
    shape->sdf.cells.end = cells;
    h->cells = ARENA_ARRAY(arena, int, cells);
    h->distances = ARENA_ARRAY(arena, CellParams, cells);
    if (arena->exhausted)
        return false;
    int hint = h->branches[h->branches->after - 1].item;
    for (int cell = 0; cell < cells; cell++) {
        int row = cell / grid[0], layer = row / grid[1];
        vec3 point = add_scaled(h->boxes->low, v3(cell % grid[0], row % grid[1], layer), spacing);
        NearestPoint foot = find_nearest_point(h, point, hint);
        h->cells[cell] = hint = foot.facet;
        h->distances[cell].distance = sample_at_nearest(h, &foot).distance;
    }
    return true;
}

bool build_sdf(const Triangles *t, ModelSdf *shape, Arena *arena, Arena *scratch) {
    size_t count = (size_t)t->count;
    SdfView h = {.sdf = &shape->sdf,
                 .params = &shape->params,
                 .facets = ARENA_ARRAY(arena, Facet, count),
                 .fans = ARENA_ARRAY(arena, Range, t->point_count),
                 .neighbours = ARENA_ARRAY(arena, int, 3 * count),
                 .branches = ARENA_ARRAY(arena, BvhNode, 2 * count),
                 .normals = ARENA_ARRAY(arena, FacetParams, count),
                 .points = ARENA_ARRAY(arena, PointParams, t->point_count),
                 .boxes = ARENA_ARRAY(arena, BranchParams, 2 * count)};
    bool *is_owned = ARENA_ARRAY(scratch, bool, t->point_count);
    BoxedItem *items = ARENA_ARRAY(scratch, BoxedItem, count);
    const MeshEdge *edges = list_edges(t, scratch);
    if (arena->exhausted || !is_owned || !items || !edges)
        return false;
    double radius = 0;
    for (int i = 0; i < t->point_count; i++)
        radius = fmax(radius, norm(t->points[i]));
    shape->params.rounding = 2e-6 * radius;
    shape->params.feature_size = shape->params.pitch > 0 ? shape->params.pitch / 2 : radius / 4;
    add_facets(t, &h, is_owned);
    shape->sdf.facets.end = t->count;
    shape->sdf.fans.end = t->point_count;
    shape->sdf.neighbours.end = add_edges(t, &h, edges);
    shape->sdf.branches.end = add_tree(t, &h, items);
    bool baked = shape->sdf.kind != SDF_BAKED || bake_grid(shape, &h, arena);
    shape->tables = h;
    shape->tables.sdf = NULL;
    shape->tables.params = NULL;
    return baked;
}
