/* A shape touches an edge of a height field only if the edge is active, meaning that the ground is
 * convex there, and only along a normal that no neighbouring vertex rises against. So the internal
 * edges of flat or concave ground make no ghost contacts. */
#pragma once

#include "kernels/geometry/convex/height_query.h"
#include "kernels/geometry/convex/segments.h"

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

STX_INLINE mask has_outer_wing(const HfieldQuery *q, CellEdge edge) {
    return edge.outer == NONE ? no_lanes() : in_grid(q->hfield, cell_point(&q->cell, edge.outer));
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
        is_blocked |=
            has_outer_wing(q, edge) & rises_against(cell_vertex(q, edge.outer), point, normal);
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

/* A flush shape touches an edge only along a normal that agrees with the level better than this. */
#define FLUSH_NORMAL_COSINE 0.7 /* cosine of about 45 degrees */

/* Returns the lanes in which a shape is about to slide onto an edge that is flush with its lowest
 * point. A contact there would stand for a wall. A border continues its triangle's plane, as at the
 * seam of two tiles, and the level of any other edge is the least steep plane through it. */
STX_INLINE mask slides_onto_edge(const HfieldQuery *q, CellEdge edge, const ManifoldPoint *contact,
                                 mask lanes) {
    const ConvexShape *s = q->convex;
    vec3 from = cell_vertex(q, edge.from), delta = sub(cell_vertex(q, edge.to), from);
    mask is_border = and_not(lanes, has_outer_wing(q, edge));
    vec3 up = sel3(is_border, q->triangle.normal, normalized(cross(cross(delta, unit3(2)), delta)));
    lanes &= less(dot(contact->normal, up), splat(K(FLUSH_NORMAL_COSINE))) |
             (is_border & less(flush_slop(q), contact->separation));
    if (!any_lane(lanes))
        return lanes;
    real lowest = is_sphere_swept(s)
                      ? dot(s->shape.center, up) - shape_extent(s->type, &s->shape, up)
                      : dot(surface_support(s, neg(up), lanes), up);
    return lanes & less(rabs(lowest - dot(from, up)), flush_slop(q));
}

STX_INLINE integer edge_feature_id(const HfieldQuery *q, CellEdge edge, unsigned ordinal) {
    integer cell =
        q->cell.index.row * to_integer(q->hfield->last_column + 1) + q->cell.index.column;
    return 2 * (4 * (6 * cell + edge.number) + ordinal) + 1;
}

/* Returns the lanes in which an edge allows a contact. One that has the normal of a tilted face
 * takes the separating `axis` instead, where only that is allowed. */
STX_INLINE mask fit_to_edge(const HfieldQuery *q, CellEdge edge, vec3 axis, ManifoldPoint *contact,
                            mask lanes) {
    mask is_allowed = no_lanes();
    ROLLED
    for (int k = 0; any_lane(lanes); k++) {
        ManifoldPoint tried = {contact->point, k ? axis : contact->normal, contact->separation};
        mask fits = edge_allows(q, edge, &tried, lanes);
        contact->normal = sel3(fits, tried.normal, contact->normal);
        is_allowed |= fits;
        lanes = k ? no_lanes() : and_not(lanes, fits);
    }
    return is_allowed;
}

/* Adds the contacts of an edge with a shape that is no sphere or capsule. Where the edge allows
 * none, the shape's point may still be the deepest one, as on the far rim of a disc. */
STX_NOINLINE void add_edge_by_gjk(HfieldQuery *q, CellEdge edge, mask lanes) {
    DECLARE_CANDIDATES(found, MAX_SEGMENT_CONTACTS, edge_candidates, q->candidates->max_distance,
                       q->candidates->scale);
    collide_ridge(q->convex, cell_vertex(q, edge.from), cell_vertex(q, edge.to), &found, lanes);
    FOR_CANDIDATES(i, &found) {
        ManifoldPoint contact = found.slot[i].contact;
        mask is_valid =
                 fit_to_edge(q, edge, found.axis.direction, &contact, includes(found.count, i)),
             is_blocked =
                 and_not(includes(found.count, i), is_valid) & less(contact.separation, ZERO);
        is_valid = and_not(is_valid, slides_onto_edge(q, edge, &contact, is_valid));
        add_candidate(q->candidates, is_valid, contact, edge_feature_id(q, edge, (unsigned)i));
        if (!any_lane(is_blocked))
            continue;
        note_if_buried(q, add_scaled(contact.point, contact.normal, contact.separation / 2),
                       is_blocked);
        /* The overlap is certain, though its depth along another normal is not. */
        note_overlap(q, is_blocked, contact.point, q->triangle.normal,
                     rmax(contact.separation, -flush_slop(q)));
    }
}

STX_INLINE void add_edge_of_sphere_swept(HfieldQuery *q, CellEdge edge, mask lanes) {
    const Shape *s = &q->convex->shape;
    vec3 from = cell_vertex(q, edge.from), delta = sub(cell_vertex(q, edge.to), from);
    vec3 middle = add_scaled(from, delta, splat(K(0.5)));
    bool is_capsule = q->convex->type == GEOM_CAPSULE;
    real reach = square(s->size.x + q->candidates->max_distance);
    vec3 across = cross(is_capsule ? s->axes.z : sub(s->center, middle), delta);
    vec3 offset = sub(middle, s->center);
    real height = -dot(across, offset) * sign_of(across.z), scale = rabs(across.z);
    /* An axis that crosses under the edge, as seen from above, must go back up past it. */
    mask is_under = is_capsule ? less(height, ZERO) &
                                     less(rabs(cross(offset, delta).z), s->size.y * scale) &
                                     at_most(rabs(cross(offset, s->axes.z).z), K(0.5) * scale)
                               : no_lanes();
    /* Most edges are out of reach even of the whole line through the axis or the edge. */
    lanes &= is_capsule ? is_under | at_most(square(height), reach * dot(across, across))
                        : at_most(dot(across, across), reach * dot(delta, delta));
    if (!any_lane(lanes))
        return;
    Shape line = {middle, m3(zero3(), zero3(), normalized(delta)), zero3()};
    real half_length = is_capsule ? s->size.y : ZERO;
    AxisPair at = nearest_on_axes(s, half_length, &line, norm(delta) / 2);
    vec3 own = along_axis(s, at.a), other = along_axis(&line, at.b), apart = sub(own, other);
    is_under &= less(apart.z, ZERO);
    lanes &= less(dot(apart, apart), reach) | is_under;
    if (!any_lane(lanes))
        return;
    ManifoldPoint contact = sphere_on_sphere(own, s->size.x, other, ZERO);
    if (any_lane(is_under)) {
        ManifoldPoint lifted = sphere_contact(own, s->size.x, neg(contact.normal), -norm(apart));
        store_words_if(&contact, is_under, &lifted, WORDS(ManifoldPoint));
    }
    mask is_allowed = edge_allows(q, edge, &contact, lanes);
    if (any_lane(is_allowed))
        add_candidate(q->candidates,
                      and_not(is_allowed, slides_onto_edge(q, edge, &contact, is_allowed)), contact,
                      edge_feature_id(q, edge, 0));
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
