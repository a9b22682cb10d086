/* Evaluates the analytic signed distance fields: a dish, a bolt and a nut, each about the z
 * axis. */
#pragma once

#include "kernels/geometry/sdf/surface.h"

/* The signed distance at a point, which is negative inside, and its gradient. */
typedef struct SdfSample {
    real distance;
    vec3 normal;
} SdfSample;

STX_INLINE SdfSample make_sample(real distance, vec3 normal) {
    SdfSample sample = {distance, normal};
    return sample;
}

STX_INLINE SdfSample complement_sample(SdfSample s) {
    return make_sample(-s.distance, neg(s.normal));
}

STX_INLINE SdfSample sample_of_offset(vec3 offset) {
    return make_sample(norm(offset),
                       dot(offset, offset) > K(1e-30) ? normalized(offset) : unit3(2));
}

/* Two tangent planes are taken to meet at no less than this angle, so that their edge exists. */
#define MAX_INTERSECTION_COSINE 0.99 /* cosine of about 8 degrees */

/* Returns the sample of two shapes' intersection. Beyond their common edge, the distance is that to
 * the edge between their tangent planes. */
STX_INLINE SdfSample intersect_samples(SdfSample a, SdfSample b) {
    real cosine = clamp(dot(a.normal, b.normal), 0, K(MAX_INTERSECTION_COSINE));
    real on_a = mad(-cosine, b.distance, a.distance), on_b = mad(-cosine, a.distance, b.distance);
    if (on_a <= 0 || on_b <= 0)
        return a.distance > b.distance ? a : b;
    return make_sample(
        square_root(mad(on_a, a.distance, on_b * b.distance) / mad(-cosine, cosine, 1)),
        normalized(add_scaled(mul(a.normal, on_a), b.normal, on_b)));
}

STX_INLINE vec3 outward_from_axis(vec3 point) {
    vec3 across = flattened(point);
    return dot(across, across) > K(1e-30) ? normalized(across) : unit3(0);
}

STX_INLINE SdfSample sample_ends(const SdfParams *shape, vec3 point) {
    return make_sample(rabs(point.z) - shape->half_height, v3(0, 0, sign_of(point.z)));
}

/* The midline of a dish's wall runs from the axis to the foot, and on to the lip. Both points have
 * their radius in x and their height in z. */
STX_INLINE vec3 dish_foot(const SdfParams *dish) {
    return v3(dish->inner_radius - dish->half_wall, 0, dish->half_wall - dish->half_height);
}

STX_INLINE vec3 dish_lip(const SdfParams *dish) {
    return v3(dish->radius - dish->half_wall, 0, dish->half_height - dish->half_wall);
}

/* A DishOffsets has a point's offsets from the midlines of a dish's base and wall, in the plane
 * through the point and the axis. */
typedef struct DishOffsets {
    vec3 radial, from_base, from_wall;
    real fraction; /* of the way from the foot to the lip */
} DishOffsets;

STX_INLINE DishOffsets dish_offsets(const SdfParams *dish, vec3 point) {
    vec3 radial = outward_from_axis(point), wall = sub(dish_lip(dish), dish_foot(dish));
    vec3 local = sub(v3(dot(point, radial), 0, point.z), dish_foot(dish));
    real fraction = nearest_fraction(local, wall);
    DishOffsets offsets = {radial, v3(rmax(local.x, 0), 0, local.z),
                           add_scaled(local, wall, -fraction), fraction};
    return offsets;
}

STX_INLINE bool is_nearer_base(const DishOffsets *at) {
    return dot(at->from_base, at->from_base) < dot(at->from_wall, at->from_wall);
}

STX_INLINE SdfSample sample_dish_part(const SdfParams *dish, const DishOffsets *at, bool of_base) {
    SdfSample s = sample_of_offset(of_base ? at->from_base : at->from_wall);
    return make_sample(s.distance - dish->half_wall,
                       add_scaled(v3(0, 0, s.normal.z), at->radial, s.normal.x));
}

STX_INLINE SdfSample sample_dish(const SdfParams *dish, vec3 point) {
    DishOffsets at = dish_offsets(dish, point);
    return sample_dish_part(dish, &at, is_nearer_base(&at));
}

