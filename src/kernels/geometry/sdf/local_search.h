/* Minimises a signed distance field over a segment or a triangle. It uses the Frank-Wolfe method
 * (Macklin et al., "Local Optimization for Robust Signed Distance Field Collision") with an exact
 * line search.
 *
 * A rigid contact has zero separation, so where two edges cross, the minimum is at a kink of the
 * field. The search therefore brackets it between two tangents, which meet at the kink. The
 * combination of their gradients that is perpendicular to the line is the normal of both edges. */
#pragma once

#include "kernels/geometry/sdf/field.h"

/* A segment is searched in at most this many pieces. */
enum { MAX_SEGMENT_PIECES = 16 };

/* A line search samples the field at most this many times. */
enum { MAX_LINE_SEARCH_STEPS = 10 };

/* The search over a triangle makes at most this many line searches. */
enum { FRANK_WOLFE_STEPS = 6 };

typedef struct SampledPoint {
    vec3 point;
    SdfSample sample;
} SampledPoint;

STX_INLINE SampledPoint sampled_point(const SdfView *field, vec3 point) {
    SampledPoint sampled = {point, sample_field(field, point)};
    return sampled;
}

/* Returns the fraction of the way from `low`, where the field falls, to `high`, where it rises, at
 * which the tangents of the field meet. */
STX_INLINE real tangents_fraction(const SampledPoint *low, const SampledPoint *high) {
    vec3 delta = sub(high->point, low->point);
    real falling = dot(low->sample.normal, delta), rising = dot(high->sample.normal, delta);
    return (low->sample.distance - high->sample.distance + rising) / (rising - falling);
}

/* Returns the point at which the two tangents meet, with the distance and normal that they
 * imply. */
STX_INLINE SampledPoint tangents_intersection(const SampledPoint *low, const SampledPoint *high) {
    vec3 delta = sub(high->point, low->point);
    real falling = dot(low->sample.normal, delta), rising = dot(high->sample.normal, delta);
    real fraction = clamp(tangents_fraction(low, high), 0, 1);
    SampledPoint intersection = {
        add_scaled(low->point, delta, fraction),
        {rmax(mad(falling, fraction, low->sample.distance),
              mad(rising, fraction - 1, high->sample.distance)),
         normalized(add_scaled(mul(low->sample.normal, rising), high->sample.normal, -falling))}};
    return intersection;
}

/* Returns whether the field may dip by more than `depth` between two points. */
STX_INLINE bool dips_between(const SampledPoint *low, const SampledPoint *high, real depth) {
    vec3 delta = sub(high->point, low->point);
    return dot(low->sample.normal, delta) < -depth && dot(high->sample.normal, delta) > depth;
}

/* A line search ends once its bracket is shorter than this. */
#define MIN_BRACKET_SQUARED 2e-4 /* of the first bracket's squared length */

/* The next sample is at least this far along, so that the bracket keeps shrinking. */
#define MIN_SAMPLE_FRACTION 0.1 /* of the bracket */

/* The next sample is at most this far along, for the same reason. */
#define MAX_SAMPLE_FRACTION 0.9 /* of the bracket */

/* A sample with a smaller slope counts as the minimum. */
#define SLOPE_AT_MINIMUM 1e-3 /* rise over length */

/* Returns the minimum of the field between two points that bracket it. */
STX_NOINLINE SampledPoint line_search(const SdfView *field, SampledPoint low, SampledPoint high) {
    vec3 whole = sub(high.point, low.point), along = normalized(whole);
    ROLLED
    for (int step = 0; step < MAX_LINE_SEARCH_STEPS; step++) {
        vec3 delta = sub(high.point, low.point);
        if (dot(delta, delta) < K(MIN_BRACKET_SQUARED) * dot(whole, whole))
            break;
        SampledPoint next =
            sampled_point(field, add_scaled(low.point, delta,
                                            clamp(tangents_fraction(&low, &high),
                                                  K(MIN_SAMPLE_FRACTION), K(MAX_SAMPLE_FRACTION))));
        real slope = dot(next.sample.normal, along);
        if (rabs(slope) < K(SLOPE_AT_MINIMUM))
            return next;
        *(slope < 0 ? &low : &high) = next;
    }
    return tangents_intersection(&low, &high);
}

