/* Evaluates the signed distance field of a mesh or of an analytic shape.
 *
 * A mesh has a baked grid of distances and of nearest facets. The distances cull what is far away,
 * and the facets seed a short search of the BVH. So the field is exact: it rounds no edge and loses
 * no thin wall. The sign comes from the nearest feature's pseudonormal (Baerentzen and Aanaes,
 * "Signed Distance Computation Using the Angle Weighted Pseudonormal"). */
#pragma once

#include "kernels/geometry/sdf/analytic.h"

typedef struct NearestPoint {
    vec3 offset, normal; /* the offset from a face, an edge or a vertex, and its pseudonormal */
    real squared;
    int facet;
} NearestPoint;

STX_INLINE void keep_nearer(NearestPoint *best, int facet, vec3 offset, vec3 normal) {
    NearestPoint candidate = {offset, normal, dot(offset, offset), facet};
    if (candidate.squared < best->squared)
        *best = candidate;
}

/* Replaces `best` by a facet's nearest point, if that is nearer. */
STX_NOINLINE void try_facet(const SdfView *field, int facet, vec3 point, NearestPoint *best) {
    const FacetParams *normals = &field->normals[facet];
    real height = height_over_facet(field, facet, point);
    if (square(height) >= best->squared)
        return;
    int outside = 0;
    UNROLLED
    for (int k = 0; k < 3; k++)
        outside |= !(within_edge(field, facet, k, point) >= 0) << k;
    if (!outside) {
        keep_nearer(best, facet, mul(normals->face, height), normals->face);
        return;
    }
    const vec3 corners[3] = {facet_corner(field, facet, 0), facet_corner(field, facet, 1),
                             facet_corner(field, facet, 2)};
    EdgePoint nearest = nearest_on_edges(corners, point, outside);
    if (!(nearest.squared_distance < best->squared))
        return;
    const int *vertex = field->facets[facet].corner;
    keep_nearer(best, facet, nearest.offset,
                nearest.fraction <= 0   ? field->points[vertex[nearest.edge]].normal
                : nearest.fraction >= 1 ? field->points[vertex[next_corner(nearest.edge)]].normal
                                        : normals->edge[nearest.edge]);
}

/* Returns the nearest point of the surface. The nearer the facet `hint`, the shorter the search. */
STX_NOINLINE NearestPoint find_nearest_point(const SdfView *field, vec3 point, int hint) {
    NearestPoint best = {zero3(), unit3(2), UNBOUNDED, hint};
    try_facet(field, hint, point, &best);
    FOR_WANTED_FACETS(facet, field, node,
                      squared_box_distance(&field->boxes[node], point) < best.squared) {
        try_facet(field, facet, point, &best);
    }
    return best;
}

STX_INLINE SdfSample sample_at_nearest(const SdfView *field, const NearestPoint *nearest) {
    real sign = sign_of(dot(nearest->offset, nearest->normal)),
         distance = square_root(nearest->squared);
    return make_sample(sign * distance, distance > field->params->rounding
                                            ? mul(nearest->offset, sign / distance)
                                            : nearest->normal);
}

/* Returns the index of the nearest grid point, and gives its position. The grid starts at the low
 * corner of the BVH's root box. */
STX_INLINE int cell_near(const SdfView *field, vec3 point, vec3 *position) {
    real spacing = field->params->spacing, steps[3];
    int cell = 0;
    for (int k = 2; k >= 0; k--) {
        real coordinate = component(sub(point, field->boxes->low), k) / spacing;
        int step = (int)(clamp(coordinate, 0, (scalar)(field->sdf->grid[k] - 1)) + K(0.5));
        cell = cell * field->sdf->grid[k] + step;
        steps[k] = (scalar)step;
    }
    *position = add_scaled(field->boxes->low, load3(steps), spacing);
    return cell;
}

STX_NOINLINE SdfSample sample_field(const SdfView *field, vec3 point) {
    if (field->sdf->kind == SDF_DISH)
        return sample_dish(field->params, point);
    if (is_threaded(field->sdf->kind))
        return sample_threaded(field->sdf->kind, field->params, point);
    vec3 position;
    NearestPoint nearest =
        find_nearest_point(field, point, field->cells[cell_near(field, point, &position)]);
    return sample_at_nearest(field, &nearest);
}

/* Returns false only if a sphere is entirely outside the shape. */
STX_INLINE bool sphere_may_overlap(const SdfView *field, vec3 center, real radius) {
    if (!(squared_box_distance(field->boxes, center) <= square(radius)))
        return false;
    if (field->sdf->kind != SDF_BAKED)
        return sample_field(field, center).distance < radius;
    vec3 position;
    real distance = field->distances[cell_near(field, center, &position)].distance;
    return distance - norm(sub(center, position)) < radius;
}