/* Turns a direction in the xy plane by the angle of another. */
STX_INLINE vec3 turned_by(vec3 radial, vec3 turn) {
    return v3(mad(radial.x, turn.x, -radial.y * turn.y), mad(radial.x, turn.y, radial.y * turn.x),
              0);
}

/* A thread has the basic profile of ISO 68-1. These lengths are in pitches. */
#define THREAD_CREST (1.0 / 16)                      /* half the width of a crest */
#define THREAD_ROOT (3.0 / 8)                        /* from a crest's middle to the root */
#define THREAD_DEPTH (5.0 / 16 * 1.7320508075688772) /* from crest to root, radially */

/* Samples half a period of the thread's profile. x runs along the axis from the middle of a crest,
 * and y runs outward from that crest. */
STX_INLINE SdfSample sample_profile(vec3 local) {
    vec3 flank = v3(K(0.8660254037844386), K(0.5), 0), downhill = v3(flank.y, -flank.x, 0);
    vec3 from_crest = v3(local.x - K(THREAD_CREST), local.y, 0);
    vec3 from_root = v3(local.x - K(THREAD_ROOT), local.y + K(THREAD_DEPTH), 0);
    if (from_crest.x > 0 && dot(from_crest, downhill) < 0)
        return make_sample(norm(from_crest), normalized(from_crest));
    if (from_root.x < 0 && dot(from_root, downhill) > 0)
        return make_sample(-norm(from_root), neg(normalized(from_root)));
    real off_flank = dot(from_crest, flank), tooth = rmax(off_flank, local.y);
    return tooth == off_flank && tooth < from_root.y
               ? make_sample(tooth, flank)
               : make_sample(rmin(tooth, from_root.y), unit3(1));
}

/* Returns the angle from the x axis to a unit direction in the xy plane, in revolutions. */
STX_INLINE real revolutions_of(vec3 radial) {
    real angle = quat_log(make_quat(rabs(radial.x), v3(0, 0, radial.y))).z / 2;
    return (radial.x < 0 ? K(PI) - angle : angle) * K(0.5 / PI);
}

/* Samples an endless right-handed screw, which has a crest on the x axis. */
STX_INLINE SdfSample sample_screw(const SdfParams *screw, vec3 point) {
    vec3 radial = outward_from_axis(point);
    real radius = dot(point, radial), along = point.z / screw->pitch - revolutions_of(radial);
    along -= BY_PRECISION(floorf, floor)(along + K(0.5));
    SdfSample s = sample_profile(v3(rabs(along), (radius - screw->inner_radius) / screw->pitch, 0));
    real lead = screw->pitch * K(0.5 / PI) / rmax(radius, screw->inner_radius / 2);
    vec3 advance = v3(lead * radial.y, -lead * radial.x, 1);
    vec3 slope = add_scaled(mul(radial, s.normal.y), advance, s.normal.x * sign_of(along));
    real inverse = 1 / norm(slope);
    return make_sample(s.distance * screw->pitch * inverse, mul(slope, inverse));
}

/* Samples a hexagonal prism, which has corners on the x axis. */
STX_INLINE SdfSample sample_hexagon(real radius, vec3 point) {
    const real sine = K(0.8660254037844386), apothem = sine * radius;
    vec3 slanted = v3(sine * sign_of(point.x), K(0.5) * sign_of(point.y), 0);
    vec3 second = rabs(point.x) * sine > 3 * rabs(point.y) / 2 ? v3(slanted.x, -slanted.y, 0)
                                                               : v3(0, sign_of(point.y), 0);
    return intersect_samples(make_sample(dot(point, slanted) - apothem, slanted),
                             make_sample(dot(point, second) - apothem, second));
}

STX_INLINE SdfSample sample_threaded(SdfKind kind, const SdfParams *shape, vec3 point) {
    SdfSample lateral = sample_screw(shape, point);
    if (kind == SDF_NUT) {
        SdfSample flats = sample_hexagon(shape->radius, point);
        lateral = flats.distance > -lateral.distance ? flats : complement_sample(lateral);
    }
    return intersect_samples(lateral, sample_ends(shape, point));
}
