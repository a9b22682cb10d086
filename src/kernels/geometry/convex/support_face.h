/* The outline with which a solid faces a direction. Its points are on the surface and in order, so
 * that their polygon is inside the solid and can make no contact that is not there. */
#pragma once

#include "kernels/geometry/convex/support.h"

enum { MAX_FACE_POINTS = 8 };

typedef struct SupportFace {
    vec3 point[MAX_FACE_POINTS];
    unsigned feature_id[MAX_FACE_POINTS];
    int count; /* 0 for a solid that only ever touches at one point */
} SupportFace;

STX_INLINE void add_face_point(SupportFace *polygon, const ConvexShape *s, vec3 local,
                               int feature_id) {
    STX_ASSERT(polygon->count < MAX_FACE_POINTS);
    polygon->point[polygon->count] = from_local(s, local);
    polygon->feature_id[polygon->count++] = (unsigned)feature_id;
}

/* The k-th of eight directions in the plane of two axes. */
STX_INLINE vec3 compass(vec3 x, vec3 y, int k) {
    if (k & 2) {
        vec3 quarter_turned = y;
        y = neg(x);
        x = quarter_turned;
    }
    vec3 direction = k & 1 ? mul(add(x, y), K(0.70710678118654752)) : x;
    return k & 4 ? neg(direction) : direction;
}

STX_INLINE void box_support_face(SupportFace *polygon, const ConvexShape *s, vec3 d) {
    int axis = largest_axis(abs3(d));
    vec3 middle = mul(unit3(axis), sign_of(component(d, axis)));
    vec3 u = add(unit3((axis + 1) % 3), unit3((axis + 2) % 3));
    vec3 v = sub(unit3((axis + 1) % 3), unit3((axis + 2) % 3));
    for (int k = 0; k < MAX_FACE_POINTS; k += 2) {
        vec3 corner = add(middle, compass(u, v, k));
        add_face_point(polygon, s, times(corner, s->shape.size),
                       (corner.x > 0) + 2 * (corner.y > 0) + 4 * (corner.z > 0));
    }
}

/* A cap that is nearly flat has points that are fixed on it. Once tilted it may roll, and they then
 * start from the lowest, or each would bump as it came round. */
STX_INLINE void cap_support_face(SupportFace *polygon, const ConvexShape *s, vec3 d) {
    bool tilted = norm(flattened(d)) > K(0.05);
    vec3 x = mul(tilted ? normalized(flattened(d)) : unit3(0), s->shape.size.x),
         y = cross(unit3(2), x);
    vec3 middle = v3(0, 0, sign_of(d.z) * s->shape.size.y);
    for (int k = 0; k < MAX_FACE_POINTS; k++)
        add_face_point(polygon, s, add(middle, compass(x, y, k)),
                       2 + k + MAX_FACE_POINTS * (tilted + 2 * (d.z > 0)));
}

/* The farthest vertices in directions around `d`: all of a flat side, however it is triangulated.
 */
STX_INLINE void hull_support_face(SupportFace *polygon, const ConvexShape *s, vec3 d) {
    mat3 basis = basis_around(d);
    for (int k = 0; k < MAX_FACE_POINTS; k++) {
        int vertex = farthest_vertex(s, add_scaled(d, compass(basis.x, basis.y, k), K(0.15)));
        if (!polygon->count || ((unsigned)vertex != polygon->feature_id[0] &&
                                (unsigned)vertex != polygon->feature_id[polygon->count - 1]))
            add_face_point(polygon, s, hull_vertex(s->plan, vertex), vertex);
    }
}

STX_NOINLINE void find_support_face(const ConvexShape *s, vec3 direction, SupportFace *polygon) {
    vec3 d = unrotate(s->shape.axes, direction), size = s->shape.size;
    polygon->count = 0;
    if (s->type == GEOM_BOX) {
        box_support_face(polygon, s, d);
    } else if (s->type == GEOM_MESH) {
        hull_support_face(polygon, s, d);
    } else if (s->type == GEOM_CYLINDER && rabs(d.z) > K(0.7)) {
        cap_support_face(polygon, s, d);
    } else if (s->type == GEOM_CYLINDER || s->type == GEOM_CAPSULE) {
        vec3 side = mul(s->type == GEOM_CAPSULE ? d : normalized(flattened(d)), size.x);
        add_face_point(polygon, s, add(side, v3(0, 0, -size.y)), 0);
        add_face_point(polygon, s, add(side, v3(0, 0, size.y)), 1);
    }
}

/* The height above which a point is not worth adding, beside a ring, as the solid's lowest. */
STX_INLINE real support_face_floor(const SupportFace *polygon, vec3 up, real scale) {
    real lowest = UNBOUNDED;
    for (int k = 0; k < polygon->count; k++)
        lowest = rmin(lowest, dot(polygon->point[k], up));
    return lowest - K(1e-4) * scale;
}
