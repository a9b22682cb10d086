/* Finds the faces of a convex shape that are nearest to a point on or just below its surface. Their
 * normals are the likely axes of least penetration. */
#pragma once

#include "kernels/geometry/convex/support.h"

/* The nearest face comes first. If there are fewer than three, the remaining normals are zero. */
typedef struct NearestFaces {
    vec3 normal[3];
    real height[3];
} NearestFaces;

STX_INLINE void insert_nearest_face(NearestFaces *nearest, mask lanes, vec3 normal, real height) {
    UNROLLED
    for (int k = 2; k >= 0; k--) {
        lanes &= less(nearest->height[k], height);
        if (k < 2) {
            nearest->normal[k + 1] = sel3(lanes, nearest->normal[k], nearest->normal[k + 1]);
            nearest->height[k + 1] = sel(lanes, nearest->height[k], nearest->height[k + 1]);
        }
        nearest->normal[k] = sel3(lanes, normal, nearest->normal[k]);
        nearest->height[k] = sel(lanes, height, nearest->height[k]);
    }
}

/* Scans the faces of each hull once, for all lanes that have it. */
STX_INLINE void find_nearest_hull_faces(NearestFaces *nearest, const ConvexShape *s, vec3 local,
                                        mask lanes) {
    real hulls = ZERO;
    FOR_LANES(lane, lanes_of(lanes)) {
        LANE(hulls, lane) = (scalar)(hull_of(s, lane) - s->plan->hulls);
    }
    for (mask same, left = lanes; any_lane(left);) {
        Range faces = s->plan->hulls[take_index(hulls, &left, &same)].faces;
        ROLLED
        for (int face = faces.first; face < faces.end; face++) {
            FaceParams plane = shared_face(s->plan, face);
            real height = dot(plane.normal, local) - plane.offset;
            if (any_lane(same & less(nearest->height[2], height)))
                insert_nearest_face(nearest, same, plane.normal, height);
        }
    }
}

STX_NOINLINE NearestFaces nearest_faces(const ConvexShape *s, vec3 point, mask lanes) {
    vec3 local = to_local(s, point), size = s->shape.size, radial = flattened(local);
    real none = splat(-UNBOUNDED);
    NearestFaces nearest = {{zero3(), zero3(), zero3()}, {none, none, none}};
    if (s->type == GEOM_MESH) {
        find_nearest_hull_faces(&nearest, s, local, lanes);
    } else if (s->type == GEOM_BOX) {
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            insert_nearest_face(&nearest, lanes, mul(unit3(axis), sign_of(component(local, axis))),
                                rabs(component(local, axis)) - component(size, axis));
    } else {
        if (s->type == GEOM_ELLIPSOID)
            radial =
                v3(local.x / square(size.x), local.y / square(size.y), local.z / square(size.z));
        mask is_off_axis = less(splat(K(1e-24)), dot(radial, radial));
        insert_nearest_face(&nearest, lanes, sel3(is_off_axis, normalized(radial), unit3(0)),
                            norm(radial) - size.x);
        if (s->type == GEOM_CYLINDER)
            insert_nearest_face(&nearest, lanes, v3(ZERO, ZERO, sign_of(local.z)),
                                rabs(local.z) - size.y);
        if (s->type == GEOM_CAPSULE) /* On a segment, the radial direction is rounding noise. */
            insert_nearest_face(&nearest, lanes, unit3(0), -size.x);
    }
    UNROLLED
    for (int k = 0; k < 3; k++)
        nearest.normal[k] = rotate(s->shape.axes, nearest.normal[k]);
    return nearest;
}
