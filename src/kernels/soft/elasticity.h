/* Provides the two elastic materials. Their energy densities, in the singular values s of the
 * deformation gradient F, are
 *
 *     co-rotational        mu |s - 1|^2 + lambda (s1 + s2 + s3 - 3)^2 / 2
 *     stable Neo-Hookean   mu (|s|^2 - 3) / 2
 *                          + (lambda + mu) (s1 s2 s3 - 1 - mu / (lambda + mu))^2 / 2
 *
 * The second is from Smith, de Goes and Kim, "Stable Neo-Hookean Flesh Simulation". The smallest s
 * of an inverted element is negative, so both materials push it back out. */
#pragma once

#include "kernels/dynamics/frames.h"
#include "kernels/math/eigen.h"
#include "kernels/soft/nodes.h"

/* Stress holds the energy's first and second derivatives, in the frames of the SVD of F. Besides
 * the principal stretches, F can change by a shear or a twist about each axis. */
typedef struct Stress {
    Svd f;
    vec3 slope;           /* the gradient in s, which is the principal stresses */
    sym3 stretch;         /* the Hessian in s */
    vec3 shear, twist;    /* the curvatures of those modes */
    vec3 volume_gradient; /* the gradient in s of the material's measure of volume */
} Stress;

/* The twist curvature divides by a sum of two stretches, which is taken to be at least this. */
#define MIN_STRETCH_SUM 0.1 /* stretch ratio */

STX_INLINE Stress corotational_stress(Svd f, real mu, real lambda) {
    vec3 s = f.values, ones = v3(ONE, ONE, ONE), strain = sub(s, ones);
    vec3 slope = add_scaled(mul(strain, 2 * mu), ones, lambda * (strain.x + strain.y + strain.z));
    vec3 pair_sums = v3(s.y + s.z, s.x + s.z, s.x + s.y),
         min_pair_sums = mul(ones, K(MIN_STRETCH_SUM));
    real diagonal = mad(splat(2), mu, lambda);
    Stress stress = {f,
                     slope,
                     s3(diagonal, diagonal, diagonal, lambda, lambda, lambda),
                     mul(ones, 2 * mu),
                     v3((slope.y + slope.z) / rmax(pair_sums.x, min_pair_sums.x),
                        (slope.x + slope.z) / rmax(pair_sums.y, min_pair_sums.y),
                        (slope.x + slope.y) / rmax(pair_sums.z, min_pair_sums.z)),
                     ones};
    return stress;
}

STX_INLINE Stress neo_hookean_stress(Svd f, real mu, real lambda) {
    vec3 s = f.values, ones = v3(ONE, ONE, ONE), areas = v3(s.y * s.z, s.x * s.z, s.x * s.y);
    real bulk = lambda + mu, k = mad(bulk, mad(s.x, areas.x, -ONE), -mu);
    Stress stress = {
        f,
        add_scaled(mul(s, mu), areas, k),
        sym3_add_outer(s3(mu, mu, mu, k * s.z, k * s.y, k * s.x), areas, mul(areas, bulk)),
        add_scaled(mul(ones, mu), s, -k),
        add_scaled(mul(ones, mu), s, k),
        areas};
    return stress;
}

/* Returns the gradient of a corner's shape function, at rest. */
STX_INLINE vec3 shape_gradient(const Pack *p, int tet, int corner) {
    Words words = PARAM_WORDS(p, TetParams, tet, gradients);
    return corner ? vec3_at(words, 3 * corner - 3)
                  : neg(add(add(vec3_at(words, 0), vec3_at(words, 3)), vec3_at(words, 6)));
}

/* Returns m + a b^T. */
STX_INLINE mat3 mat3_add_outer(mat3 m, vec3 a, vec3 b) {
    return m3(add_scaled(m.x, a, b.x), add_scaled(m.y, a, b.y), add_scaled(m.z, a, b.z));
}

/* Returns the deformation gradient F of a tetrahedron. */
STX_INLINE mat3 deformation(const Pack *p, int tet) {
    const int *node = p->plan->tets[tet].node;
    mat3 f = identity3();
    UNROLLED
    for (int k = 1; k < 4; k++)
        f = mat3_add_outer(f, displacement_between(p, node[0], node[k]), shape_gradient(p, tet, k));
    return f;
}

STX_INLINE Stress stress_at(const Pack *p, int tet, mat3 f) {
    real mu = PARAM(p, TetParams, tet, mu), lambda = PARAM(p, TetParams, tet, lambda);
    Svd svd = svd3(f);
    return p->plan->tets[tet].is_neo_hookean ? neo_hookean_stress(svd, mu, lambda)
                                             : corotational_stress(svd, mu, lambda);
}
