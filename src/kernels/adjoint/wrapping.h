/* Finds how the points at which a tendon meets its obstacle slide, as the ends of the path move.
 *
 * A slide along the path changes nothing. Sideways the path is a geodesic, so a small deviation y
 * from it is a Jacobi field: y'' = -y / r^2 on a sphere, and y'' = 0 on a cylinder and in the air.
 * A path through the obstacle instead touches it at the point that makes the path shortest. */
#pragma once

#include "kernels/dynamics/wrapping.h"

/* A WrappedPath is in the frame of its obstacle. */
typedef struct WrappedPath {
    vec3 ends[2];
    Wrap wrap;
    real radius;
    bool is_cylinder;
} WrappedPath;

STX_INLINE vec3 outward_normal(const WrappedPath *path, vec3 point) {
    return normalized(path->is_cylinder ? v3(point.x, point.y, ZERO) : point);
}

STX_INLINE void geodesic_adjoint(const WrappedPath *path, vec3 *cotangents) {
    vec3 legs[2] = {sub(path->wrap.arrival, path->ends[0]),
                    sub(path->ends[1], path->wrap.departure)};
    vec3 sideways[2] = {cross(normalized(legs[0]), outward_normal(path, path->wrap.arrival)),
                        cross(normalized(legs[1]), outward_normal(path, path->wrap.departure))};
    real first = norm(legs[0]), second = norm(legs[1]);
    SineCosine turn = sine_cosine(path->wrap.length / path->radius);
    real cosine = path->is_cylinder ? ONE : turn.cosine;
    real reach = path->is_cylinder ? path->wrap.length : path->radius * turn.sine;
    real focus = path->is_cylinder ? ZERO : turn.sine / path->radius;
    /* From the first end to the second, y grows to y by_value + y' by_slope, and likewise back. */
    real by_value = cosine - second * focus, back = cosine - first * focus;
    real by_slope = mad(by_value, first, mad(second, cosine, reach));
    real of_arrival = dot(cotangents[0], sideways[0]),
         of_departure = dot(cotangents[1], sideways[1]);
    real of_first = of_arrival * first / by_slope, of_second = of_departure * second / by_slope;
    cotangents[0] = mul(sideways[0], of_arrival - by_value * of_first + of_second);
    cotangents[1] = mul(sideways[1], of_departure - back * of_second + of_first);
}

/* Returns the Hessian of a leg's length by either end. */
STX_INLINE sym3 leg_hessian(vec3 leg) {
    vec3 along = normalized(leg);
    return sym3_scale(sym3_add_outer(sym3_diagonal(v3(ONE, ONE, ONE)), along, neg(along)),
                      ONE / norm(leg));
}

STX_INLINE void reflection_adjoint(const WrappedPath *path, vec3 *cotangents) {
    vec3 point = path->wrap.arrival,
         legs[2] = {sub(point, path->ends[0]), sub(point, path->ends[1])};
    vec3 normal = outward_normal(path, point);
    vec3 around = path->is_cylinder ? cross(unit3(2), normal) : basis_around(normal).x,
         other = cross(normal, around);
    sym3 hessians[2] = {leg_hessian(legs[0]), leg_hessian(legs[1])},
         sum = sym3_add(hessians[0], hessians[1]);
    real bend = -dot(add(normalized(legs[0]), normalized(legs[1])), normal) / path->radius;
    real xx = dot(around, sym3_times(sum, around)) + bend, xy = dot(around, sym3_times(sum, other));
    real yy = dot(other, sym3_times(sum, other)) + (path->is_cylinder ? ZERO : bend);
    vec3 of_point = mul(add(cotangents[0], cotangents[1]), ONE / mad(xx, yy, -square(xy)));
    real x = dot(of_point, around), y = dot(of_point, other);
    vec3 slide = add_scaled(mul(around, yy * x - xy * y), other, xx * y - xy * x);
    cotangents[0] = sym3_times(hessians[0], slide);
    cotangents[1] = sym3_times(hessians[1], slide);
}

/* Replaces the cotangents of the arrival and the departure by those of the two ends. */
STX_NOINLINE void wrap_obstacle_adjoint(const WrappedPath *path, vec3 *cotangents) {
    vec3 reflected[2] = {cotangents[0], cotangents[1]};
    mask passes_through = path->wrap.touches & at_most(path->wrap.length, ZERO);
    geodesic_adjoint(path, cotangents);
    if (!any_lane(passes_through))
        return;
    reflection_adjoint(path, reflected);
    store_words_if(cotangents, passes_through, reflected, 2 * WORDS(vec3));
}
