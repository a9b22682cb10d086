/* Collides a nut with the bolt that it is on. At any angle, the gap between two flanks is linear
 * along the axis, so only the first and the last of the engaged turns can touch. Their contacts are
 * fixed points of the nut's two flanks, which keep their warm start however it turns. */
#pragma once

#include "kernels/geometry/manifold.h"
#include "kernels/geometry/sdf/analytic.h"

/* Each flank of those turns has a point at this many angles. */
enum { THREAD_SAMPLES = MAX_SDF_CONTACTS / 4 };
#define THREAD_SAMPLE_TURN v3(K(0.9781476007338057), K(0.20791169081775931), 0) /* 12 degrees */

/* The axes of an engaged bolt and nut agree better than this. */
#define ENGAGED_THREAD_COSINE 0.99 /* cosine of about 8 degrees */

/* Returns whether two threads are engaged. `placed` is the bolt, in the nut's frame. */
STX_INLINE bool is_bolt_in_nut(const SdfView *bolt, const Shape *placed, const SdfView *nut) {
    if (bolt->sdf->kind != SDF_BOLT || nut->sdf->kind != SDF_NUT)
        return false;
    real tolerance = K(THREAD_DEPTH) * nut->params->pitch;
    return rabs(placed->axes.z.z) > K(ENGAGED_THREAD_COSINE) &&
           norm(cross(placed->center, placed->axes.z)) < tolerance &&
           rabs(nut->params->inner_radius - bolt->params->radius) < tolerance;
}

/* Returns the part of the nut's axis that the bolt fills, in pitches. It is empty unless their
 * threads match, and the flanks are what holds them: with a clearance of half their depth, they
 * barely meet. */
STX_INLINE Interval engaged_turns(const SdfView *bolt, const Shape *placed, const SdfView *nut) {
    const SdfParams *inner = bolt->params, *outer = nut->params;
    Interval none = {0, 0};
    if (!is_bolt_in_nut(bolt, placed, nut) || inner->pitch != outer->pitch ||
        rabs(outer->inner_radius - inner->inner_radius) > K(THREAD_DEPTH / 2) * outer->pitch)
        return none;
    Interval turns = {
        rmax(placed->center.z - inner->half_height, -outer->half_height) / outer->pitch,
        rmin(placed->center.z + inner->half_height, outer->half_height) / outer->pitch};
    return turns;
}

/* Finds one of the MAX_SDF_CONTACTS contacts, in the nut's frame and with its normal out of the
 * bolt. Returns false if the point of the last turn is that of the first. */
STX_INLINE bool thread_contact(const SdfParams *bolt, const Shape *placed, const SdfParams *nut,
                               Interval turns, int index, vec3 radial, ManifoldPoint *contact) {
    real depth = K(THREAD_DEPTH) * nut->pitch,
         radius = (bolt->inner_radius + nut->inner_radius - depth) / 2;
    real from_crest =
        mad((nut->inner_radius - radius) / depth, K(THREAD_ROOT - THREAD_CREST), K(THREAD_CREST));
    real phase =
        mad((scalar)(index >> 2), K(1.0 / THREAD_SAMPLES), index & 1 ? from_crest : -from_crest);
    real first = BY_PRECISION(ceilf, ceil)(turns.low - phase),
         last = BY_PRECISION(floorf, floor)(turns.high - phase);
    vec3 point =
        add_scaled(v3(0, 0, ((index & 2 ? last : first) + phase) * nut->pitch), radial, radius);
    SdfSample at = sample_screw(bolt, unrotate(placed->axes, sub(point, placed->center)));
    *contact = sphere_contact(point, 0, rotate(placed->axes, at.normal), at.distance);
    return !(index & 2) || last > first;
}
