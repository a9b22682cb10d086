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

STX_INLINE mask rises_against(vec3 vertex, vec3 point, vec3 normal) {
    vec3 towards = sub(vertex, point);
    real height = dot(towards, normal);
    return less(K(HFIELD_RISE_SINE * HFIELD_RISE_SINE) * dot(towards, towards),
                height * rabs(height));
}

/* Returns those of `lanes` in which none of a vertex's six neighbours rises against a normal. */
STX_NOINLINE mask vertex_allows(const HfieldView *hfield, GridPoint g, vec3 vertex, vec3 normal,
                                mask lanes) {
    ROLLED
    for (int k = 0; k < 6; k++) {
        int sign = k & 1 ? 1 : -1;
        GridPoint next = shifted_by(g, sign * (k / 2 != 0), sign * (k / 2 != 1));
        mask exists = lanes & in_grid(hfield, next);
        lanes = and_not(lanes,
                        exists & rises_against(grid_vertex(hfield, next, exists), vertex, normal));
        if (!any_lane(lanes))
            break;
    }
    return lanes;
}

/* An edge has two ends and two wings, which are the far corners of the triangles that share it. All
 * are points of the cell. Half 1 has only edges on the border, whose outer wing is NONE. */
typedef struct CellEdge {
    int from, to, inner, outer;
    unsigned number; /* its bit in the cell's active edges */
} CellEdge;

STX_INLINE CellEdge cell_edge(int half, int k) {
    int middle = half ? NEXT_ROW : NEXT_COLUMN;
    CellEdge first = {LOW_CORNER, middle, HIGH_CORNER, half ? NONE : BELOW_ROW, 3U * half},
             second = {middle, HIGH_CORNER, LOW_CORNER, half ? NONE : BEYOND_COLUMN, 3U * half + 1},
             diagonal = {HIGH_CORNER, LOW_CORNER, middle, NEXT_ROW, 2};
    return k == 0 ? first : k == 1 ? second : diagonal;
}

STX_INLINE vec3 cell_vertex(const HfieldQuery *q, int point) {
    return grid_position(q->hfield, cell_point(&q->cell, point), q->cell.stored[point]);
}

/* An edge's contact normal may point below the horizontal by at most this angle. */
#define HFIELD_OVERHANG_SINE 1e-3 /* sine of about 0.06 degrees */

/* A contact further than this from an edge's middle belongs to the vertex at that end. */
#define HFIELD_EDGE_END 0.4995 /* of the edge's length */

/* Returns the lanes in which no neighbour rises against a contact's normal. The neighbours are the
 * edge's wings, and at its end all the vertices around that. */
STX_INLINE mask edge_allows(const HfieldQuery *q, CellEdge edge, const ManifoldPoint *contact,
                            mask lanes) {
    vec3 from = cell_vertex(q, edge.from), to = cell_vertex(q, edge.to), delta = sub(to, from);
    vec3 normal = contact->normal,
         point = add_scaled(contact->point, normal, -contact->separation / 2);
    real fraction = dot(sub(point, from), delta) / dot(delta, delta);
    point = add_scaled(from, delta, clamp(fraction, ZERO, ONE));
    mask is_blocked = less(normal.z, splat(K(-HFIELD_OVERHANG_SINE))) |
                      rises_against(cell_vertex(q, edge.inner), point, normal);
    if (edge.outer != NONE)
        is_blocked |= in_grid(q->hfield, cell_point(&q->cell, edge.outer)) &
                      rises_against(cell_vertex(q, edge.outer), point, normal);
    lanes = and_not(lanes, is_blocked);
    mask at_end = and_not(lanes, within(fraction - K(0.5), K(HFIELD_EDGE_END)));
    if (!any_lane(at_end))
        return lanes;
    mask is_last = less(splat(K(0.5)), fraction);
    GridPoint end = cell_point(&q->cell, edge.from), last = cell_point(&q->cell, edge.to);
    store_words_if(&end, is_last, &last, WORDS(GridPoint));
    return and_not(lanes, at_end) |
           vertex_allows(q->hfield, end, sel3(is_last, to, from), normal, at_end);
}

STX_INLINE void note_overlap(HfieldQuery *q, mask lanes, vec3 point, vec3 normal, real separation) {
    ManifoldPoint found = sphere_contact(point, ZERO, normal, separation);
    store_words_if(&q->overlap, lanes & less(separation, q->overlap.separation), &found,
                   WORDS(ManifoldPoint));
}

STX_INLINE integer edge_feature_id(const HfieldQuery *q, CellEdge edge, unsigned ordinal) {
    integer cell =
        q->cell.index.row * to_integer(q->hfield->last_column + 1) + q->cell.index.column;
    return 2 * (4 * (6 * cell + edge.number) + ordinal) + 1;
}

