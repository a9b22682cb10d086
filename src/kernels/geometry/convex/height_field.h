/* Collides convex shapes with height fields, in all lanes at once. A shape touches a triangle with
 * those of its points that lie over it, along the triangle's normal, and the edges as
 * height_edges.h says. Spheres and capsules have closed forms for both. */
#pragma once

#include "kernels/geometry/convex/height_edges.h"
#include "kernels/geometry/shared_search.h"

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
    mask is_below = lanes & less(height, ZERO);
    if (any_lane(is_below))
        note_if_buried(q, lowest, is_below);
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

/* Adds a contact for a shape that overlaps the ground but has no penetrating contact, or none as
 * deep as one of its points. Such a point may project onto no triangle along that one's normal. */
STX_INLINE void add_if_buried(HfieldQuery *q, mask lanes) {
    real deepest = deepest_separation(q->candidates);
    mask is_deeper = is_sphere_swept(q->convex)
                         ? no_lanes()
                         : less(q->overlap.separation + flush_slop(q), deepest);
    is_deeper &= lanes;
    lanes &= at_most(ZERO, deepest);
    if (!any_lane(lanes | is_deeper))
        return;
    Triangle above;
    mask buried = is_buried(q->hfield, q->convex->shape.center, &above, lanes);
    if (any_lane(buried)) {
        vec3 lowest = surface_support(q->convex, neg(above.normal), buried);
        ManifoldPoint found =
            sphere_contact(lowest, ZERO, above.normal, height_over(&above, lowest));
        store_words_if(&q->overlap, buried, &found, WORDS(ManifoldPoint));
    }
    add_candidate(q->candidates, (lanes | is_deeper) & less(q->overlap.separation, ZERO),
                  q->overlap, splat_integer(0));
}

STX_INLINE void add_cell(HfieldQuery *q, SupportFace *polygon, mask lanes) {
    ROLLED
    for (int index = 0; index < 2; index++)
        add_triangle(q, index, polygon, lanes);
}

#ifdef STX_PACK_IS_BLOCK
/* Searches one cell of a walk, by its number in the order of the rows, if the shape reaches it. */
STX_NOINLINE void add_numbered_cell(HfieldQuery *q, CellWalk walk, int number,
                                    SupportFace *polygon) {
    int columns = static_cast<int>(walk.last.column - walk.first.column) + 1;
    walk.next = {walk.first.column + number % columns, walk.first.row + number / columns};
    walk.first = walk.last = walk.next;
    if (next_cell(q->hfield, &walk, &q->cell))
        add_cell(q, polygon, true);
}

/* Gives all threads the first of their deepest overlaps. */
STX_INLINE void agree_on_overlap(ManifoldPoint *overlap) {
    unsigned deepest = subgroup_ballot(overlap->separation == -subgroup_max(-overlap->separation));
    int rank = take_rank(&deepest);
    UNROLLED
    for (int word = 0; word < WORDS(ManifoldPoint); word++)
        reinterpret_cast<real *>(overlap)[word] =
            subgroup_read(reinterpret_cast<real *>(overlap)[word], rank);
}

/* Searches a walk's cells with a subgroup. A hull's support face comes from the first triangle that
 * it is near, so the threads take the same cells until then. */
STX_INLINE void deal_cells(HfieldQuery *q, const CellWalk *walk, SupportFace *polygon) {
    ContactCandidates *candidates = q->candidates;
    Candidate *own_slots = candidates->slot;
    int first = 0, cells = static_cast<int>((walk->last.column - walk->first.column + 1) *
                                            (walk->last.row - walk->first.row + 1));
    begin_sharing(candidates);
    while (first < cells && q->convex->type == GEOM_MESH && !polygon->slots)
        add_numbered_cell(q, *walk, first++, polygon);
    for (; first < cells; first += subgroup_size()) {
        search_round(
            candidates, first + subgroup_rank() < cells,
            [&](int rank, ContactCandidates *found) {
                ManifoldPoint overlap = q->overlap;
                q->candidates = found;
                add_numbered_cell(q, *walk, first + rank, polygon);
                q->overlap = found == candidates ? overlap : q->overlap;
            },
            [&](const Candidate &found) {
                store_candidate(candidates, true, found.contact, to_integer(found.feature_id));
            });
        agree_on_overlap(&q->overlap);
    }
    q->candidates = candidates;
    end_sharing(candidates, own_slots);
}
#else
#define deal_cells(q, walk, polygon) ((void)0)
#endif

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
    DECLARE_ARRAY(SupportFace, polygon, 1, hfield_polygon);
    clear_polygon(polygon);
    if (IS_BLOCK && candidates->may_share) {
        deal_cells(&q, &walk, polygon);
    } else {
        for (mask visiting; any_lane(visiting = next_cell(hfield, &walk, &q.cell));)
            add_cell(&q, polygon, visiting);
    }
    add_if_buried(&q, lanes);
}
