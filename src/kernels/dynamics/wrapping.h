/* Finds the shortest path of a tendon around a sphere, or around an endless cylinder.
 *
 * In the plane of the path, the ends a and b lie outside a circle of radius r. The path winds about
 * the centre by an angle T: that from a to a side point and on to b, or else the shorter one from a
 * to b. Its two tangents take up a part of that, and the rest is on the circle:
 *
 *     arc = r (|T| - acos(r / |a|) - acos(r / |b|))
 *
 * It touches the circle where that is positive. A side point inside the circle instead makes the
 * path pass through the disc. On a cylinder the path rises steadily, as a helix. These are the
 * rules of MuJoCo 4. */
#pragma once

#include "kernels/math/rotation.h"

/* Points are in the frame of the obstacle. */
typedef struct Obstacle {
    vec3 side;
    real radius;
    bool is_cylinder, has_side;
} Obstacle;

typedef struct Wrap {
    vec3 arrival, departure; /* where the path meets the surface, and where it leaves */
    real length;             /* between those */
    mask touches;
} Wrap;

/* Returns the signed angle between two vectors of the plane z = 0. */
STX_INLINE real angle_between(vec3 from, vec3 to) {
    return polar_angle(dot(from, to), cross(from, to).z);
}

/* Returns where the tangent of some length from `end` touches the circle. The tangent runs
 * anticlockwise if that length is positive. */
STX_INLINE vec3 tangent_point(vec3 end, real radius, real length) {
    return mul(add_scaled(mul(end, radius), v3(-end.y, end.x, ZERO), length),
               radius / rmax(dot(end, end), splat(K(1e-30))));
}

STX_INLINE Wrap wrap_around_circle(vec3 a, vec3 b, real radius, real winding) {
    real before = square_root(rmax(dot(a, a) - square(radius), ZERO)),
         after = square_root(rmax(dot(b, b) - square(radius), ZERO)), sign = sign_of(winding);
    real angle = rabs(winding) - polar_angle(radius, before) - polar_angle(radius, after);
    Wrap wrap = {tangent_point(a, radius, sign * before), tangent_point(b, radius, -sign * after),
                 radius * rmax(angle, ZERO), less(ZERO, angle)};
    return wrap;
}

enum { REFLECTION_HALVINGS = BY_PRECISION(20, 44) };

/* Returns the path through the disc, which touches the circle if the straight line misses it. It is
 * then reflected like light, so the radius at that point divides the line as the two legs are. */
STX_INLINE Wrap wrap_through_circle(vec3 a, vec3 b, real radius) {
    vec3 line = sub(b, a), point = a;
    real nearest = clamp(-dot(a, line) / add_dot(splat(K(1e-30)), line, line), ZERO, ONE);
    real share = splat(K(0.5)), step = share;
    ROLLED
    for (int halving = 0; halving < REFLECTION_HALVINGS; halving++) {
        point = mul(normalized(add_scaled(a, line, share)), radius);
        step *= K(0.5);
        share += sel(less(share * norm(sub(b, point)), (ONE - share) * norm(sub(a, point))), step,
                     -step);
    }
    Wrap wrap = {point, point, ZERO, less(radius, norm(add_scaled(a, line, nearest)))};
    return wrap;
}

/* Returns axes whose z is normal to the plane of the centre and both ends. If they lie on one line,
 * any plane through it will do. */
STX_INLINE mat3 plane_of_path(vec3 from, vec3 to) {
    vec3 x = normalized(from), normal = cross(x, normalized(to));
    normal =
        sel3(less(splat(K(EPSILON * EPSILON)), dot(normal, normal)), normal, basis_around(x).x);
    vec3 y = normalized(cross(normal, x));
    return m3(x, y, cross(x, y));
}

STX_INLINE Wrap wrap_obstacle(const Obstacle *obstacle, vec3 from, vec3 to) {
    mat3 axes = obstacle->is_cylinder ? identity3() : plane_of_path(from, to);
    vec3 a = unrotate(axes, from), b = unrotate(axes, to), side = unrotate(axes, obstacle->side);
    real radius = obstacle->radius, start = a.z, rise = b.z - a.z;
    mask passes_through = obstacle->has_side ? less(norm(side), radius) : no_lanes();
    a.z = b.z = side.z = ZERO;
    Wrap wrap = wrap_around_circle(
        a, b, radius,
        obstacle->has_side ? angle_between(a, side) + angle_between(side, b) : angle_between(a, b));
    if (any_lane(passes_through)) {
        Wrap inner = wrap_through_circle(a, b, radius);
        wrap.arrival = sel3(passes_through, inner.arrival, wrap.arrival);
        wrap.departure = sel3(passes_through, inner.departure, wrap.departure);
        wrap.length = sel(passes_through, ZERO, wrap.length);
        wrap.touches = (passes_through & inner.touches) | and_not(wrap.touches, passes_through);
    }
    wrap.touches &= less(radius, rmin(norm(a), norm(b)));
    real before = norm(sub(wrap.arrival, a)), after = norm(sub(b, wrap.departure));
    real slope = rise / rmax(before + wrap.length + after, splat(K(1e-12)));
    wrap.arrival.z = mad(slope, before, start);
    wrap.departure.z = mad(slope, before + wrap.length, start);
    wrap.arrival = rotate(axes, wrap.arrival);
    wrap.departure = rotate(axes, wrap.departure);
    wrap.length *= square_root(mad(slope, slope, ONE));
    return wrap;
}
