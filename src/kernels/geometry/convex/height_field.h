/* Collides convex shapes with height fields. Each cell is two triangles, split along the diagonal
 * from its low corner to its high one.
 *
 * A shape touches a triangle with those of its points that lie over it, along the triangle's
 * normal. It touches an edge only if the edge is active, meaning that the ground is convex there,
 * and only along a normal that no neighbouring vertex rises against. So the internal edges of flat
 * or concave ground make no ghost contacts. */
#pragma once

#include "kernels/geometry/convex/clip.h"

typedef struct HfieldView {
    const scalar *heights;
    int rows, columns;
    vec3 cell;   /* a cell's two widths, and the greatest height */
    vec3 corner; /* the position of row 0, column 0 and height 0 */
    real base;   /* the depth of the base below height 0 */
} HfieldView;

typedef struct GridPoint {
    int column, row;
} GridPoint;

/* Returns a view of a geom's height field, with its origin at `center`. */
STX_INLINE HfieldView make_hfield_view(const Plan *plan, int geom, vec3 size, vec3 center) {
    const HeightField *field = &plan->height_fields[plan->geoms[geom].asset];
    const scalar *words = (const scalar *)plan->table_of_HeightParams + field->first;
    HfieldView hfield = {words + 1,
                         field->rows,
                         field->columns,
                         v3(2 * size.x / (scalar)(field->columns - 1),
                            2 * size.y / (scalar)(field->rows - 1), size.z),
                         sub(center, flattened(size)),
                         words[0]};
    return hfield;
}

STX_INLINE GridPoint grid_point(int column, int row) {
    GridPoint point = {column, row};
    return point;
}

STX_INLINE bool in_grid(const HfieldView *hfield, GridPoint g) {
    return g.column >= 0 && g.column < hfield->columns && g.row >= 0 && g.row < hfield->rows;
}

STX_INLINE real grid_height(const HfieldView *hfield, int column, int row) {
    STX_ASSERT(in_grid(hfield, grid_point(column, row)));
    return mad(hfield->heights[row * hfield->columns + column], hfield->cell.z, hfield->corner.z);
}

STX_INLINE vec3 grid_vertex(const HfieldView *hfield, GridPoint g) {
    return v3(mad((scalar)g.column, hfield->cell.x, hfield->corner.x),
              mad((scalar)g.row, hfield->cell.y, hfield->corner.y),
              grid_height(hfield, g.column, g.row));
}

/* Returns the cell that holds a position, or else the nearest cell. */
STX_INLINE GridPoint cell_at(const HfieldView *hfield, vec3 position) {
    return grid_point((int)clamp((position.x - hfield->corner.x) / hfield->cell.x, 0,
                                 (scalar)(hfield->columns - 2)),
                      (int)clamp((position.y - hfield->corner.y) / hfield->cell.y, 0,
                                 (scalar)(hfield->rows - 2)));
}

/* One half of a cell. Half 0 has the edge along the cell's first row. */
typedef struct Triangle {
    GridPoint cell;
    int half;
    vec3 low, normal; /* `low` is the cell's first corner */
} Triangle;

STX_INLINE Triangle grid_triangle(const HfieldView *hfield, GridPoint cell, int half) {
    vec3 low = grid_vertex(hfield, cell);
    real middle = grid_height(hfield, cell.column + !half, cell.row + half);
    real first = middle - low.z,
         second = grid_height(hfield, cell.column + 1, cell.row + 1) - middle;
    Triangle triangle = {cell, half, low,
                         normalized(v3(-(half ? second : first) / hfield->cell.x,
                                       -(half ? first : second) / hfield->cell.y, 1))};
    return triangle;
}

STX_INLINE Triangle triangle_at(const HfieldView *hfield, vec3 position) {
    GridPoint cell = cell_at(hfield, position);
    vec3 within_cell = sub(position, grid_vertex(hfield, cell));
    return grid_triangle(hfield, cell,
                         within_cell.y / hfield->cell.y > within_cell.x / hfield->cell.x);
}

STX_INLINE real height_over(const Triangle *triangle, vec3 point) {
    return dot(sub(point, triangle->low), triangle->normal);
}

/* A point this far beside a triangle still counts as over it, so the surface has no cracks. */
#define HFIELD_TRIANGLE_SLOP 3e-4 /* of the sum of a cell, the shape's size and max_distance */

/* Adds a point if it projects onto the triangle along the normal. A point below the ground belongs
 * to the triangle straight above it, or above the centre of its shape's `rounding`. */
