/* What colliders take and give. A collider is a pure function of two shapes; its normals push the
 * first away from the second, and its points lie midway between their surfaces. */
#pragma once

#include "kernels/collision/shape.h"

typedef struct Touch {
    vec3 point, normal;
    real gap; /* negative in overlap */
} Touch;

enum { MANIFOLD_CAPACITY = 13 };

typedef struct Manifold {
    Touch touch[MANIFOLD_CAPACITY];
    real feature[MANIFOLD_CAPACITY]; /* a whole number that names a touch from step to step */
    real reach;                      /* wider gaps are of no interest */
    mask found[MANIFOLD_CAPACITY];
    mask wanted;
    int count;
} Manifold;

FN mask in_reach(const Manifold *m, real gap) {
    return m->wanted & less(gap, m->reach);
}

FN void offer_if(Manifold *m, mask valid, Touch touch, real feature) {
    mask found = valid & in_reach(m, touch.gap);
    if (!any_lane(found))
        return;
    m->touch[m->count] = touch;
    m->feature[m->count] = feature;
    m->found[m->count++] = found;
}

FN void offer(Manifold *m, Touch touch, int feature) {
    offer_if(m, all_lanes(), touch, splat((scalar)feature));
}

/* A ball whose centre is `distance` from the other surface, along the normal. */
FN Touch ball_touch(vec3 center, real radius, vec3 normal, real distance) {
    real gap = distance - radius;
    Touch touch = {add_scaled(center, normal, -mad(splat(K(0.5)), gap, radius)), normal, gap};
    return touch;
}

/* Places on the z axes of two shapes. */
typedef struct AxisPair {
    real a, b;
} AxisPair;

/* The nearest points of two segments along those axes, of the given half-lengths. */
FN AxisPair nearest_on_axes(const Shape *a, real half_a, const Shape *b, real half_b) {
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
