/* An SDF has facets with pseudonormals and their adjacency, a BVH, and for a mesh a baked grid. */
#include "host/model/assets/sdf.h"

#include "host/model/assets/bvh.h"
#include "host/model/assets/closed_mesh.h"
#include "kernels/geometry/sdf/field.h"

/* A baked grid has about this many cells at most. */
enum { TARGET_CELLS = 1 << 15 };

/* A baked grid divides the longest side of the mesh's box into at most this many cells. */
enum { MAX_CELLS_PER_AXIS = 128 };

/* A triangle is a sliver if twice its area is below this ratio to two sides' squared lengths. */
#define SLIVER_AREA_RATIO 1e-7

/* An edge is a ridge if the next facet falls away by at least this slope. */
#define MIN_RIDGE_SLOPE 1e-4

/* Single precision blurs distances below this fraction of the shape's radius. */
#define ROUNDING_FRACTION 2e-6

/* Returns a triangle's unit normal, or zero for a sliver, which closes the surface but has no
 * reliable normal. */
static vec3 triangle_normal(const Triangles *t, int triangle) {
    const int *c = t->corners[triangle];
    vec3 first = sub(t->points[c[1]], t->points[c[0]]),
         second = sub(t->points[c[2]], t->points[c[0]]);
    vec3 area = cross(first, second);
    return norm(area) > SLIVER_AREA_RATIO * (dot(first, first) + dot(second, second))
               ? normalized(area)
               : zero3();
}

static bool is_sliver(const SdfView *view, int facet) {
    return dot(view->normals[facet].face, view->normals[facet].face) == 0;
}

/* Returns the angle between two unit vectors. It avoids the C library, whose rounding differs
 * between machines. */
static double corner_angle(vec3 first, vec3 second) {
    return norm(quat_log(make_quat(1 + dot(first, second), cross(first, second))));
}

static void add_facets(const Triangles *t, SdfView *view, bool *is_owned) {
    for (int i = 0; i < t->point_count; i++)
        view->points[i].position = t->points[i];
    for (int i = 0; i < t->count; i++) {
        const int *corners = t->corners[i];
        vec3 normal = view->normals[i].face = triangle_normal(t, i);
        for (int k = 0; k < 3; k++) {
            PointParams *point = &view->points[corners[k]];
            view->facets[i].corner[k] = corners[k];
            if (is_sliver(view, i))
                continue;
            point->normal = add_scaled(
                point->normal, normal,
                corner_angle(normalized(sub(t->points[corners[(k + 1) % 3]], point->position)),
                             normalized(sub(t->points[corners[(k + 2) % 3]], point->position))));
            view->facets[i].roles |= !is_owned[corners[k]] << (OWNS_CORNER + k);
            is_owned[corners[k]] = true;
        }
    }
    for (int i = 0; i < t->point_count; i++)
        view->points[i].normal = normalized(view->points[i].normal);
}

/* Sets the roles of a facet's edge. An edge in a crease has no owner, since it is never the first
 * to touch. */
static void assign_edge(SdfView *view, const MeshEdge *edge, bool is_owner) {
    Facet *facet = &view->facets[edge->triangle];
    vec3 wing = view->points[facet->wing[edge->corner]].position;
    double depth =
        -within_edge(view, edge->triangle, edge->corner, wing) /
        norm(sub(view->points[edge->point[0]].position, view->points[edge->point[1]].position));
    double height = height_over_facet(view, edge->triangle, wing);
    if (height > FACING_SLOPE * fmax(depth, 0))
        facet->roles |= 1 << (HAS_CREASE + edge->corner);
    else if (is_owner)
        facet->roles |= 1 << (OWNS_EDGE + edge->corner);
    if (is_owner && height <= -MIN_RIDGE_SLOPE * fabs(depth))
        facet->roles |= 1 << (OWNS_RIDGE + edge->corner);
}

static void join_facets(SdfView *view, const MeshEdge *edge, int coincident) {
    vec3 normal = zero3();
    const MeshEdge *owner = NULL;
    for (const MeshEdge *e = edge; e < edge + coincident; e++) {
        normal = add(normal, view->normals[e->triangle].face);
        owner = owner || is_sliver(view, e->triangle) ? owner : e;
    }
    for (int k = 0; k < coincident; k++) {
        const MeshEdge *own = &edge[k], *other = &edge[k ^ 1];
        view->normals[own->triangle].edge[own->corner] = normalized(normal);
        view->facets[own->triangle].wing[own->corner] =
            view->facets[other->triangle].corner[(other->corner + 2) % 3];
        assign_edge(view, own, own == owner);
    }
}

