/* Defines the contact manifold that a collider fills. A collider is a pure function of two shapes.
 * Its normals point from the second to the first, and its points lie midway between the
 * surfaces. */
#pragma once

#include "kernels/geometry/shape.h"

/* Colliders count lengths that differ by less than this as equal, so that rounding does not decide
 * between two features differently in each step. */
#define RELATIVE_SLOP 1e-3 /* of a shape's size */

/* A feature id is reduced by this prime, so that a float holds it exactly. */
#define FEATURE_ID_MODULUS 8388593U

typedef struct ManifoldPoint {
    vec3 point, normal;
    real separation; /* negative in penetration */
} ManifoldPoint;

/* The capacity is that of box_box(), which gives the most points. */
enum { MANIFOLD_CAPACITY = 13 };

typedef struct Manifold {
    ManifoldPoint contact[MANIFOLD_CAPACITY];
    real feature_id[MANIFOLD_CAPACITY]; /* feature ids: integers that persist from step to step */
    real max_distance;                  /* points with a greater separation are dropped */
    SeparatingAxis axis; /* The convex collider gives a lower bound on the separation. */
    mask found[MANIFOLD_CAPACITY];
    mask wanted;
    int count;
    bool is_shared; /* whether a subgroup collides the pair together; see shared_search.h */
} Manifold;

STX_INLINE mask within_max_distance(const Manifold *m, real separation) {
    return m->wanted & less(separation, m->max_distance);
}

STX_INLINE void add_point_if(Manifold *m, mask valid, ManifoldPoint contact, real feature_id) {
    mask found = valid & within_max_distance(m, contact.separation);
    if (!any_lane(found))
        return;
    STX_ASSERT(m->count < MANIFOLD_CAPACITY);
    m->contact[m->count] = contact;
    m->feature_id[m->count] = feature_id;
    m->found[m->count++] = found;
}

STX_INLINE void add_point(Manifold *m, ManifoldPoint contact, int feature_id) {
    add_point_if(m, all_lanes(), contact, splat((scalar)feature_id));
}

/* Returns the contact of a sphere whose centre is `distance` from the other surface. */
STX_INLINE ManifoldPoint sphere_contact(vec3 center, real radius, vec3 normal, real distance) {
    real separation = distance - radius;
    ManifoldPoint contact = {add_scaled(center, normal, -mad(splat(K(0.5)), separation, radius)),
                             normal, separation};
    return contact;
}

/* A signed distance along the z axis of each of two shapes. */
typedef struct AxisPair {
    real a, b;
} AxisPair;

/* Returns the nearest points of two segments, which have the given half-lengths and lie along the
 * shapes' z axes. */
STX_INLINE AxisPair nearest_on_axes(const Shape *a, real half_a, const Shape *b, real half_b) {
    vec3 apart = sub(a->center, b->center);
    real cosine = dot(a->axes.z, b->axes.z);
    real on_a = dot(a->axes.z, apart), on_b = dot(b->axes.z, apart);
    real sine_squared = rmax(mad(-cosine, cosine, ONE), splat(K(1e-7)));
    AxisPair nearest;
    nearest.a = clamp(mad(cosine, on_b, -on_a) / sine_squared, -half_a, half_a);
    nearest.b = clamp(mad(cosine, nearest.a, on_b), -half_b, half_b);
    nearest.a = clamp(mad(cosine, nearest.b, -on_a), -half_a, half_a);
    return nearest;
}
