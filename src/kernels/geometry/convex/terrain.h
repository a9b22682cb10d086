/* Height fields. Each cell is two triangles, split from its low corner to its high one.
 *
 * A solid touches a triangle with the points of it that lie over that triangle, along the
 * triangle's normal. It touches an edge only where the ground bends down there, and only along a
 * normal that no neighbouring vertex rises against. So the seams of flat or hollow ground make no
 * contacts. */
#pragma once

#include "kernels/geometry/convex/clip.h"

typedef struct Terrain {
    const scalar *heights;
    int rows, columns;
    vec3 cell;   /* its two widths, and the greatest height */
    vec3 corner; /* where row 0, column 0 and height 0 are */
    real base;   /* how far the solid goes below that */
} Terrain;

typedef struct GridPoint {
    int column, row;
} GridPoint;

/* `center` is where the field's own origin is. */
STX_INLINE Terrain make_terrain(const Plan *plan, int geom, vec3 size, vec3 center) {
    const HeightField *field = &plan->height_fields[plan->geoms[geom].asset];
    const scalar *words = (const scalar *)plan->table_of_HeightParams + field->first;
    Terrain terrain = {words + 1,
                       field->rows,
                       field->columns,
                       v3(2 * size.x / (scalar)(field->columns - 1),
                          2 * size.y / (scalar)(field->rows - 1), size.z),
                       sub(center, flattened(size)),
                       words[0]};
    return terrain;
}

STX_INLINE GridPoint grid_point(int column, int row) {
    GridPoint point = {column, row};
    return point;
}

STX_INLINE bool on_terrain(const Terrain *t, GridPoint g) {
    return g.column >= 0 && g.column < t->columns && g.row >= 0 && g.row < t->rows;
}

STX_INLINE real grid_height(const Terrain *t, int column, int row) {
    STX_ASSERT(on_terrain(t, grid_point(column, row)));
    return mad(t->heights[row * t->columns + column], t->cell.z, t->corner.z);
}

STX_INLINE vec3 grid_vertex(const Terrain *t, GridPoint g) {
    return v3(mad((scalar)g.column, t->cell.x, t->corner.x),
              mad((scalar)g.row, t->cell.y, t->corner.y), grid_height(t, g.column, g.row));
}

/* The cell that holds a place, or the nearest. */
STX_INLINE GridPoint cell_at(const Terrain *t, vec3 place) {
    return grid_point((int)clamp((place.x - t->corner.x) / t->cell.x, 0, (scalar)(t->columns - 2)),
                      (int)clamp((place.y - t->corner.y) / t->cell.y, 0, (scalar)(t->rows - 2)));
}

/* Half 0 of a cell is the one along its row. */
typedef struct Triangle {
    GridPoint cell;
    int half;
    vec3 low, normal; /* `low` is the cell's first corner */
} Triangle;

STX_INLINE Triangle grid_triangle(const Terrain *t, GridPoint cell, int half) {
    vec3 low = grid_vertex(t, cell);
    real middle = grid_height(t, cell.column + !half, cell.row + half);
    real first = middle - low.z, second = grid_height(t, cell.column + 1, cell.row + 1) - middle;
    Triangle triangle = {cell, half, low,
                         normalized(v3(-(half ? second : first) / t->cell.x,
                                       -(half ? first : second) / t->cell.y, 1))};
    return triangle;
}

STX_INLINE Triangle triangle_at(const Terrain *t, vec3 place) {
    GridPoint cell = cell_at(t, place);
    vec3 within_cell = sub(place, grid_vertex(t, cell));
    return grid_triangle(t, cell, within_cell.y / t->cell.y > within_cell.x / t->cell.x);
}

STX_INLINE real height_over(const Triangle *triangle, vec3 point) {
    return dot(sub(point, triangle->low), triangle->normal);
}

/* A point below the ground belongs to the triangle straight above it. */
STX_INLINE void add_point_over(const Terrain *t, const Triangle *triangle, vec3 point,
                               unsigned feature_id, ContactCandidates *candidates) {
    real separation = height_over(triangle, point);
    vec3 foot = sub(add_scaled(point, triangle->normal, -rmax(separation, 0)), triangle->low);
    real u = foot.x / t->cell.x, v = foot.y / t->cell.y;
    real slop =
        K(3e-4) * (1 + (candidates->scale + candidates->max_distance) / rmin(t->cell.x, t->cell.y));
    real greater = triangle->half ? v : u, lesser = triangle->half ? u : v;
    if (separation < candidates->max_distance && lesser >= -slop && greater <= 1 + slop &&
        lesser <= greater + slop)
        add_candidate(candidates, sphere_contact(point, 0, triangle->normal, separation),
                      2 * feature_id);
}

STX_INLINE bool rises_against(const Terrain *t, GridPoint g, vec3 point, vec3 normal) {
    if (!on_terrain(t, g))
        return false;
    vec3 towards = sub(grid_vertex(t, g), point);
    return dot(towards, normal) > K(2e-3) * norm(towards);
}

STX_INLINE bool vertex_allows(const Terrain *t, GridPoint g, vec3 normal) {
    vec3 vertex = grid_vertex(t, g);
    for (int k = 0; k < 6; k++) {
        int sign = k & 1 ? 1 : -1;
        if (rises_against(t,
                          grid_point(g.column + sign * (k / 2 != 0), g.row + sign * (k / 2 != 1)),
                          vertex, normal))
            return false;
    }
    return true;
}

