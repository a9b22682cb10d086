/* The signed distance to a hollow shape.
 *
 * A mesh has a baked grid of distances and of nearest facets. The first rule out what is far, and
 * the second start a short search, so the field is exact: it rounds no edge and loses no thin wall.
 * Its sign is from the nearest feature's normal (Baerentzen and Aanaes, "Signed Distance
 * Computation Using the Angle Weighted Pseudonormal"). */
#pragma once

#include "kernels/geometry/sdf/analytic.h"

typedef struct NearestPoint {
    vec3 offset, normal; /* from a face, an edge or a vertex, and its own normal */
    real squared;
    int facet;
} NearestPoint;

STX_INLINE void keep_nearer(NearestPoint *best, int facet, vec3 offset, vec3 normal) {
    NearestPoint offered = {offset, normal, dot(offset, offset), facet};
    if (offered.squared < best->squared)
        *best = offered;
}

STX_NOINLINE void approach_facet(const SdfView *h, int facet, vec3 point, NearestPoint *best) {
    const FacetParams *normals = &h->normals[facet];
    real height = height_over_facet(h, facet, point);
    if (square(height) >= best->squared)
        return;
    int outside = 0;
    UNROLLED
    for (int k = 0; k < 3; k++)
        outside |= !(within_edge(h, facet, k, point) >= 0) << k;
    if (!outside) {
        keep_nearer(best, facet, mul(normals->face, height), normals->face);
        return;
    }
    const vec3 corners[3] = {facet_corner(h, facet, 0), facet_corner(h, facet, 1),
                             facet_corner(h, facet, 2)};
    EdgePoint nearest = nearest_on_edges(corners, point, outside);
    if (!(nearest.squared_distance < best->squared))
        return;
    const int *vertex = h->facets[facet].corner;
    keep_nearer(best, facet, nearest.offset,
                nearest.fraction <= 0   ? h->points[vertex[nearest.edge]].normal
                : nearest.fraction >= 1 ? h->points[vertex[next_corner(nearest.edge)]].normal
                                        : normals->edge[nearest.edge]);
}

/* The nearer the hinted facet, the shorter the search. */
STX_NOINLINE NearestPoint find_nearest_point(const SdfView *h, vec3 point, int hint) {
    NearestPoint best = {zero3(), unit3(2), UNBOUNDED, hint};
    approach_facet(h, hint, point, &best);
    FOR_WANTED_FACETS(facet, h, node, squared_from_box(&h->boxes[node], point) < best.squared) {
        approach_facet(h, facet, point, &best);
    }
    return best;
}

STX_INLINE SdfSample sample_at_nearest(const SdfView *h, const NearestPoint *nearest) {
    real sign = sign_of(dot(nearest->offset, nearest->normal)),
         distance = square_root(nearest->squared);
    return make_sample(sign * distance, distance > h->params->rounding
                                            ? mul(nearest->offset, sign / distance)
                                            : nearest->normal);
}

/* The grid's nearest node. It starts at the low corner of the tree's first box. */
STX_INLINE int cell_near(const SdfView *h, vec3 point, vec3 *position) {
    real spacing = h->params->spacing, steps[3];
    int cell = 0;
    for (int k = 2; k >= 0; k--) {
        real place = component(sub(point, h->boxes->low), k) / spacing;
        int step = (int)(clamp(place, 0, (scalar)(h->sdf->grid[k] - 1)) + K(0.5));
        cell = cell * h->sdf->grid[k] + step;
        steps[k] = (scalar)step;
    }
    *position = add_scaled(h->boxes->low, load3(steps), spacing);
    return cell;
}

STX_NOINLINE SdfSample sample_field(const SdfView *h, vec3 point) {
    if (h->sdf->kind == SDF_DISH)
        return sample_dish(h->params, point);
    if (is_threaded(h->sdf->kind))
        return sample_threaded(h->sdf->kind, h->params, point);
    vec3 position;
    NearestPoint nearest = find_nearest_point(h, point, h->cells[cell_near(h, point, &position)]);
    return sample_at_nearest(h, &nearest);
}

/* False only if all of a ball is outside the shape. */
STX_INLINE bool may_reach(const SdfView *h, vec3 center, real radius) {
    if (!(squared_from_box(h->boxes, center) <= square(radius)))
        return false;
    if (h->sdf->kind != SDF_BAKED)
        return sample_field(h, center).distance < radius;
    vec3 position;
    real distance = h->distances[cell_near(h, center, &position)].distance;
    return distance - norm(sub(center, position)) < radius;
}
