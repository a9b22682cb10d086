/* The nearest point of a segment, and of a triangle, for one world at a time. */
#pragma once

#include "kernels/math/vec.h"

STX_INLINE int next_corner(int k) {
    return k == 2 ? 0 : k + 1;
}

/* The share of a run at which it comes nearest to a point, which is measured from its start. */
STX_INLINE real nearest_fraction(vec3 point, vec3 run) {
    return clamp(dot(point, run) / add_dot(K(1e-30), run, run), 0, 1);
}

/* Edge k of a triangle runs from corner k to the next. */
enum { ALL_EDGES = 7 };

typedef struct EdgePoint {
    vec3 offset; /* from this point to the one that was asked about */
    real squared_distance;
    real fraction; /* of the way along the edge */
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
        vec3 run = sub(corners[next_corner(k)], corners[k]), offset = sub(point, corners[k]);
        real fraction = nearest_fraction(offset, run);
        offset = add_scaled(offset, run, -fraction);
        EdgePoint candidate = {offset, dot(offset, offset), fraction, k};
        if (candidate.squared_distance < nearest.squared_distance)
            nearest = candidate;
    }
    return nearest;
}

/* Returns the barycentric coordinates of the triangle's point that is nearest to the origin. */
STX_INLINE vec3 nearest_weights(mat3 corners) {
    vec3 normal = cross(sub(corners.y, corners.x), sub(corners.z, corners.x));
    vec3 areas = unrotate(
        m3(cross(corners.y, corners.z), cross(corners.z, corners.x), cross(corners.x, corners.y)),
        normal);
    if (rmin(rmin(areas.x, areas.y), areas.z) > 0)
        return mul(areas, ONE / (areas.x + areas.y + areas.z));
    const vec3 points[3] = {corners.x, corners.y, corners.z};
    EdgePoint nearest = nearest_on_edges(points, zero3(), ALL_EDGES);
    return add_scaled(mul(unit3(nearest.edge), ONE - nearest.fraction),
                      unit3(next_corner(nearest.edge)), nearest.fraction);
}
