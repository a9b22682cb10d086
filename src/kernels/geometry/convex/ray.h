/* Casts rays against convex hulls and height fields, in the frames of those shapes. */
#pragma once

#include "kernels/geometry/convex/height_field.h"

STX_INLINE Interval hull_interval(const Plan *plan, const Hull *hull, vec3 start, vec3 direction) {
    Interval inside = {-UNBOUNDED, UNBOUNDED};
    for (int face = hull->faces.first; face < hull->faces.end && inside.low <= inside.high;
         face++) {
        const FaceParams *plane = hull_face(plan, face);
        inside = clip_interval(inside, dot(plane->normal, start) - plane->offset,
                               dot(plane->normal, direction));
    }
    return inside;
}

/* Returns the vertical distance of a point above the surface. */
STX_INLINE real height_above_hfield(const HfieldView *hfield, vec3 point) {
    Triangle triangle = triangle_at(hfield, point);
    return height_over(&triangle, point) / triangle.normal.z;
}

/* The crossings of a ray with one family of grid lines, on which a coordinate is an integer. */
typedef struct GridCrossings {
    real next, period;
} GridCrossings;

STX_INLINE GridCrossings crossings_from(real distance, real coordinate, real rate) {
    real ahead = rate > 0 ? -coordinate : coordinate;
    real period = 1 / rmax(rabs(rate), K(1e-20));
    GridCrossings crossings = {mad(ahead - BY_PRECISION(floorf, floor)(ahead), period, distance),
                               period};
    if (rabs(rate) < K(1e-20))
        crossings.next = UNBOUNDED;
    return crossings;
}

/* The bounding box is a little too tall, so that a ray enters it above the highest vertex. */
#define HFIELD_BOUNDS_HALF_HEIGHT 0.5001 /* of the height field's full height */

/* Returns the distance along a ray to a height field, or UNBOUNDED. The ray's height above the
 * surface is linear between the grid's lines and diagonals, so its zero is found exactly. The
 * height field is solid and has walls. As in MuJoCo, its base is a box of its own. */
STX_INLINE real ray_to_hfield(const HfieldView *hfield, vec3 size, vec3 start, vec3 direction) {
    real half_height = (size.z + hfield->base) * K(HFIELD_BOUNDS_HALF_HEIGHT);
    Interval box = box_interval(sub(start, v3(0, 0, half_height - hfield->base)), direction,
                                v3(size.x, size.y, half_height));
    real at = rmax(box.low, 0);
    if (at > box.high)
        return UNBOUNDED;
    vec3 entry = add_scaled(start, direction, at), offset = sub(entry, hfield->corner);
    real above = height_above_hfield(hfield, entry);
    if (above <= 0 && box.low >= 0)
        return at;
    real u = offset.x / hfield->cell.x, v = offset.y / hfield->cell.y,
         du = direction.x / hfield->cell.x, dv = direction.y / hfield->cell.y;
    GridCrossings lines[3] = {crossings_from(at, u, du), crossings_from(at, v, dv),
                              crossings_from(at, u - v, du - dv)};
    for (int left = 2 * (hfield->rows + hfield->columns) + 8; at < box.high && left > 0; left--) {
        int family = largest_axis(v3(-lines[0].next, -lines[1].next, -lines[2].next));
        real next = rmin(lines[family].next, box.high),
             next_above = height_above_hfield(hfield, add_scaled(start, direction, next));
        if ((next_above > 0) != (above > 0))
            return mad(next - at, above / (above - next_above), at);
        lines[family].next += lines[family].period;
        at = next;
        above = next_above;
    }
    return above > 0 ? UNBOUNDED : box.high;
}
