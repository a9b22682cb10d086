/* Collides spheres and capsules with an SDF. */
#pragma once

#include "kernels/geometry/convex/support_face.h"
#include "kernels/geometry/sdf/query.h"

/* A sphere searches for other walls in four tangent directions, and along the nearest's normal. */
enum { WALL_SEARCH_DIRECTIONS = 5 };

/* Each of those searches samples the field at most this many times. */
enum { WALL_SEARCH_STEPS = 3 };

/* A fast sphere is marched along its path in at most this many steps. */
enum { MAX_PATH_STEPS = 64 };

/* A sphere has a feature id for the nearest wall, for the walls ahead, and for each search. */
enum { FEATURES_PER_SPHERE = WALL_SEARCH_DIRECTIONS + 2 };

STX_INLINE vec3 surface_point(const SampledPoint *at) {
    return add_scaled(at->point, at->sample.normal, -at->sample.distance);
}

/* Returns the distance from a sphere's centre to the tangent plane that another sample found. */
STX_INLINE SdfSample sample_tangent_plane(const SampledPoint *center, const SampledPoint *at) {
    return make_sample(rmax(dot(sub(center->point, surface_point(at)), at->sample.normal),
                            center->sample.distance),
                       at->sample.normal);
}

/* Another wall counts only if its normal points at the sphere's centre within this angle. */
#define OTHER_WALL_COSINE 0.95 /* cosine of about 18 degrees */

/* Searches in direction k for a wall other than the nearest. The field gives only the nearest wall,
 * but a sphere in a groove rests on two. The search samples a point in that direction, and then
 * moves it midway between the wall that it found and the centre. */
STX_INLINE void add_other_wall(const SdfQuery *query, const SampledPoint *center, real radius,
                               int k, unsigned feature_id) {
    vec3 up = center->sample.normal;
    mat3 basis = basis_around(up);
    vec3 point = add_scaled(center->point, k < 4 ? octant_direction(basis.x, basis.y, 2 * k) : up,
                            center->sample.distance);
    SampledPoint near = *center;
    for (int step = 0; step < WALL_SEARCH_STEPS; step++) {
        near = sampled_point(&query->field, point);
        if (dot(sub(surface_point(&near), surface_point(center)), up) < K(RELATIVE_SLOP) * radius)
            return;
        point = mul(add(surface_point(&near), center->point), K(0.5));
    }
    if (dot(near.sample.normal, normalized(sub(center->point, point))) > K(OTHER_WALL_COSINE))
        add_sdf_candidate(query, center->point, radius, sample_tangent_plane(center, &near),
                          feature_id);
}

/* An impact is an overlap that is deeper by this much than any at the start of the path. */
#define IMPACT_DEPTH 0.01 /* of the sphere's radius */

/* Marches a sphere along its path to the first overlap. Returns false if there is none. */
STX_INLINE bool find_impact(const SdfView *field, const SampledPoint *center, real radius,
                            vec3 travel, SampledPoint *impact) {
    real length = norm(travel), travelled = 0;
    real allowed = rmin(radius, center->sample.distance) - K(IMPACT_DEPTH) * radius;
    *impact = *center;
    while (travelled < length && impact->sample.distance >= allowed) {
        travelled +=
            rmax(impact->sample.distance - radius, rmax(radius / 4, length / MAX_PATH_STEPS));
        *impact =
            sampled_point(field, add_scaled(center->point, travel, rmin(travelled / length, 1)));
    }
    return impact->sample.distance < allowed;
}

/* Adds every wall in range that a fast sphere approaches, since one may deflect it into another. */
STX_INLINE void add_walls_in_range(const SdfQuery *query, const SampledPoint *center, real radius,
                                   unsigned feature_id) {
    const SdfView *field = &query->field;
    real limit = square(radius + query->candidates->max_distance);
    FOR_WANTED_FACETS(facet, field, node,
                      squared_box_distance(&field->boxes[node], center->point) < limit) {
        SdfSample wall = sample_facet(field, facet, center->point);
        if (wall.distance > radius &&
            dot(wall.normal, center->sample.normal) < K(SAME_WALL_COSINE) &&
            dot(wall.normal, query->travel) < 0 &&
            may_land_on(query, facet, center->point, wall.distance))
            add_sdf_candidate(query, center->point, radius, wall, feature_id);
    }
}

/* A sphere can pass a wall by only if its centre starts further from the wall than this. */
#define PASSING_DISTANCE 1.01 /* of the sphere's radius */

/* Adds the contacts of a sphere. A fast one may hit a wall other than the nearest. It may also pass
 * the nearest wall by, and that wall's tangent plane must then not stop it. */
STX_NOINLINE void add_sphere(const SdfQuery *query, const SampledPoint *center, real radius,
                             unsigned feature_id) {
    vec3 travel = query->travel;
    SdfSample nearest = center->sample;
    if (!(nearest.distance - radius < query->candidates->max_distance))
        return;
    feature_id *= FEATURES_PER_SPHERE;
    SampledPoint impact;
    if (norm(travel) > radius / 4 && norm(travel) < UNBOUNDED) {
        add_walls_in_range(query, center, radius, feature_id + 1);
        if (find_impact(&query->field, center, radius, travel, &impact))
            add_sdf_candidate(query, center->point, radius, sample_tangent_plane(center, &impact),
                              feature_id + 1);
        else if (nearest.distance > rmax(K(PASSING_DISTANCE) * radius, K(SEAM_TRAVEL)) &&
                 nearest.distance + dot(nearest.normal, travel) < radius)
            return;
    }
    add_sdf_candidate(query, center->point, radius, nearest, feature_id);
    for (int k = 0; k < WALL_SEARCH_DIRECTIONS && nearest.distance > 0; k++)
        add_other_wall(query, center, radius, k, feature_id + 2 + (unsigned)k);
}

/* A capsule collides as the spheres at its ends and at the minima of the field along its axis. */
STX_NOINLINE void sphere_swept_on_field(const SdfQuery *query, const ConvexShape *convex) {
    const Shape *shape = &convex->shape;
    real radius = shape->size.x, half = convex->type == GEOM_CAPSULE ? shape->size.y : 0;
    if (!sphere_may_overlap(&query->field, shape->center,
                            radius + half + query->candidates->max_distance))
        return;
    SampledPoint ends[2];
    for (int end = 0; end < (half > 0 ? 2 : 1); end++) {
        ends[end] = sampled_point(&query->field, along_axis(shape, end ? half : -half));
        real inward = dot(ends[end].sample.normal, shape->axes.z) * (end ? ONE : -ONE);
        if (half <= 0 || inward < K(FACING_SLOPE) || ends[end].sample.distance < 2 * radius ||
            norm(query->travel) > radius / 4)
            add_sphere(query, &ends[end], radius, (unsigned)end);
    }
    if (half <= 0)
        return;
    DECLARE_ARRAY(Minima, found, 1, minima);
    find_minima(&query->field, ends[0], ends[1], radius + query->candidates->max_distance,
                rmin(2 * radius, query->field.params->feature_size), 0, found);
    for (int k = 0; k < found->count; k++)
        add_sphere(query, &found->at[k], radius, 2 + (unsigned)found->piece[k]);
}
