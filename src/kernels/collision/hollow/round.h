/* Spheres and capsules against a field. */
#pragma once

#include "kernels/collision/convex/ring.h"
#include "kernels/collision/hollow/probe.h"

enum { FURTHER_WALLS = 5, WALL_STEPS = 3, MOST_PATH_STEPS = 64, BALL_NAMES = FURTHER_WALLS + 2 };

FN vec3 surface_point(const Station *s) {
    return add_scaled(s->point, s->sample.normal, -s->sample.distance);
}

/* The tangent plane under a station, as seen from a ball's centre. */
FN SdfSample seen_from(const Station *center, const Station *s) {
    return make_sample(
        rmax(dot(sub(center->point, surface_point(s)), s->sample.normal), center->sample.distance),
        s->sample.normal);
}

/* A field tells of the nearest wall alone, and a ball in a groove rests on two. So each further one
 * is sought from a point towards it, which then moves between that wall and the centre. */
FN void add_further_wall(const Probing *s, const Station *center, real radius, int k,
                         unsigned name) {
    vec3 up = center->sample.normal;
    mat3 basis = basis_around(up);
    vec3 point = add_scaled(center->point, k < 4 ? compass(basis.x, basis.y, 2 * k) : up,
                            center->sample.distance);
    Station near = *center;
    for (int step = 0; step < WALL_STEPS; step++) {
        near = station_at(&s->field, point);
        if (dot(sub(surface_point(&near), surface_point(center)), up) < K(1e-3) * radius)
            return;
        point = mul(add(surface_point(&near), center->point), K(0.5));
    }
    if (dot(near.sample.normal, normalized(sub(center->point, point))) > K(0.95))
        report_touch(s, center->point, radius, seen_from(center, &near), name);
}

/* False if a ball overlaps nothing along its path. */
FN bool find_impact(const Hollow *field, const Station *center, real radius, vec3 travel,
                    Station *impact) {
    real length = norm(travel), done = 0;
    real allowed = rmin(radius, center->sample.distance) - K(0.01) * radius;
    *impact = *center;
    while (done < length && impact->sample.distance >= allowed) {
        done += rmax(impact->sample.distance - radius, rmax(radius / 4, length / MOST_PATH_STEPS));
        *impact = station_at(field, add_scaled(center->point, travel, rmin(done / length, 1)));
    }
    return impact->sample.distance < allowed;
}

/* One wall may turn a fast ball towards any other. */
FN void add_walls_in_reach(const Probing *s, const Station *center, real radius, unsigned name) {
    const Hollow *field = &s->field;
    real limit = square(radius + s->touches->reach);
    FOR_WANTED_FACETS(facet, field, node,
                      squared_from_box(&field->boxes[node], center->point) < limit) {
        SdfSample wall = sample_facet(field, facet, center->point);
        if (wall.distance > radius && dot(wall.normal, center->sample.normal) < K(0.98) &&
            dot(wall.normal, s->travel) < 0 && may_land_on(s, facet, center->point, wall.distance))
            report_touch(s, center->point, radius, wall, name);
    }
}

/* A fast ball may pass its nearest wall by, whose plane must then not stop it, or hit another. */
OUTLINED void add_ball(const Probing *s, const Station *center, real radius, unsigned name) {
    vec3 travel = s->travel;
    SdfSample nearest = center->sample;
    if (!(nearest.distance - radius < s->touches->reach))
        return;
    name *= BALL_NAMES;
    Station impact;
    if (norm(travel) > radius / 4 && norm(travel) < UNBOUNDED) {
        add_walls_in_reach(s, center, radius, name + 1);
        if (find_impact(&s->field, center, radius, travel, &impact))
            report_touch(s, center->point, radius, seen_from(center, &impact), name + 1);
        else if (nearest.distance > rmax(K(1.01) * radius, K(SEAM_TRAVEL)) &&
                 nearest.distance + dot(nearest.normal, travel) < radius)
            return;
    }
    report_touch(s, center->point, radius, nearest, name);
    for (int k = 0; k < FURTHER_WALLS && nearest.distance > 0; k++)
        add_further_wall(s, center, radius, k, name + 2 + (unsigned)k);
}

/* A capsule is the balls at its ends, and those between them that are nearest. */
OUTLINED void round_on_field(const Probing *s, const Solid *solid) {
    const Shape *shape = &solid->shape;
    real radius = shape->size.x, half = solid->type == GEOM_CAPSULE ? shape->size.y : 0;
    if (!may_reach(&s->field, shape->center, radius + half + s->touches->reach))
        return;
    Station ends[2];
    for (int end = 0; end < (half > 0 ? 2 : 1); end++) {
        ends[end] = station_at(&s->field, along_axis(shape, end ? half : -half));
        real inward = dot(ends[end].sample.normal, shape->axes.z) * (end ? ONE : -ONE);
        if (half <= 0 || inward < K(FACING_SLACK) || ends[end].sample.distance < 2 * radius ||
            norm(s->travel) > radius / 4)
            add_ball(s, &ends[end], radius, (unsigned)end);
    }
    if (half <= 0)
        return;
    Minima found;
    find_minima(&s->field, ends[0], ends[1], radius + s->touches->reach,
                rmin(2 * radius, s->field.params->grain), 0, &found);
    for (int k = 0; k < found.count; k++)
        add_ball(s, &found.at[k], radius, 2 + (unsigned)found.piece[k]);
}
