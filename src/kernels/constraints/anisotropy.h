/* Anisotropic friction has a coefficient for each of two tangent directions. The tangential impulse
 * stays within an ellipse, and a sliding contact takes the point of maximum dissipation. */
#pragma once

#include "kernels/data/pack.h"

/* Returns the axis from which MuJoCo derives its first tangent: the world's y, or its z if the
 * normal is near y. */
STX_INLINE vec3 tangent_hint(vec3 normal) {
    return sel3(within(normal.y, K(0.5)), unit3(1), unit3(2));
}

/* A friction direction within this angle of the normal counts as parallel to it. */
#define PARALLEL_HEADING_SINE_SQUARED 1e-10 /* squared sine of 1e-5 rad */

STX_INLINE mask lacks_heading(vec3 normal, vec3 preferred) {
    vec3 across = cross(normal, preferred);
    return within(dot(across, across), K(PARALLEL_HEADING_SINE_SQUARED));
}

/* Encodes the first friction direction as the tangent of half its angle in the normal's basis. That
 * direction is `preferred`, or MuJoCo's default if `preferred` is parallel to the normal. */
STX_INLINE real friction_heading(vec3 normal, vec3 preferred) {
    vec3 first = unrotate(basis_around(normal),
                          sel3(lacks_heading(normal, preferred), tangent_hint(normal), preferred));
    real length = square_root(mad(first.x, first.x, square(first.y)));
    return sign_of(first.x) * first.y / (length + rabs(first.x));
}

/* Returns the normal and the two friction directions. */
STX_INLINE mat3 friction_axes(const BodyConstraintData *data) {
    mat3 basis = basis_around(data->normal);
    real t = data->heading, scale = ONE / mad(t, t, ONE);
    vec3 first = add_scaled(mul(basis.x, mad(-t, t, ONE) * scale), basis.y, (t + t) * scale);
    return m3(data->normal, first, cross(data->normal, first));
}

/* Returns friction_axes() with the tangents scaled so that the ellipse becomes a disc whose radius
 * is the larger friction coefficient. */
STX_INLINE mat3 scaled_friction_axes(const BodyConstraintData *data) {
    mat3 axes = friction_axes(data);
    real max_friction = rmax(data->friction, data->across);
    mask has_friction = less(ZERO, max_friction);
    return m3(axes.x, mul(axes.y, sel(has_friction, data->friction / max_friction, ONE)),
              mul(axes.z, sel(has_friction, data->across / max_friction, ONE)));
}

/* The normal impulse is taken to be at least this, so that the scaled point stays in range. */
#define MIN_ELLIPSE_LOAD 1e-6 /* of the impulse that is projected */

/* Each semi-axis is at least this, so that the ellipse is never degenerate. */
#define MIN_ELLIPSE_FRICTION 1e-6 /* friction coefficient */

/* Projects the tangential part of x onto the friction ellipse of a normal impulse. The nearest
 * point of an ellipse with semi-axes m has components m_k q_k, where
 *
 *     q_k = m_k x_k / (m_k^2 + s)
 *
 * and s >= 0 makes |q| at most 1. Newton's method on 1 / |q| finds s from below. */
STX_INLINE vec3 project_onto_ellipse(const BodyConstraintData *data, vec3 x, real normal_impulse) {
    mat3 axes = friction_axes(data);
    vec3 local = unrotate(axes, x);
    real unit = rmax(normal_impulse, mad(norm(local), splat(K(MIN_ELLIPSE_LOAD)), splat(K(1e-18))));
    real m1 = rmax(data->friction, splat(K(MIN_ELLIPSE_FRICTION))),
         m2 = rmax(data->across, splat(K(MIN_ELLIPSE_FRICTION)));
    real p1 = m1 * local.y / unit, p2 = m2 * local.z / unit, q1 = ZERO, q2 = ZERO;
    real s = rmax(rmax(rabs(p1) - square(m1), rabs(p2) - square(m2)), ZERO);
    ROLLED
    for (int iteration = 0; iteration < BY_PRECISION(6, 9); iteration++) {
        real w1 = ONE / mad(m1, m1, s), w2 = ONE / mad(m2, m2, s);
        q1 = p1 * w1;
        q2 = p2 * w2;
        real squared = mad(q1, q1, square(q2));
        real slope = mad(square(q1), w1, mad(square(q2), w2, splat(K(1e-30))));
        s = mad(rmax(square_root(squared) - ONE, ZERO), squared / slope, s);
    }
    return mul(rotate(axes, v3(ONE, m1 * q1, m2 * q2)), normal_impulse);
}
