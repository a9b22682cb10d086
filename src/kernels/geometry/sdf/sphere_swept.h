/* Spheres and capsules against a field. */
#pragma once

#include "kernels/geometry/convex/support_face.h"
#include "kernels/geometry/sdf/query.h"

enum {
    FURTHER_WALLS = 5,
    WALL_STEPS = 3,
    MAX_PATH_STEPS = 64,
    FEATURES_PER_SPHERE = FURTHER_WALLS + 2
};

STX_INLINE vec3 surface_point(const SampledPoint *s) {
    return add_scaled(s->point, s->sample.normal, -s->sample.distance);
}

/* The tangent plane under a station, as seen from a ball's centre. */
STX_INLINE SdfSample seen_from(const SampledPoint *center, const SampledPoint *s) {
    return make_sample(
        rmax(dot(sub(center->point, surface_point(s)), s->sample.normal), center->sample.distance),
        s->sample.normal);
}

/* A field tells of the nearest wall alone, and a ball in a groove rests on two. So each further one
 * is sought from a point towards it, which then moves between that wall and the centre. */
STX_INLINE void add_further_wall(const SdfQuery *s, const SampledPoint *center, real radius, int k,
                                 unsigned feature_id) {
    vec3 up = center->sample.normal;
    mat3 basis = basis_around(up);
    vec3 point = add_scaled(center->point, k < 4 ? compass(basis.x, basis.y, 2 * k) : up,
                            center->sample.distance);
    SampledPoint near = *center;
    for (int step = 0; step < WALL_STEPS; step++) {
        near = sampled_point(&s->field, point);
        if (dot(sub(surface_point(&near), surface_point(center)), up) < K(1e-3) * radius)
            return;
        point = mul(add(surface_point(&near), center->point), K(0.5));
    }
    if (dot(near.sample.normal, normalized(sub(center->point, point))) > K(0.95))
        add_sdf_candidate(s, center->point, radius, seen_from(center, &near), feature_id);
}

/* False if a ball overlaps nothing along its path. */
STX_INLINE bool find_impact(const SdfView *field, const SampledPoint *center, real radius,
                            vec3 travel, SampledPoint *impact) {
    real length = norm(travel), done = 0;
    real allowed = rmin(radius, center->sample.distance) - K(0.01) * radius;
    *impact = *center;
    while (done < length && impact->sample.distance >= allowed) {
        done += rmax(impact->sample.distance - radius, rmax(radius / 4, length / MAX_PATH_STEPS));
        *impact = sampled_point(field, add_scaled(center->point, travel, rmin(done / length, 1)));
    }
    return impact->sample.distance < allowed;
}

/* One wall may turn a fast ball towards any other. */
STX_INLINE void add_walls_in_reach(const SdfQuery *s, const SampledPoint *center, real radius,
                                   unsigned feature_id) {
    const SdfView *field = &s->field;
    real limit = square(radius + s->candidates->max_distance);
    FOR_WANTED_FACETS(facet, field, node,
                      squared_from_box(&field->boxes[node], center->point) < limit) {
        SdfSample wall = sample_facet(field, facet, center->point);
        if (wall.distance > radius && dot(wall.normal, center->sample.normal) < K(0.98) &&
            dot(wall.normal, s->travel) < 0 && may_land_on(s, facet, center->point, wall.distance))
            add_sdf_candidate(s, center->point, radius, wall, feature_id);
    }
}

/* A fast ball may pass its nearest wall by, whose plane must then not stop it, or hit another. */
STX_NOINLINE void add_sphere(const SdfQuery *s, const SampledPoint *center, real radius,
                             unsigned feature_id) {
    vec3 travel = s->travel;
    SdfSample nearest = center->sample;
    if (!(nearest.distance - radius < s->candidates->max_distance))
        return;
    feature_id *= FEATURES_PER_SPHERE;
    SampledPoint impact;
    if (norm(travel) > radius / 4 && norm(travel) < UNBOUNDED) {
        add_walls_in_reach(s, center, radius, feature_id + 1);
        if (find_impact(&s->field, center, radius, travel, &impact))
            add_sdf_candidate(s, center->point, radius, seen_from(center, &impact), feature_id + 1);
        else if (nearest.distance > rmax(K(1.01) * radius, K(SEAM_TRAVEL)) &&
                 nearest.distance + dot(nearest.normal, travel) < radius)
            return;
    }
    add_sdf_candidate(s, center->point, radius, nearest, feature_id);
    for (int k = 0; k < FURTHER_WALLS && nearest.distance > 0; k++)
        add_further_wall(s, center, radius, k, feature_id + 2 + (unsigned)k);
}

/* A capsule is the balls at its ends, and those between them that are nearest. */
STX_NOINLINE void sphere_swept_on_field(const SdfQuery *s, const ConvexShape *solid) {
    const Shape *shape = &solid->shape;
    real radius = shape->size.x, half = solid->type == GEOM_CAPSULE ? shape->size.y : 0;
    if (!may_reach(&s->field, shape->center, radius + half + s->candidates->max_distance))
        return;
    SampledPoint ends[2];
    for (int end = 0; end < (half > 0 ? 2 : 1); end++) {
        ends[end] = sampled_point(&s->field, along_axis(shape, end ? half : -half));
        real inward = dot(ends[end].sample.normal, shape->axes.z) * (end ? ONE : -ONE);
        if (half <= 0 || inward < K(FACING_SLOPE) || ends[end].sample.distance < 2 * radius ||
            norm(s->travel) > radius / 4)
            add_sphere(s, &ends[end], radius, (unsigned)end);
    }
    if (half <= 0)
        return;
    Minima found;
    find_minima(&s->field, ends[0], ends[1], radius + s->candidates->max_distance,
                rmin(2 * radius, s->field.params->feature_size), 0, &found);
    for (int k = 0; k < found.count; k++)
        add_sphere(s, &found.at[k], radius, 2 + (unsigned)found.piece[k]);
}
