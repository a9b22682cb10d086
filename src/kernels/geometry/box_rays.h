/* Crosses the axis-aligned boxes of a BVH with a ray in each lane, by the slab method. */
#pragma once

#include "kernels/geometry/shape.h"

/* A bound is padded for round-off by this fraction of the coordinates that are compared with it. */
#define RAY_BOUND_PADDING (16 * EPSILON)

/* BoxRays holds what rays need to cross many boxes. A ray meets a box's low or high side at `side
 * inverse + for_low` or `for_high`, which include the padding. */
typedef struct BoxRays {
    vec3 inverse; /* the reciprocal of each component of the direction */
    vec3 for_low, for_high;
    real padding;
} BoxRays;

STX_INLINE BoxRays prepare_box_rays(vec3 start, vec3 direction, real padding) {
    padding = mad(max_abs3(start), splat(K(RAY_BOUND_PADDING)), padding);
    vec3 shift = v3(padding, padding, padding);
    BoxRays prepared = {direction, start, start, padding};
    UNROLLED
    for (int k = 0; k < 3; k++) {
        real along = component(direction, k);
        set_component(&prepared.inverse, k,
                      ONE / sel(within(along, K(1e-20)), splat(K(1e-20)), along));
    }
    prepared.for_low = neg(times(add(start, shift), prepared.inverse));
    prepared.for_high = neg(times(sub(start, shift), prepared.inverse));
    return prepared;
}

STX_INLINE vec3 to_sides(vec3 sides, vec3 inverse, vec3 shift) {
    return v3(mad(sides.x, inverse.x, shift.x), mad(sides.y, inverse.y, shift.y),
              mad(sides.z, inverse.z, shift.z));
}

STX_INLINE Interval between_sides(vec3 near, vec3 far, real distance) {
    Interval inside = {rmax(rmax(near.x, near.y), rmax(near.z, ZERO)),
                       rmin(rmin(far.x, far.y), rmin(far.z, distance))};
    return inside;
}

/* Returns the part of each ray that is within a box, up to a distance. */
STX_INLINE Interval cross_box(const BoxRays *rays, vec3 low, vec3 high, real distance) {
    vec3 first = to_sides(low, rays->inverse, rays->for_low),
         second = to_sides(high, rays->inverse, rays->for_high);
    return between_sides(min3(first, second), max3(first, second), distance);
}

STX_INLINE vec3 splat_scalars(const scalar *words) {
    return v3(splat(words[0]), splat(words[1]), splat(words[2]));
}

STX_INLINE vec3 splat_floats(const float *words) {
    return v3(splat(words[0]), splat(words[1]), splat(words[2]));
}

/* Returns the rays that meet a box, which is given by its two corners. */
STX_INLINE mask meets_box(const BoxRays *rays, const scalar *box, real distance) {
    Interval inside = cross_box(rays, splat_scalars(box), splat_scalars(box + 3), distance);
    return at_most(inside.low, inside.high);
}

/* Returns whether the second of two boxes comes first along a direction. */
STX_INLINE bool is_second_nearer(const scalar *first, const scalar *second,
                                 const scalar direction[3]) {
    scalar along = 0;
    UNROLLED
    for (int k = 0; k < 3; k++)
        along += direction[k] * (second[k] + second[3 + k] - first[k] - first[3 + k]);
    return along < 0;
}