typedef struct Minima {
    SampledPoint at[MAX_SEGMENT_PIECES];
    int piece[MAX_SEGMENT_PIECES];
    int count;
} Minima;

/* Trims a segment to its part within `limit` of the field's box. Returns false if none is. */
STX_INLINE bool trim_segment(const SdfView *field, SampledPoint *from, SampledPoint *to,
                             real limit) {
    const BranchParams *box = field->boxes;
    vec3 start = from->point, delta = sub(to->point, start);
    Interval near =
        box_interval(sub(start, mul(add(box->low, box->high), K(0.5))), delta,
                     add_scaled(v3(limit, limit, limit), sub(box->high, box->low), K(0.5)));
    if (!(rmax(near.low, 0) < rmin(near.high, 1)))
        return false;
    if (near.low > 0)
        *from = sampled_point(field, add_scaled(start, delta, near.low));
    if (near.high < 1)
        *to = sampled_point(field, add_scaled(start, delta, near.high));
    return true;
}

/* Finds the interior points of a segment at which the field is below `limit`, and is flat or has a
 * local minimum. The segment is cut into pieces of about `length`, and dips shallower than `depth`
 * are ignored. */
STX_NOINLINE void find_minima(const SdfView *field, SampledPoint from, SampledPoint to, real limit,
                              real length, real depth, Minima *found) {
    found->count = 0;
    vec3 delta = sub(to.point, from.point);
    if (from.sample.distance + to.sample.distance - norm(delta) > 2 * limit ||
        (norm(delta) > length && !trim_segment(field, &from, &to, limit)))
        return;
    delta = sub(to.point, from.point);
    int pieces = 1 + (int)clamp(norm(delta) / length, 0, MAX_SEGMENT_PIECES - 1);
    SampledPoint low = from;
    ROLLED
    for (int piece = 0; piece < pieces; piece++) {
        bool is_last = piece + 1 == pieces;
        SampledPoint high =
            is_last ? to
                    : sampled_point(field, add_scaled(from.point, delta,
                                                      (scalar)(piece + 1) / (scalar)pieces));
        bool dips = dips_between(&low, &high, depth) &&
                    tangents_intersection(&low, &high).sample.distance < limit;
        SampledPoint minimum = dips ? line_search(field, low, high) : high;
        if ((dips || !is_last) && minimum.sample.distance < limit &&
            rabs(dot(minimum.sample.normal, delta)) < K(LEVEL_SLOPE) * norm(delta)) {
            found->piece[found->count] = piece;
            found->at[found->count++] = minimum;
        }
        low = high;
    }
}

/* Returns the corner towards which the field falls the most. */
STX_INLINE const SampledPoint *steepest_corner(const SampledPoint corners[3],
                                               const SampledPoint *from) {
    const SampledPoint *best = corners;
    for (int k = 1; k < 3; k++)
        if (dot(sub(corners[k].point, best->point), from->sample.normal) < 0)
            best = &corners[k];
    return best;
}

/* Finds the minimum of the field over a triangle. Returns false if that is at a corner, to within
 * `depth`. */
STX_INLINE bool minimize_on_triangle(const SdfView *field, const SampledPoint corners[3],
                                     real depth, SampledPoint *minimum) {
    for (int k = 0; k < 3; k++)
        if (!dips_between(&corners[k], steepest_corner(corners, &corners[k]), depth))
            return false;
    *minimum = sampled_point(
        field, mul(add(add(corners[0].point, corners[1].point), corners[2].point), K(1.0 / 3)));
    ROLLED
    for (int step = 0; step < FRANK_WOLFE_STEPS; step++) {
        const SampledPoint *target = steepest_corner(corners, minimum);
        if (!dips_between(minimum, target, depth))
            break;
        *minimum = line_search(field, *minimum, *target);
    }
    return true;
}