/* Its ends, and the far corners of the triangles on either side. */
typedef struct Ridge {
    GridPoint end[2], wing[2];
    unsigned feature_id;
} Ridge;

STX_INLINE bool ridge_allows(const Terrain *t, const Ridge *ridge, const Shape *line,
                             const ManifoldPoint *contact) {
    vec3 point = add_scaled(contact->point, contact->normal, -contact->separation / 2);
    real along = dot(sub(point, line->center), line->axes.z);
    if (contact->normal.z < K(-1e-3))
        return false;
    if (rabs(along) > K(0.999) * line->size.y)
        return vertex_allows(t, ridge->end[along > 0], contact->normal);
    point = along_axis(line, along);
    return !rises_against(t, ridge->wing[0], point, contact->normal) &&
           !rises_against(t, ridge->wing[1], point, contact->normal);
}

STX_NOINLINE void add_ridge(const Terrain *t, const ConvexShape *s, const Ridge *ridge,
                            ContactCandidates *candidates) {
    vec3 from = grid_vertex(t, ridge->end[0]), to = grid_vertex(t, ridge->end[1]);
    Shape line = line_between(from, to);
    DECLARE_CANDIDATES(found, MAX_CANDIDATES, candidates->max_distance, candidates->scale);
    collide_segment(s, from, to, &found);
    for (int k = 0; k < found.count; k++)
        if (ridge_allows(t, ridge, &line, &found.contact[k]))
            add_candidate(candidates, found.contact[k],
                          2 * (ridge->feature_id * 4 + (unsigned)k) + 1);
}

/* Every edge inside the field belongs to one half 0, so a half 1 adds only those on the rim. */
STX_INLINE void add_ridges(const Terrain *t, const ConvexShape *s, const Triangle *triangle,
                           ContactCandidates *candidates) {
    GridPoint low = triangle->cell;
    GridPoint corner[3] = {low, grid_point(low.column + !triangle->half, low.row + triangle->half),
                           grid_point(low.column + 1, low.row + 1)};
    ROLLED
    for (int k = 0; k < 3; k++) {
        GridPoint from = corner[k], to = corner[(k + 1) % 3], inner = corner[(k + 2) % 3];
        GridPoint outer =
            grid_point(from.column + to.column - inner.column, from.row + to.row - inner.row);
        bool bends = !on_terrain(t, outer) ||
                     (!triangle->half &&
                      height_over(triangle, grid_vertex(t, outer)) < K(-1e-4) * t->cell.x);
        Ridge ridge = {
            {from, to},
            {inner, outer},
            (unsigned)((low.row * t->columns + low.column) * 6 + 3 * triangle->half + k)};
        if (bends)
            add_ridge(t, s, &ridge, candidates);
    }
}

/* A hull's ring costs too much to find for every triangle, so it keeps the first. */
STX_INLINE void add_triangle(const Terrain *t, const ConvexShape *s, const Triangle *triangle,
                             SupportFace *polygon, ContactCandidates *candidates) {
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
        add_point_over(t, triangle, polygon->point[k], 1 + polygon->feature_id[k], candidates);
    if (dot(lowest, up) < support_face_floor(polygon, up, candidates->scale))
        add_point_over(t, triangle, lowest, 0, candidates);
    add_ridges(t, s, triangle, candidates);
}

STX_INLINE real cell_top(const Terrain *t, int column, int row) {
    const scalar *low = t->heights + (ptrdiff_t)row * t->columns + column, *high = low + t->columns;
    return mad(rmax(rmax(low[0], low[1]), rmax(high[0], high[1])), t->cell.z, t->corner.z);
}

/* A solid that is buried may have its lowest point under no triangle's own normal. */
STX_INLINE void add_if_buried(const Terrain *t, const ConvexShape *s,
                              ContactCandidates *candidates) {
    Triangle above = triangle_at(t, s->shape.center);
    vec3 inside = sub(s->shape.center, above.low);
    if (height_over(&above, s->shape.center) < 0 && inside.x >= 0 && inside.x <= t->cell.x &&
        inside.y >= 0 && inside.y <= t->cell.y && min_separation_of(candidates) >= 0) {
        vec3 lowest = surface_support(s, neg(above.normal));
        add_candidate(candidates,
                      sphere_contact(lowest, 0, above.normal, height_over(&above, lowest)), 0);
    }
}

/* The solid is in the field's axes. */
STX_INLINE void collide_terrain_triangles(const Terrain *t, const ConvexShape *s,
                                          ContactCandidates *candidates) {
    vec3 half = padded_extents(s->type, &s->shape, candidates->max_distance);
    vec3 low = sub(s->shape.center, half), high = add(s->shape.center, half);
    if (high.z < t->corner.z - t->base)
        return;
    GridPoint first = cell_at(t, low), last = cell_at(t, high);
    SupportFace polygon;
    polygon.count = 0;
    for (int row = first.row; row <= last.row; row++) {
        for (int column = first.column; column <= last.column; column++) {
            for (int side = 0; side < 2 && cell_top(t, column, row) > low.z; side++) {
                Triangle triangle = grid_triangle(t, grid_point(column, row), side);
                add_triangle(t, s, &triangle, &polygon, candidates);
            }
        }
    }
    add_if_buried(t, s, candidates);
}