/* Finds the triangle straight above or below a point, and returns the lanes that have one. */
STX_INLINE mask find_ground(const HfieldView *hfield, vec3 point, Triangle *ground, mask lanes) {
    *ground = triangle_at(hfield, point, lanes);
    vec3 inside = sub(point, ground->low);
    return lanes & at_most(ZERO, rmin(inside.x, inside.y)) & at_most(inside.x, hfield->cell.x) &
           at_most(inside.y, hfield->cell.y);
}

/* Returns the lanes in which a point is below the ground, and finds the triangle above it. */
STX_INLINE mask is_buried(const HfieldView *hfield, vec3 point, Triangle *above, mask lanes) {
    lanes = find_ground(hfield, point, above, lanes);
    return lanes & less(height_over(above, point), ZERO);
}

/* Adds the contacts of an edge with a shape that is no sphere or capsule. Where the edge does not
 * allow a normal, the shape's point touches the triangle beside the edge instead. No support face
 * need have that point, as on the far rim of a disc. */
STX_NOINLINE void add_edge_by_gjk(HfieldQuery *q, CellEdge edge, mask lanes) {
    DECLARE_CANDIDATES(found, MAX_SEGMENT_CONTACTS, q->candidates->max_distance,
                       q->candidates->scale);
    collide_ridge(q->convex, cell_vertex(q, edge.from), cell_vertex(q, edge.to), &found, lanes);
    FOR_CANDIDATES(i, &found) {
        ManifoldPoint contact = found.slot[i].contact;
        mask is_valid = edge_allows(q, edge, &contact, includes(found.count, i)),
             is_blocked = and_not(includes(found.count, i), is_valid);
        if (any_lane(is_blocked)) {
            Triangle ground;
            vec3 point = add_scaled(contact.point, contact.normal, contact.separation / 2);
            is_valid |= find_ground(q->hfield, point, &ground, is_blocked);
            ManifoldPoint beside =
                sphere_contact(point, ZERO, ground.normal, height_over(&ground, point));
            store_words_if(&contact, is_blocked, &beside, WORDS(ManifoldPoint));
        }
        add_candidate(q->candidates, is_valid, contact, edge_feature_id(q, edge, (unsigned)i));
    }
}

STX_INLINE void add_edge_of_sphere_swept(HfieldQuery *q, CellEdge edge, mask lanes) {
    const Shape *s = &q->convex->shape;
    vec3 from = cell_vertex(q, edge.from), delta = sub(cell_vertex(q, edge.to), from);
    vec3 middle = add_scaled(from, delta, splat(K(0.5)));
    bool is_capsule = q->convex->type == GEOM_CAPSULE;
    real reach = square(s->size.x + q->candidates->max_distance);
    vec3 across = cross(is_capsule ? s->axes.z : sub(s->center, middle), delta);
    real height = dot(across, sub(s->center, middle)) * sign_of(across.z);
    /* Most edges are out of reach even of the whole line through the axis or the edge. */
    lanes &= is_capsule ? at_most(height * rabs(height), reach * dot(across, across))
                        : at_most(dot(across, across), reach * dot(delta, delta));
    if (!any_lane(lanes))
        return;
    Shape line = {middle, m3(zero3(), zero3(), normalized(delta)), zero3()};
    real half_length = is_capsule ? s->size.y : ZERO;
    AxisPair at = nearest_on_axes(s, half_length, &line, norm(delta) / 2);
    vec3 own = along_axis(s, at.a), other = along_axis(&line, at.b), apart = sub(own, other);
    /* An axis that passes under the edge must go back up past it. */
    mask is_under = lanes & less(apart.z, ZERO) & less(rabs(at.a), half_length);
    Triangle above;
    if (any_lane(is_under))
        is_under = is_buried(q->hfield, own, &above, is_under);
    lanes &= less(dot(apart, apart), reach) | is_under;
    if (!any_lane(lanes))
        return;
    ManifoldPoint contact = sphere_on_sphere(own, s->size.x, other, ZERO);
    if (any_lane(is_under)) {
        ManifoldPoint lifted = sphere_contact(own, s->size.x, neg(contact.normal), -norm(apart));
        store_words_if(&contact, is_under, &lifted, WORDS(ManifoldPoint));
    }
    mask is_allowed = edge_allows(q, edge, &contact, lanes);
    add_candidate(q->candidates, is_allowed, contact, edge_feature_id(q, edge, 0));
    note_overlap(q, and_not(lanes, is_allowed), contact.point, q->triangle.normal,
                 contact.separation);
}

STX_INLINE void add_active_edges(HfieldQuery *q, int half, mask lanes) {
    ROLLED
    for (int k = 0; k < 3 - half; k++) {
        CellEdge edge = cell_edge(half, k);
        mask active = lanes & less(ZERO, to_real(q->cell.active_edges & (1U << edge.number)));
        if (any_lane(active) && is_sphere_swept(q->convex))
            add_edge_of_sphere_swept(q, edge, active);
        else if (any_lane(active))
            add_edge_by_gjk(q, edge, active);
    }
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
    CellWalk walk = start_cell_walk(hfield, s, candidates->max_distance, lanes);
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
