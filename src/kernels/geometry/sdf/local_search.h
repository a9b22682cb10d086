/* Where a field is least on a segment or a triangle: the Frank-Wolfe method (Macklin et al., "Local
 * Optimization for Robust Signed Distance Field Collision"), with an exact line search.
 *
 * A rigid contact has no gap, so where two edges cross, the least value is at a kink of the field.
 * The search therefore brackets it between two tangents. They meet at the kink, and the mix of
 * their gradients that is level along the line is the normal of both edges. */
#pragma once

#include "kernels/geometry/sdf/field.h"

enum { MAX_PIECES = 16, MAX_BRACKETS = 10, FRANK_WOLFE_STEPS = 6 };

typedef struct SampledPoint {
    vec3 point;
    SdfSample sample;
} SampledPoint;

STX_INLINE SampledPoint sampled_point(const SdfView *field, vec3 point) {
    SampledPoint station = {point, sample_field(field, point)};
    return station;
}

/* Of the way from a station where the field falls to one where it rises. */
STX_INLINE real tangents_fraction(const SampledPoint *low, const SampledPoint *high) {
    vec3 run = sub(high->point, low->point);
    real falling = dot(low->sample.normal, run), rising = dot(high->sample.normal, run);
    return (low->sample.distance - high->sample.distance + rising) / (rising - falling);
}

/* Where those tangents meet. */
STX_INLINE SampledPoint tangents_intersection(const SampledPoint *low, const SampledPoint *high) {
    vec3 run = sub(high->point, low->point);
    real falling = dot(low->sample.normal, run), rising = dot(high->sample.normal, run);
    real fraction = clamp(tangents_fraction(low, high), 0, 1);
    SampledPoint meeting = {
        add_scaled(low->point, run, fraction),
        {rmax(mad(falling, fraction, low->sample.distance),
              mad(rising, fraction - 1, high->sample.distance)),
         normalized(add_scaled(mul(low->sample.normal, rising), high->sample.normal, -falling))}};
    return meeting;
}

/* Whether the field may dip between two stations by more than a depth. */
STX_INLINE bool dips_between(const SampledPoint *low, const SampledPoint *high, real depth) {
    vec3 run = sub(high->point, low->point);
    return dot(low->sample.normal, run) < -depth && dot(high->sample.normal, run) > depth;
}

STX_NOINLINE SampledPoint lowest_between(const SdfView *field, SampledPoint low,
                                         SampledPoint high) {
    vec3 whole = sub(high.point, low.point), along = normalized(whole);
    ROLLED
    for (int trial = 0; trial < MAX_BRACKETS; trial++) {
        vec3 run = sub(high.point, low.point);
        if (dot(run, run) < K(2e-4) * dot(whole, whole))
            break;
        SampledPoint next =
            sampled_point(field, add_scaled(low.point, run,
                                            clamp(tangents_fraction(&low, &high), K(0.1), K(0.9))));
        real slope = dot(next.sample.normal, along);
        if (rabs(slope) < K(1e-3))
            return next;
        *(slope < 0 ? &low : &high) = next;
    }
    return tangents_intersection(&low, &high);
}

typedef struct Minima {
    SampledPoint at[MAX_PIECES];
    int piece[MAX_PIECES];
    int count;
} Minima;

/* Cuts a segment down to its part near the shape. False if there is none. */
STX_INLINE bool trim_segment(const SdfView *field, SampledPoint *from, SampledPoint *to,
                             real limit) {
    const BranchParams *box = field->boxes;
    vec3 start = from->point, run = sub(to->point, start);
    Interval near =
        box_interval(sub(start, mul(add(box->low, box->high), K(0.5))), run,
                     add_scaled(v3(limit, limit, limit), sub(box->high, box->low), K(0.5)));
    if (!(rmax(near.low, 0) < rmin(near.high, 1)))
        return false;
    if (near.low > 0)
        *from = sampled_point(field, add_scaled(start, run, near.low));
    if (near.high < 1)
        *to = sampled_point(field, add_scaled(start, run, near.high));
    return true;
}

/* The places within a segment where the field is below `limit`, and level or least. It is cut into
 * pieces of about a length, and dips of less than `depth` are not sought. */
STX_NOINLINE void find_minima(const SdfView *field, SampledPoint from, SampledPoint to, real limit,
                              real length, real depth, Minima *found) {
    found->count = 0;
    vec3 run = sub(to.point, from.point);
    if (from.sample.distance + to.sample.distance - norm(run) > 2 * limit ||
        (norm(run) > length && !trim_segment(field, &from, &to, limit)))
        return;
    run = sub(to.point, from.point);
    int pieces = 1 + (int)clamp(norm(run) / length, 0, MAX_PIECES - 1);
    SampledPoint low = from;
    ROLLED
    for (int piece = 0; piece < pieces; piece++) {
        bool is_last = piece + 1 == pieces;
        SampledPoint high =
            is_last ? to
                    : sampled_point(
                          field, add_scaled(from.point, run, (scalar)(piece + 1) / (scalar)pieces));
        bool dips = dips_between(&low, &high, depth) &&
                    tangents_intersection(&low, &high).sample.distance < limit;
        SampledPoint least = dips ? lowest_between(field, low, high) : high;
        if ((dips || !is_last) && least.sample.distance < limit &&
            rabs(dot(least.sample.normal, run)) < K(LEVEL_SLOPE) * norm(run)) {
            found->piece[found->count] = piece;
            found->at[found->count++] = least;
        }
        low = high;
    }
}

/* The corner towards which the field falls the most. */
STX_INLINE const SampledPoint *steepest_corner(const SampledPoint corners[3],
                                               const SampledPoint *from) {
    const SampledPoint *best = corners;
    for (int k = 1; k < 3; k++)
        if (dot(sub(corners[k].point, best->point), from->sample.normal) < 0)
            best = &corners[k];
    return best;
}

/* False if it is least at a corner, to within a depth. */
STX_INLINE bool descend_triangle(const SdfView *field, const SampledPoint corners[3], real depth,
                                 SampledPoint *least) {
    for (int k = 0; k < 3; k++)
        if (!dips_between(&corners[k], steepest_corner(corners, &corners[k]), depth))
            return false;
    *least = sampled_point(
        field, mul(add(add(corners[0].point, corners[1].point), corners[2].point), K(1.0 / 3)));
    ROLLED
    for (int step = 0; step < FRANK_WOLFE_STEPS; step++) {
        const SampledPoint *target = steepest_corner(corners, least);
        if (!dips_between(least, target, depth))
            break;
        *least = lowest_between(field, *least, *target);
    }
    return true;
}
