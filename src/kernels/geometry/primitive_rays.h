/* Casts rays at primitives, and at the rounded triangles of soft bodies' surfaces. */
#pragma once

#include "kernels/geometry/mesh_rays.h"
#include "kernels/geometry/triangle.h"
#include "kernels/model/constants.h"

STX_INLINE Interval interval_union(Interval a, Interval b) {
    mask has_a = at_most(a.low, a.high), has_b = at_most(b.low, b.high);
    Interval either = {
        rmin(sel(has_a, a.low, splat(UNBOUNDED)), sel(has_b, b.low, splat(UNBOUNDED))),
        rmax(sel(has_a, a.high, splat(-UNBOUNDED)), sel(has_b, b.high, splat(-UNBOUNDED)))};
    return either;
}

/* Returns the interval in which a line is inside a shape. An SDF counts as its bounding box. */
STX_INLINE Interval primitive_interval(GeomType type, vec3 size, vec3 start, vec3 direction) {
    if (type == GEOM_SPHERE)
        return sphere_interval(start, direction, size.x);
    if (type == GEOM_ELLIPSOID) {
        vec3 inverse_size = v3(ONE / size.x, ONE / size.y, ONE / size.z);
        return sphere_interval(times(start, inverse_size), times(direction, inverse_size), ONE);
    }
    if (type != GEOM_CAPSULE && type != GEOM_CYLINDER)
        return box_interval(start, direction, size);
    Interval inside = intersect(sphere_interval(flattened(start), flattened(direction), size.x),
                                slab_interval(start.z, direction.z, size.y));
    for (int end = -1; end <= 1 && type == GEOM_CAPSULE; end += 2)
        inside = interval_union(
            inside,
            sphere_interval(add_scaled(start, unit3(2), size.y * (scalar)end), direction, size.x));
    return inside;
}

/* A ray hits a plane only from the front, and only within its drawn size if it has one. */
STX_INLINE real ray_to_plane(vec3 size, vec3 start, vec3 direction) {
    real distance = -start.z / direction.z;
    vec3 at = abs3(add_scaled(start, direction, distance));
    mask hit = less(direction.z, splat(K(-1e-15))) & at_most(ZERO, distance) &
               (at_most(size.x, ZERO) | at_most(at.x, size.x)) &
               (at_most(size.y, ZERO) | at_most(at.y, size.y));
    return sel(hit, distance, splat(UNBOUNDED));
}

/* Moves a ray that runs along a side of a box, to within round-off, just inside the box. A height
 * scan would otherwise fall through the seam between two tiles. */
STX_INLINE void close_seams(vec3 size, real rounding, vec3 *start, vec3 *direction) {
    vec3 beyond = sub(abs3(*start), size);
    if (!any_lane(at_most(rmin(rmin(rabs(beyond.x), rabs(beyond.y)), rabs(beyond.z)), rounding)))
        return;
    real slant = K(RAY_BOUND_PADDING) * max_abs3(*direction);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        real at = component(*start, k), along = component(*direction, k);
        mask grazes = at_most(rabs(component(beyond, k)), rounding) & at_most(rabs(along), slant);
        real inside = sign_of(at) * component(size, k) * K(1 - RAY_BOUND_PADDING);
        set_component(start, k, sel(grazes, inside, at));
        set_component(direction, k, sel(grazes, ZERO, along));
    }
}

/* Returns the lanes in which the origin is over a triangle, as seen along its normal. */
STX_INLINE mask is_over_triangle(mat3 corners, vec3 normal) {
    vec3 areas = signed_areas(corners, normal);
    return at_most(K(-RELATIVE_SLOP) * (areas.x + areas.y + areas.z),
                   rmin(rmin(areas.x, areas.y), areas.z));
}

STX_INLINE mat3 measured_from(mat3 corners, vec3 point) {
    return m3(sub(corners.x, point), sub(corners.y, point), sub(corners.z, point));
}

/* The corners are measured from the ray's start. */
STX_NOINLINE real ray_to_rounded_triangle(mat3 corners, real radius, vec3 direction, mask lanes) {
    vec3 normal = normalized(area_normal(corners));
    real rate = dot(direction, normal),
         nearest = (dot(corners.x, normal) - radius * sign_of(rate)) / rate;
    mask hits_face = at_most(ZERO, nearest) &
                     is_over_triangle(measured_from(corners, mul(direction, nearest)), normal);
    nearest = sel(hits_face, nearest, splat(UNBOUNDED));
    lanes = and_not(lanes, hits_face) & less(ZERO, radius);
    ROLLED
    for (int k = 0, edges = any_lane(lanes) ? 3 : 0; k < edges; k++) {
        vec3 from = column_of(corners, k), delta = sub(column_of(corners, next_corner(k)), from);
        mat3 axes = basis_around(normalized(delta));
        Interval inside = primitive_interval(
            GEOM_CAPSULE, v3(radius, norm(delta) / 2, ZERO),
            unrotate(axes, neg(add_scaled(from, delta, splat(K(0.5))))), unrotate(axes, direction));
        nearest = sel(lanes & at_most(ZERO, inside.low) & at_most(inside.low, inside.high),
                      rmin(nearest, inside.low), nearest);
    }
    return nearest;
}

/* Returns a vector along the normal. The corners are measured from the point that was hit. */
STX_INLINE vec3 rounded_triangle_normal(mat3 corners, real radius) {
    vec3 normal = area_normal(corners), away = normal;
    real nearest = splat(UNBOUNDED);
    ROLLED
    for (int k = 0; k < 3; k++) {
        vec3 from = column_of(corners, k), delta = sub(column_of(corners, next_corner(k)), from);
        vec3 own = neg(add_scaled(from, delta, nearest_fraction(neg(from), delta)));
        away = sel3(less(dot(own, own), nearest), own, away);
        nearest = rmin(nearest, dot(own, own));
    }
    away = sel3(is_over_triangle(corners, normal), mul(normal, -sign_of(dot(corners.x, normal))),
                away);
    return sel3(less(K(RELATIVE_SLOP) * norm(sub(corners.y, corners.x)), radius), away, normal);
}