/* Joins the facets along their edges, and lists each vertex's neighbours. Returns the list's
 * length. */
static int add_edges(const Triangles *t, SdfView *view, const MeshEdge *edges) {
    const MeshEdge *end = edges + 3 * (ptrdiff_t)t->count;
    int first = 0;
    for (const MeshEdge *edge = edges; edge < end; edge += count_coincident(edge, end)) {
        join_facets(view, edge, count_coincident(edge, end));
        view->fans[edge->point[0]].end++;
        view->fans[edge->point[1]].end++;
    }
    for (Range *fan = view->fans; fan < view->fans + t->point_count; fan++) {
        int degree = fan->end;
        *fan = (Range){first, first};
        first += degree;
    }
    for (const MeshEdge *edge = edges; edge < end; edge += count_coincident(edge, end))
        for (int k = 0; k < 2; k++)
            view->neighbours[view->fans[edge->point[k]].end++] = edge->point[!k];
    return first;
}

/* Builds the BVH of the facets. Returns its number of nodes. */
static int add_bvh(const Triangles *t, SdfView *view, BoxedItem *items) {
    double padding = view->params->rounding + view->params->chord_error;
    vec3 pad = v3(padding, padding, padding);
    int count = 0;
    for (int facet = 0; facet < t->count; facet++) {
        BvhNodeParams box = {facet_corner(view, facet, 0), facet_corner(view, facet, 0)};
        for (int k = 1; k < 3; k++)
            box = join_boxes(
                box, (BvhNodeParams){facet_corner(view, facet, k), facet_corner(view, facet, k)});
        items[count] = (BoxedItem){{sub(box.low, pad), add(box.high, pad)}, 0, facet};
        count += !is_sliver(view, facet) || (!count && facet == t->count - 1);
    }
    build_bvh(items, count, 0, view->branches, view->boxes);
    return 2 * count - 1;
}

static bool bake_grid(ModelSdf *shape, SdfView *view, Arena *arena) {
    vec3 extent = sub(view->boxes->high, view->boxes->low);
    double spacing = max_abs3(extent) / MAX_CELLS_PER_AXIS;
    while (extent.x * extent.y * extent.z > TARGET_CELLS * spacing * spacing * spacing)
        spacing *= 1.125;
    shape->params.spacing = spacing;
    int *grid = shape->sdf.grid, cells = 1;
    for (int k = 0; k < 3; k++)
        cells *= grid[k] = 2 + (int)(component(extent, k) / spacing);
    shape->sdf.cells.end = cells;
    view->cells = ARENA_ARRAY(arena, int, cells);
    view->distances = ARENA_ARRAY(arena, CellParams, cells);
    if (arena->exhausted)
        return false;
    int hint = view->branches[view->branches->after - 1].item;
    for (int cell = 0; cell < cells; cell++) {
        int row = cell / grid[0], layer = row / grid[1];
        vec3 point =
            add_scaled(view->boxes->low, v3(cell % grid[0], row % grid[1], layer), spacing);
        NearestPoint nearest = find_nearest_point(view, point, hint);
        view->cells[cell] = hint = nearest.facet;
        view->distances[cell].distance = sample_at_nearest(view, &nearest).distance;
    }
    return true;
}

bool build_sdf(const Triangles *t, ModelSdf *shape, Arena *arena, Arena *scratch) {
    size_t count = (size_t)t->count;
    SdfView view = {.sdf = &shape->sdf,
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
    shape->params.rounding = ROUNDING_FRACTION * radius;
    shape->params.feature_size = shape->params.pitch > 0 ? shape->params.pitch / 2 : radius / 4;
    add_facets(t, &view, is_owned);
    shape->sdf.facets.end = t->count;
    shape->sdf.fans.end = t->point_count;
    shape->sdf.neighbours.end = add_edges(t, &view, edges);
    shape->sdf.branches.end = add_bvh(t, &view, items);
    bool baked = shape->sdf.kind != SDF_BAKED || bake_grid(shape, &view, arena);
    shape->tables = view;
    shape->tables.sdf = NULL;
    shape->tables.params = NULL;
    return baked;
}
