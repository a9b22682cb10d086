/* Collides convex shapes with height fields, in all lanes at once.
 *
 * A shape touches a triangle with those of its points that lie over it, along the triangle's
 * normal. It touches an edge only if the edge is active, meaning that the ground is convex there,
 * and only along a normal that no neighbouring vertex rises against. So the internal edges of flat
 * or concave ground make no ghost contacts. Spheres and capsules have closed forms for both. */
#pragma once

#include "kernels/geometry/convex/clip.h"
#include "kernels/geometry/convex/height_grid.h"

/* An HfieldQuery is one shape's search, in the height field's axes. */
typedef struct HfieldQuery {
    GridCell cell;
    Triangle triangle;     /* the half of that cell which is being tested */
    ManifoldPoint overlap; /* the deepest known point, in case it misses every face and edge */
    real slop;             /* HFIELD_TRIANGLE_SLOP, in cells */
    const HfieldView *hfield;
    const ConvexShape *convex;
    ContactCandidates *candidates;
} HfieldQuery;

/* A point this far beside a triangle still counts as over it, so the surface has no cracks. */
#define HFIELD_TRIANGLE_SLOP 3e-4 /* of the sum of a cell, the shape's size and max_distance */

/* Adds a point if it projects onto the triangle along the normal. A point below the ground belongs
 * to the triangle straight above it, or above the centre of its shape's rounding. */
STX_INLINE void add_point_over(const HfieldQuery *q, mask lanes, vec3 point, integer feature_id) {
    const Triangle *triangle = &q->triangle;
    real separation = height_over(triangle, point);
    vec3 projection =
        sub(add_scaled(point, triangle->normal, -rmax(separation, -core_radius(q->convex))),
            triangle->low);
    real u = projection.x / q->hfield->cell.x, v = projection.y / q->hfield->cell.y;
    real greater = sel(triangle->is_second_half, v, u),
         lesser = sel(triangle->is_second_half, u, v);
    lanes &= at_most(-q->slop, lesser) & at_most(greater, 1 + q->slop) &
             at_most(lesser, greater + q->slop);
    add_candidate(q->candidates, lanes, sphere_contact(point, ZERO, triangle->normal, separation),
                  2 * feature_id);
}

/* A vertex rises against a normal if it is above the contact plane by more than this angle. */
#define HFIELD_RISE_SINE 2e-3 /* sine of about 0.1 degrees */

/* Returns those of `lanes` in which a vertex is outside the grid, or does not rise. */
STX_INLINE mask vertex_clears(const HfieldView *hfield, GridPoint g, vec3 point, vec3 normal,
                              mask lanes) {
    mask exists = lanes & in_grid(hfield, g);
    vec3 towards = sub(grid_vertex(hfield, g, exists), point);
    return and_not(lanes, exists & less(K(HFIELD_RISE_SINE) * norm(towards), dot(towards, normal)));
}

/* An edge has two ends and two wings, which are the far corners of the triangles that share it. */
typedef struct HfieldEdge {
    vec3 from, to;
    GridPoint end[2], wing[2];
    integer feature_id;
} HfieldEdge;

/* An edge's contact normal may point below the horizontal by at most this angle. */
#define HFIELD_OVERHANG_SINE 1e-3 /* sine of about 0.06 degrees */

/* A contact further than this from an edge's middle belongs to the vertex at that end. */
#define HFIELD_EDGE_END 0.4995 /* of the edge's length */

/* Returns the lanes in which no neighbour rises against a contact's normal. The neighbours are the
 * edge's wings, or at its end the six vertices around that. */
STX_INLINE mask edge_allows(const HfieldView *hfield, const HfieldEdge *edge,
                            const ManifoldPoint *contact, mask lanes) {
    vec3 normal = contact->normal, delta = sub(edge->to, edge->from);
    vec3 point = add_scaled(contact->point, normal, -contact->separation / 2);
    real fraction = dot(sub(point, edge->from), delta) / dot(delta, delta);
    lanes &= at_most(splat(K(-HFIELD_OVERHANG_SINE)), normal.z);
    mask inner = lanes & within(fraction - K(0.5), K(HFIELD_EDGE_END)),
         outer = and_not(lanes, inner);
    ROLLED
    for (int k = 0; k < 2; k++) {
        if (!any_lane(inner))
            break;
        inner = vertex_clears(hfield, edge->wing[k], add_scaled(edge->from, delta, fraction),
                              normal, inner);
    }
    mask is_last = less(splat(K(0.5)), fraction);
    GridPoint end = grid_point(sel(is_last, edge->end[1].column, edge->end[0].column),
                               sel(is_last, edge->end[1].row, edge->end[0].row));
    ROLLED
    for (int k = 0; k < 6; k++) {
        if (!any_lane(outer))
            break;

        int sign = k & 1 ? 1 : -1;
        outer = vertex_clears(hfield, shifted_by(end, sign * (k / 2 != 0), sign * (k / 2 != 1)),
                              sel3(is_last, edge->to, edge->from), normal, outer);
    }
    return inner | outer;
}