STX_INLINE void add_point_over(const HfieldView *hfield, const Triangle *triangle, vec3 point,
                               real rounding, unsigned feature_id, ContactCandidates *candidates) {
    real separation = height_over(triangle, point);
    vec3 projection =
        sub(add_scaled(point, triangle->normal, -rmax(separation, -rounding)), triangle->low);
    real u = projection.x / hfield->cell.x, v = projection.y / hfield->cell.y;
    real slop = K(HFIELD_TRIANGLE_SLOP) * (1 + (candidates->scale + candidates->max_distance) /
                                                   rmin(hfield->cell.x, hfield->cell.y));
    real greater = triangle->half ? v : u, lesser = triangle->half ? u : v;
    if (separation < candidates->max_distance && lesser >= -slop && greater <= 1 + slop &&
        lesser <= greater + slop)
        add_candidate(candidates, sphere_contact(point, 0, triangle->normal, separation),
                      2 * feature_id);
}

/* A vertex rises against a normal if it is above the contact plane by more than this angle. */
#define HFIELD_RISE_SINE 2e-3 /* sine of about 0.1 degrees */

STX_INLINE bool rises_against(const HfieldView *hfield, GridPoint g, vec3 point, vec3 normal) {
    if (!in_grid(hfield, g))
        return false;
    vec3 towards = sub(grid_vertex(hfield, g), point);
    return dot(towards, normal) > K(HFIELD_RISE_SINE) * norm(towards);
}

/* Returns whether none of a vertex's six neighbours rises against a contact normal. */
STX_INLINE bool vertex_allows(const HfieldView *hfield, GridPoint g, vec3 normal) {
    vec3 vertex = grid_vertex(hfield, g);
    for (int k = 0; k < 6; k++) {
        int sign = k & 1 ? 1 : -1;
        if (rises_against(hfield,
                          grid_point(g.column + sign * (k / 2 != 0), g.row + sign * (k / 2 != 1)),
                          vertex, normal))
            return false;
    }
    return true;
}

/* An edge has two ends and two wings, which are the far corners of the triangles that share it. */
typedef struct HfieldEdge {
    GridPoint end[2], wing[2];
    unsigned feature_id;
} HfieldEdge;

/* An edge's contact normal may point below the horizontal by at most this angle. */
#define HFIELD_OVERHANG_SINE 1e-3 /* sine of about 0.06 degrees */

/* A contact further than this from an edge's middle belongs to the vertex at that end. */
#define HFIELD_EDGE_END 0.999 /* of the edge's half-length */

STX_INLINE bool edge_allows(const HfieldView *hfield, const HfieldEdge *edge, const Shape *line,
                            const ManifoldPoint *contact) {
    vec3 point = add_scaled(contact->point, contact->normal, -contact->separation / 2);
    real along = dot(sub(point, line->center), line->axes.z);
    if (contact->normal.z < K(-HFIELD_OVERHANG_SINE))
        return false;
    if (rabs(along) > K(HFIELD_EDGE_END) * line->size.y)
        return vertex_allows(hfield, edge->end[along > 0], contact->normal);
    point = along_axis(line, along);
    return !rises_against(hfield, edge->wing[0], point, contact->normal) &&
           !rises_against(hfield, edge->wing[1], point, contact->normal);
}

/* A deep overlap can miss every face and edge. Its deepest known point is kept for that case. */
STX_INLINE void note_overlap(ManifoldPoint *overlap, vec3 point, vec3 normal, real separation) {
    if (separation < overlap->separation)
        *overlap = sphere_contact(point, 0, normal, separation);
}

STX_NOINLINE void add_active_edge(const HfieldView *hfield, const ConvexShape *s,
                                  const HfieldEdge *edge, vec3 up, ManifoldPoint *overlap,
                                  ContactCandidates *candidates) {
    vec3 from = grid_vertex(hfield, edge->end[0]), to = grid_vertex(hfield, edge->end[1]);
    Shape line = segment_shape(from, to);
    DECLARE_CANDIDATES(found, MAX_CANDIDATES, candidates->max_distance, candidates->scale);
    collide_segment(s, from, to, &found);
    for (int k = 0; k < found.count; k++)
        if (edge_allows(hfield, edge, &line, &found.contact[k]))
            add_candidate(candidates, found.contact[k],
                          2 * (edge->feature_id * 4 + (unsigned)k) + 1);
        else
            note_overlap(overlap, found.contact[k].point, up, found.contact[k].separation);
}

/* An internal edge is active if the far corner beyond it drops below the plane by this much. */
#define HFIELD_MIN_CREASE 1e-4 /* of a cell's width */

/* Collides a shape with a triangle's active edges. Every internal edge belongs to one half 0, so a
 * half 1 adds only edges on the border. */
