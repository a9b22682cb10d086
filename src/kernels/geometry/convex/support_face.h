/* Finds the support face: the polygon that a convex shape presents in a direction. Its points are
 * on the surface and in order, so the polygon is inside the shape and makes no false contact. */
#pragma once

#include "kernels/geometry/convex/support.h"

/* A cylinder's cap or a hull's face is sampled at this many points. */
enum { MAX_FACE_POINTS = 8 };

typedef struct FacePoint {
    vec3 position;
    real feature_id;
} FacePoint;

typedef struct SupportFace {
    FacePoint point[MAX_FACE_POINTS];
    real count; /* 0 for a shape that always touches at a single point */
    int slots;  /* the largest count of any lane */
} SupportFace;

#define FOR_FACE_POINTS(k, polygon)                                                                \
    ROLLED                                                                                         \
    for (int k = 0; k < (polygon)->slots; k++)

STX_INLINE void clear_polygon(SupportFace *polygon) {
    polygon->count = ZERO;
    polygon->slots = 0;
}

STX_INLINE void add_face_point(SupportFace *polygon, mask lanes, const ConvexShape *s, vec3 local,
                               real feature_id) {
    FacePoint added = {from_local(s, local), feature_id};
    for (mask same, left = lanes; any_lane(left);) {
        int k = take_index(polygon->count, &left, &same);
        STX_ASSERT(k <= polygon->slots && k < MAX_FACE_POINTS);
        if (k == polygon->slots)
            polygon->point[polygon->slots++] = added;
        else
            store_words_if(&polygon->point[k], same, &added, WORDS(FacePoint));
    }
    polygon->count += sel(lanes, ONE, ZERO);
}

/* Returns the direction at k times 45 degrees from x towards y. */
STX_INLINE vec3 octant_direction(vec3 x, vec3 y, int k) {
    if (k & 2) {
        vec3 rotated = y;
        y = neg(x);
        x = rotated;
    }
    vec3 direction = k & 1 ? mul(add(x, y), splat(K(0.70710678118654752))) : x;
    return k & 4 ? neg(direction) : direction;
}

STX_INLINE void box_support_face(SupportFace *polygon, const ConvexShape *s, vec3 d, mask lanes) {
    vec3 middle = dominant_axis(d), axis = abs3(middle);
    vec3 second = v3(axis.z, axis.x, axis.y), third = v3(axis.y, axis.z, axis.x);
    ROLLED
    for (int k = 0; k < MAX_FACE_POINTS; k += 2) {
        vec3 corner = add(middle, octant_direction(add(second, third), sub(second, third), k));
        add_face_point(polygon, lanes, s, times(corner, s->shape.size),
                       add_dot(splat(K(3.5)), corner, v3(splat(K(0.5)), ONE, splat(2))));
    }
}

/* A cylinder's cap counts as tilted beyond this angle. */
#define TILTED_CAP_SINE 0.05 /* sine of about 3 degrees */

/* Samples a cylinder's cap. The points are fixed on a cap that lies nearly flat. A tilted cap may
 * roll, so its points start from the lowest one; fixed points would each cause a bump. */
STX_INLINE void cap_support_face(SupportFace *polygon, const ConvexShape *s, vec3 d, mask lanes) {
    mask tilted = less(splat(K(TILTED_CAP_SINE)), norm(flattened(d)));
    vec3 x = mul(sel3(tilted, normalized(flattened(d)), unit3(0)), s->shape.size.x),
         y = cross(unit3(2), x);
    vec3 middle = v3(ZERO, ZERO, sign_of(d.z) * s->shape.size.y);
    real first_id =
        2 + MAX_FACE_POINTS * (sel(tilted, ONE, ZERO) + sel(less(ZERO, d.z), splat(2), ZERO));
    ROLLED
    for (int k = 0; k < MAX_FACE_POINTS; k++)
        add_face_point(polygon, lanes, s, add(middle, octant_direction(x, y, k)),
                       first_id + (scalar)k);
}

/* The directions that sample a hull's face lean this far from the given one. */
#define HULL_FACE_SPREAD 0.15 /* tangent of about 9 degrees */

/* Collects the support vertices of eight directions around `d`. They span a flat face of the hull,
 * however it is triangulated. */
STX_INLINE void hull_support_face(SupportFace *polygon, const ConvexShape *s, vec3 d, mask lanes) {
    mat3 basis = basis_around(d);
    real first = -ONE, last = -ONE;
    ROLLED
    for (int k = 0; k < MAX_FACE_POINTS; k++) {
        HullVertex vertex = farthest_vertex(
            s, add_scaled(d, octant_direction(basis.x, basis.y, k), splat(K(HULL_FACE_SPREAD))),
            lanes);
        real id = to_real(vertex.index & 0xFFFFFFU);
        add_face_point(polygon, and_not(lanes, are_equal(id, first) | are_equal(id, last)), s,
                       vertex.position, id);
        first = k ? first : id;
        last = id;
    }
}

/* A cylinder presents its cap within this angle of its axis, and otherwise its side. */
#define CYLINDER_CAP_COSINE 0.7 /* cosine of about 45 degrees */

/* Adds the support face in `lanes`, which must have no points yet. */
STX_NOINLINE void add_support_face(SupportFace *polygon, const ConvexShape *s, vec3 direction,
                                   mask lanes) {
    vec3 d = unrotate(s->shape.axes, direction), size = s->shape.size;
    if (s->type == GEOM_BOX) {
        box_support_face(polygon, s, d, lanes);
    } else if (s->type == GEOM_MESH) {
        hull_support_face(polygon, s, d, lanes);
    } else if (s->type == GEOM_CYLINDER || s->type == GEOM_CAPSULE) {
        mask has_cap = s->type == GEOM_CYLINDER
                           ? lanes & less(splat(K(CYLINDER_CAP_COSINE)), rabs(d.z))
                           : no_lanes();
        if (any_lane(has_cap))
            cap_support_face(polygon, s, d, has_cap);
        vec3 radial = mul(s->type == GEOM_CAPSULE ? d : normalized(flattened(d)), size.x);
        lanes = and_not(lanes, has_cap);
        add_face_point(polygon, lanes, s, add(radial, v3(ZERO, ZERO, -size.y)), ZERO);
        add_face_point(polygon, lanes, s, add(radial, v3(ZERO, ZERO, size.y)), ONE);
    }
}

STX_INLINE void find_support_face(SupportFace *polygon, const ConvexShape *s, vec3 direction,
                                  mask lanes) {
    clear_polygon(polygon);
    add_support_face(polygon, s, direction, lanes);
}

/* A shape's lowest point is a contact of its own only if it is this far below the support face. */
#define SUPPORT_FACE_SLOP 1e-4 /* of the smaller shape's size */

/* Returns the lanes in which a shape's lowest point adds something to its support face. */
STX_INLINE mask is_below_face(const SupportFace *polygon, vec3 lowest, vec3 up, real scale) {
    real height = splat(UNBOUNDED);
    FOR_FACE_POINTS(k, polygon) {
        height = sel(includes(polygon->count, k), rmin(height, dot(polygon->point[k].position, up)),
                     height);
    }
    return less(dot(lowest, up), height - K(SUPPORT_FACE_SLOP) * scale);
}