STX_INLINE void note_overlap(HfieldQuery *q, mask lanes, vec3 point, vec3 normal, real separation) {
    ManifoldPoint found = sphere_contact(point, ZERO, normal, separation);
    store_words_if(&q->overlap, lanes & less(separation, q->overlap.separation), &found,
                   WORDS(ManifoldPoint));
}

/* Returns corner k of a half as an index of GridCell.stored. Edge k starts at corner k. */
STX_INLINE int triangle_corner(int half, int k) {
    return k % 3 == 0 ? 0 : k % 3 == 1 ? 1 + half : 3;
}

STX_INLINE GridPoint corner_point(const GridCell *cell, int corner) {
    return shifted_by(low_corner(cell), corner & 1, corner >> 1);
}

STX_INLINE vec3 corner_position(const HfieldQuery *q, int corner) {
    return grid_position(q->hfield, corner_point(&q->cell, corner), q->cell.stored[corner]);
}

/* Adds contact number `ordinal` with edge k of a half, in the lanes where the edge allows it. */
STX_NOINLINE void add_edge_contact(HfieldQuery *q, int half, int k, const ManifoldPoint *contact,
                                   unsigned ordinal, mask lanes) {
    int first = triangle_corner(half, k), second = triangle_corner(half, k + 1);
    GridPoint from = corner_point(&q->cell, first), to = corner_point(&q->cell, second),
              inner = corner_point(&q->cell, triangle_corner(half, k + 2));
    integer cell =
        q->cell.index.row * to_integer(q->hfield->last_column + 1) + q->cell.index.column;
    HfieldEdge edge = {
        corner_position(q, first),
        corner_position(q, second),
        {from, to},
        {inner, grid_point(from.column + to.column - inner.column, from.row + to.row - inner.row)},
        6 * cell + (unsigned)(3 * half + k)};
    mask is_allowed = edge_allows(q->hfield, &edge, contact, lanes);
    add_candidate(q->candidates, is_allowed, *contact, 2 * (4 * edge.feature_id + ordinal) + 1);
    note_overlap(q, and_not(lanes, is_allowed), contact->point, q->triangle.normal,
                 contact->separation);
}

STX_NOINLINE void add_edge_by_gjk(HfieldQuery *q, int half, int k, mask lanes) {
    DECLARE_CANDIDATES(found, MAX_SEGMENT_CONTACTS, q->candidates->max_distance,
                       q->candidates->scale);
    collide_segment(q->convex, corner_position(q, triangle_corner(half, k)),
                    corner_position(q, triangle_corner(half, k + 1)), &found, lanes);
    FOR_CANDIDATES(i, &found) {
        add_edge_contact(q, half, k, &found.slot[i].contact, (unsigned)i, includes(found.count, i));
    }
}

STX_INLINE void add_edge_of_sphere_swept(HfieldQuery *q, int half, int k, mask lanes) {
    const Shape *s = &q->convex->shape;
    vec3 from = corner_position(q, triangle_corner(half, k)),
         delta = sub(corner_position(q, triangle_corner(half, k + 1)), from);
    Shape line = {add_scaled(from, delta, splat(K(0.5))), m3(zero3(), zero3(), normalized(delta)),
                  zero3()};
    AxisPair at = nearest_on_axes(s, q->convex->type == GEOM_CAPSULE ? s->size.y : ZERO, &line,
                                  norm(delta) / 2);
    vec3 own = along_axis(s, at.a), other = along_axis(&line, at.b), apart = sub(own, other);
    lanes &= less(dot(apart, apart), square(s->size.x + q->candidates->max_distance));
    if (!any_lane(lanes))
        return;
    ManifoldPoint contact = sphere_on_sphere(own, s->size.x, other, ZERO);
    add_edge_contact(q, half, k, &contact, 0, lanes);
}

STX_INLINE void add_active_edges(HfieldQuery *q, int half, mask lanes) {
    ROLLED
    for (int k = 0; k < 3; k++) {
        mask active = lanes & less(ZERO, to_real(q->cell.active_edges & (1U << (3 * half + k))));
        if (any_lane(active) && is_sphere_swept(q->convex))
            add_edge_of_sphere_swept(q, half, k, active);
        else if (any_lane(active))
            add_edge_by_gjk(q, half, k, active);
    }
}

/* Returns the lanes in which a point is below the ground, and finds the triangle above it. */
STX_INLINE mask is_buried(const HfieldView *hfield, vec3 point, Triangle *above, mask lanes) {
    *above = triangle_at(hfield, point, lanes);
    vec3 inside = sub(point, above->low);
    return lanes & less(height_over(above, point), ZERO) & at_most(ZERO, rmin(inside.x, inside.y)) &
           at_most(inside.x, hfield->cell.x) & at_most(inside.y, hfield->cell.y);
}

