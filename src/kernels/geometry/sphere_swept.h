/* Collides spheres and capsules with each other. */
#pragma once

#include "kernels/geometry/manifold.h"

STX_INLINE ManifoldPoint sphere_on_sphere(vec3 a, real radius_a, vec3 b, real radius_b) {
    vec3 apart = sub(a, b);
    real distance = norm(apart);
    mask distinct = less(splat(K(1e-9)), distance);
    vec3 normal = sel3(distinct, mul(apart, ONE / distance), unit3(2));
    return sphere_contact(a, radius_a, normal, distance - radius_b);
}

STX_INLINE vec3 nearest_on_capsule_axis(const Shape *capsule, vec3 point) {
    real along = dot(sub(point, capsule->center), capsule->axes.z);
    return along_axis(capsule, clamp(along, -capsule->size.y, capsule->size.y));
}

STX_INLINE void sphere_sphere(const Shape *a, const Shape *b, Manifold *m) {
    add_point(m, sphere_on_sphere(a->center, a->size.x, b->center, b->size.x), 0);
}

STX_INLINE void capsule_sphere(const Shape *capsule, const Shape *sphere, Manifold *m) {
    vec3 nearest = nearest_on_capsule_axis(capsule, sphere->center);
    add_point(m, sphere_on_sphere(nearest, capsule->size.x, sphere->center, sphere->size.x), 0);
}

/* Two axes count as parallel if they agree better than this. */
#define ALIGNED_AXES_COSINE 0.995 /* cosine of about 6 degrees */

STX_INLINE mask are_aligned(const Shape *a, const Shape *b) {
    return less(splat(K(ALIGNED_AXES_COSINE)), rabs(dot(a->axes.z, b->axes.z)));
}

/* Returns false only where the axes, projected onto the line between the centres, are further apart
 * than `distance`. */
STX_INLINE mask axes_may_be_within(const Shape *a, const Shape *b, real distance) {
    vec3 apart = sub(a->center, b->center);
    real squared = dot(apart, apart);
    real scaled_distance = mad(-a->size.y, rabs(dot(apart, a->axes.z)), squared);
    scaled_distance = mad(-b->size.y, rabs(dot(apart, b->axes.z)), scaled_distance);
    return at_most(scaled_distance * rabs(scaled_distance), square(distance) * squared);
}

/* Returns the part of the first shape's axis onto which the second's axis projects. */
STX_INLINE Interval common_interval(const Shape *a, const Shape *b) {
    real middle = dot(sub(b->center, a->center), a->axes.z);
    real half = rabs(dot(a->axes.z, b->axes.z)) * b->size.y;
    Interval own = {-a->size.y, a->size.y}, other = {middle - half, middle + half};
    return intersect(own, other);
}

/* Parallel capsules get two points only if their common interval is longer than this. */
#define MIN_COMMON_INTERVAL 0.1 /* of the first capsule's radius */

/* Parallel capsules would rock on one point, so they get a point at each end of their common
 * interval. The nearest point is then kept only if it is clearly nearer than those two. */
STX_INLINE void capsule_capsule(const Shape *a, const Shape *b, Manifold *m) {
    AxisPair at = nearest_on_axes(a, a->size.y, b, b->size.y);
    ManifoldPoint nearest =
        sphere_on_sphere(along_axis(a, at.a), a->size.x, along_axis(b, at.b), b->size.x);
    mask aligned = within_max_distance(m, nearest.separation) & are_aligned(a, b);
    real end_separation = splat(UNBOUNDED);
    if (any_lane(aligned)) {
        Interval common = common_interval(a, b);
        aligned &= less(K(MIN_COMMON_INTERVAL) * a->size.x, common.high - common.low);
        ROLLED
        for (int end = 0; end < 2; end++) {
            vec3 point = along_axis(a, end ? common.high : common.low);
            ManifoldPoint contact =
                sphere_on_sphere(point, a->size.x, nearest_on_capsule_axis(b, point), b->size.x);
            add_point_if(m, aligned, contact, splat((scalar)(1 + end)));
            end_separation = sel(aligned, rmin(end_separation, contact.separation), end_separation);
        }
    }
    add_point_if(m,
                 less(mad(splat(K(RELATIVE_SLOP)), a->size.x, nearest.separation), end_separation),
                 nearest, ZERO);
}