STX_INLINE void add_active_edges(const HfieldView *hfield, const ConvexShape *s,
                                 const Triangle *triangle, ManifoldPoint *overlap,
                                 ContactCandidates *candidates) {
    GridPoint low = triangle->cell;
    GridPoint corner[3] = {low, grid_point(low.column + !triangle->half, low.row + triangle->half),
                           grid_point(low.column + 1, low.row + 1)};
    ROLLED
    for (int k = 0; k < 3; k++) {
        GridPoint from = corner[k], to = corner[(k + 1) % 3], inner = corner[(k + 2) % 3];
        GridPoint outer =
            grid_point(from.column + to.column - inner.column, from.row + to.row - inner.row);
        bool is_active = !in_grid(hfield, outer) ||
                         (!triangle->half && height_over(triangle, grid_vertex(hfield, outer)) <
                                                 K(-HFIELD_MIN_CREASE) * hfield->cell.x);
        HfieldEdge edge = {
            {from, to},
            {inner, outer},
            (unsigned)((low.row * hfield->columns + low.column) * 6 + 3 * triangle->half + k)};
        if (is_active)
            add_active_edge(hfield, s, &edge, triangle->normal, overlap, candidates);
    }
}

/* Returns whether a point is below the ground, and finds the triangle above it. */
STX_INLINE bool is_buried(const HfieldView *hfield, vec3 point, Triangle *above) {
    *above = triangle_at(hfield, point);
    vec3 inside = sub(point, above->low);
    return height_over(above, point) < 0 && inside.x >= 0 && inside.x <= hfield->cell.x &&
           inside.y >= 0 && inside.y <= hfield->cell.y;
}

/* A hull's support face is too costly to find for every triangle, so the first one is reused. */
STX_INLINE void add_triangle(const HfieldView *hfield, const ConvexShape *s,
                             const Triangle *triangle, SupportFace *polygon, ManifoldPoint *overlap,
                             ContactCandidates *candidates) {
    vec3 up = triangle->normal;
    if (height_over(triangle, s->shape.center) - shape_extent(s->type, &s->shape, up) >=
        candidates->max_distance)
        return;
    vec3 lowest = surface_support(s, neg(up));
    if (height_over(triangle, lowest) >= candidates->max_distance)
        return;
    if (s->type != GEOM_MESH || !polygon->count)
        find_support_face(s, neg(up), polygon);
    for (int k = 0; k < polygon->count; k++)
        add_point_over(hfield, triangle, polygon->point[k], core_radius(s),
                       1 + polygon->feature_id[k], candidates);
    if (dot(lowest, up) < support_face_threshold(polygon, up, candidates->scale))
        add_point_over(hfield, triangle, lowest, core_radius(s), 0, candidates);
    Triangle ground;
    if (height_over(triangle, lowest) < overlap->separation && is_buried(hfield, lowest, &ground))
        note_overlap(overlap, lowest, ground.normal, height_over(&ground, lowest));
    add_active_edges(hfield, s, triangle, overlap, candidates);
}

STX_INLINE real cell_top(const HfieldView *hfield, int column, int row) {
    const scalar *low = hfield->heights + (ptrdiff_t)row * hfield->columns + column,
                 *high = low + hfield->columns;
    return mad(rmax(rmax(low[0], low[1]), rmax(high[0], high[1])), hfield->cell.z,
               hfield->corner.z);
}

/* Adds a contact for a shape that overlaps the ground but has no penetrating contact. Its lowest
 * point may project onto no triangle along that triangle's normal. */
STX_INLINE void add_if_buried(const HfieldView *hfield, const ConvexShape *s, ManifoldPoint overlap,
                              ContactCandidates *candidates) {
    Triangle above;
    if (deepest_separation(candidates) < 0)
        return;
    if (is_buried(hfield, s->shape.center, &above)) {
        vec3 lowest = surface_support(s, neg(above.normal));
        overlap = sphere_contact(lowest, 0, above.normal, height_over(&above, lowest));
    }
    if (overlap.separation < 0)
        add_candidate(candidates, overlap, 0);
}

/* The shape must be given in the height field's axes. */
STX_INLINE void collide_hfield_triangles(const HfieldView *hfield, const ConvexShape *s,
                                         ContactCandidates *candidates) {
    vec3 half = padded_extents(s->type, &s->shape, candidates->max_distance);
    vec3 low = sub(s->shape.center, half), high = add(s->shape.center, half);
    if (high.z < hfield->corner.z - hfield->base)
        return;
    GridPoint first = cell_at(hfield, low), last = cell_at(hfield, high);
    SupportFace polygon;
    polygon.count = 0;
    ManifoldPoint overlap = sphere_contact(zero3(), 0, zero3(), 0);
    for (int row = first.row; row <= last.row; row++) {
        for (int column = first.column; column <= last.column; column++) {
            for (int half_index = 0; half_index < 2 && cell_top(hfield, column, row) > low.z;
                 half_index++) {
                Triangle triangle = grid_triangle(hfield, grid_point(column, row), half_index);
                add_triangle(hfield, s, &triangle, &polygon, &overlap, candidates);
            }
        }
    }
    add_if_buried(hfield, s, overlap, candidates);
}
