/* Finds the nearest point of a segment or of a triangle. */
#pragma once

#include "kernels/math/vec.h"

STX_INLINE int next_corner(int k) {
    return k == 2 ? 0 : k + 1;
}

/* Returns the fraction of a segment at which it comes nearest to a point. The segment runs from the
 * origin to `delta`. */
STX_INLINE real nearest_fraction(vec3 point, vec3 delta) {
    return clamp(dot(point, delta) / add_dot(splat(K(1e-30)), delta, delta), ZERO, ONE);
}

/* Returns the areas that the origin makes with the edges opposite each corner, seen along `normal`.
 */
STX_INLINE vec3 signed_areas(mat3 corners, vec3 normal) {
    return unrotate(
        m3(cross(corners.y, corners.z), cross(corners.z, corners.x), cross(corners.x, corners.y)),
        normal);
}

#if LANES == 1
/* Edge k of a triangle runs from corner k to the next. */
enum { ALL_EDGES = 7 };

typedef struct EdgePoint {
    vec3 offset; /* from the edge to the query point */
    real squared_distance;
    real fraction; /* position along the edge, from 0 to 1 */
    int edge;
} EdgePoint;

/* Returns the nearest point of a triangle to a point that does not lie over its face. `edges` has a
 * bit for each edge to search, which must include those that the point is outside of. */
STX_INLINE EdgePoint nearest_on_edges(const vec3 corners[3], vec3 point, int edges) {
    EdgePoint nearest = {zero3(), UNBOUNDED, 0, 0};
    UNROLLED
    for (int k = 0; k < 3; k++) {
        if (!(edges >> k & 1))
            continue;
        vec3 delta = sub(corners[next_corner(k)], corners[k]), offset = sub(point, corners[k]);
        real fraction = nearest_fraction(offset, delta);
        offset = add_scaled(offset, delta, -fraction);
        EdgePoint candidate = {offset, dot(offset, offset), fraction, k};
        if (candidate.squared_distance < nearest.squared_distance)
            nearest = candidate;
    }
    return nearest;
}

/* Returns the barycentric coordinates of the triangle's point that is nearest to the origin. */
STX_INLINE vec3 nearest_weights(mat3 corners) {
    vec3 areas = signed_areas(corners, cross(sub(corners.y, corners.x), sub(corners.z, corners.x)));
    if (rmin(rmin(areas.x, areas.y), areas.z) > 0)
        return mul(areas, ONE / (areas.x + areas.y + areas.z));
    const vec3 points[3] = {corners.x, corners.y, corners.z};
    EdgePoint nearest = nearest_on_edges(points, zero3(), ALL_EDGES);
    return add_scaled(mul(unit3(nearest.edge), ONE - nearest.fraction),
                      unit3(next_corner(nearest.edge)), nearest.fraction);
}
#endif
