/* Rays against hulls and height fields, in their own frames. */
#pragma once

#include "kernels/geometry/convex/terrain.h"

STX_INLINE Interval hull_interval(const Plan *plan, const Hull *hull, vec3 start, vec3 direction) {
    Interval inside = {-UNBOUNDED, UNBOUNDED};
    for (int face = hull->faces.first; face < hull->faces.end && inside.low <= inside.high;
         face++) {
        const FaceParams *plane = hull_face(plan, face);
        inside = cut_interval(inside, dot(plane->normal, start) - plane->offset,
                              dot(plane->normal, direction));
    }
    return inside;
}

STX_INLINE real clearance(const Terrain *t, vec3 point) {
    Triangle triangle = triangle_at(t, point);
    return height_over(&triangle, point) / triangle.normal.z;
}

/* Where a ray meets the lines of one family, on which a coordinate is a whole number. */
typedef struct Crossings {
    real next, period;
} Crossings;

STX_INLINE Crossings crossings_from(real distance, real coordinate, real rate) {
    real ahead = rate > 0 ? -coordinate : coordinate;
    real period = 1 / rmax(rabs(rate), K(1e-20));
    Crossings crossings = {mad(ahead - BY_PRECISION(floorf, floor)(ahead), period, distance),
                           period};
    if (rabs(rate) < K(1e-20))
        crossings.next = UNBOUNDED;
    return crossings;
}

/* The clearance is linear between the grid's lines and diagonals, so its zero is exact. The field
 * is a solid with walls. As in MuJoCo, the base below it is a box of its own. */
STX_INLINE real ray_to_terrain(const Terrain *t, vec3 size, vec3 start, vec3 direction) {
    real half_height = (size.z + t->base) * K(0.5001);
    Interval box = box_interval(sub(start, v3(0, 0, half_height - t->base)), direction,
                                v3(size.x, size.y, half_height));
    real at = rmax(box.low, 0);
    if (at > box.high)
        return UNBOUNDED;
    vec3 entry = add_scaled(start, direction, at), place = sub(entry, t->corner);
    real above = clearance(t, entry);
    if (above <= 0 && box.low >= 0)
        return at;
    real u = place.x / t->cell.x, v = place.y / t->cell.y, du = direction.x / t->cell.x,
         dv = direction.y / t->cell.y;
    Crossings lines[3] = {crossings_from(at, u, du), crossings_from(at, v, dv),
                          crossings_from(at, u - v, du - dv)};
    for (int left = 2 * (t->rows + t->columns) + 8; at < box.high && left > 0; left--) {
        int family = largest_axis(v3(-lines[0].next, -lines[1].next, -lines[2].next));
        real next = rmin(lines[family].next, box.high),
             then = clearance(t, add_scaled(start, direction, next));
        if ((then > 0) != (above > 0))
            return mad(next - at, above / (above - then), at);
        lines[family].next += lines[family].period;
        at = next;
        above = then;
    }
    return above > 0 ? UNBOUNDED : box.high;
}