STX_INLINE void add_sphere_swept_points(const HfieldQuery *q, mask lanes) {
    const Shape *s = &q->convex->shape;
    vec3 lowest = add_scaled(s->center, q->triangle.normal, -s->size.x);
    if (q->convex->type == GEOM_SPHERE) {
        add_point_over(q, lanes, lowest, splat_integer(0));
        return;
    }
    add_point_over(q, lanes, add_scaled(lowest, s->axes.z, -s->size.y), splat_integer(1));
    add_point_over(q, lanes, add_scaled(lowest, s->axes.z, s->size.y), splat_integer(2));
}

/* Adds the support face and the lowest point, and returns the lanes in which that is near. A hull's
 * support face is too costly to find for every triangle, so the first one is reused. */
STX_NOINLINE mask add_support_points(HfieldQuery *q, SupportFace *polygon, mask lanes) {
    vec3 up = q->triangle.normal, lowest = surface_support(q->convex, neg(up), lanes);
    real height = height_over(&q->triangle, lowest);
    lanes &= less(height, q->candidates->max_distance);
    if (!any_lane(lanes))
        return lanes;
    if (q->convex->type != GEOM_MESH)
        clear_polygon(polygon);
    mask lacks_face = and_not(lanes, includes(polygon->count, 0));
    if (any_lane(lacks_face))
        add_support_face(polygon, q->convex, neg(up), lacks_face);
    FOR_FACE_POINTS(k, polygon) {
        add_point_over(q, lanes & includes(polygon->count, k), polygon->point[k].position,
                       1 + to_integer(polygon->point[k].feature_id));
    }
    add_point_over(q, lanes & is_below_face(polygon, lowest, up, q->candidates->scale), lowest,
                   splat_integer(0));
    mask is_deeper = lanes & less(height, q->overlap.separation);
    if (any_lane(is_deeper)) {
        Triangle ground;
        is_deeper = is_buried(q->hfield, lowest, &ground, is_deeper);
        note_overlap(q, is_deeper, lowest, ground.normal, height_over(&ground, lowest));
    }
    return lanes;
}

STX_INLINE void add_triangle(HfieldQuery *q, int half, SupportFace *polygon, mask lanes) {
    const ConvexShape *s = q->convex;
    q->triangle = grid_triangle(q->hfield, &q->cell, half ? all_lanes() : no_lanes());
    lanes &= less(height_over(&q->triangle, s->shape.center) -
                      shape_extent(s->type, &s->shape, q->triangle.normal),
                  q->candidates->max_distance);
    if (!any_lane(lanes))
        return;
    if (is_sphere_swept(s))
        add_sphere_swept_points(q, lanes);
    else
        lanes = add_support_points(q, polygon, lanes);
    add_active_edges(q, half, lanes);
}

/* Adds a contact for a shape that overlaps the ground but has no penetrating contact. Its lowest
 * point may project onto no triangle along that triangle's normal. */
STX_INLINE void add_if_buried(HfieldQuery *q, mask lanes) {
    lanes &= at_most(ZERO, deepest_separation(q->candidates));
    if (!any_lane(lanes))
        return;
    Triangle above;
    mask buried = is_buried(q->hfield, q->convex->shape.center, &above, lanes);
    if (any_lane(buried)) {
        vec3 lowest = surface_support(q->convex, neg(above.normal), buried);
        ManifoldPoint found =
            sphere_contact(lowest, ZERO, above.normal, height_over(&above, lowest));
        store_words_if(&q->overlap, buried, &found, WORDS(ManifoldPoint));
    }
    add_candidate(q->candidates, lanes & less(q->overlap.separation, ZERO), q->overlap,
                  splat_integer(0));
}

/* The shape must be given in the height field's axes. */
STX_NOINLINE void collide_hfield_triangles(const HfieldView *hfield, const ConvexShape *s,
                                           ContactCandidates *candidates, mask lanes) {
    vec3 half = padded_extents(s->type, &s->shape, candidates->max_distance);
    vec3 low = sub(s->shape.center, half), high = add(s->shape.center, half);
    CellWalk walk = start_cell_walk(hfield, low, high,
                                    lanes & at_most(hfield->corner.z - hfield->base, high.z));
    if (!walk.lanes)
        return;
    lanes = lanes_mask(walk.lanes);
    HfieldQuery q;
    q.cell = empty_cell(walk.first);
    q.overlap = sphere_contact(zero3(), ZERO, zero3(), ZERO);
    q.slop = K(HFIELD_TRIANGLE_SLOP) * (1 + (candidates->scale + candidates->max_distance) /
                                                rmin(hfield->cell.x, hfield->cell.y));
    q.hfield = hfield;
    q.convex = s;
    q.candidates = candidates;
    SupportFace polygon;
    clear_polygon(&polygon);
    for (mask visiting; any_lane(visiting = next_cell(hfield, &walk, &q.cell));) {
        ROLLED
        for (int index = 0; index < 2; index++)
            add_triangle(&q, index, &polygon, visiting);
    }
    add_if_buried(&q, lanes);
}
