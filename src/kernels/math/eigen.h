/* Finds eigenvalues and singular values of 3 by 3 matrices by Jacobi rotations, for one world at a
 * time. */
#pragma once

#include "kernels/math/vec.h"

typedef struct Eigen {
    vec3 values;
    mat3 vectors; /* the eigenvectors, as the columns of a rotation */
} Eigen;

/* Applies the Jacobi rotation that zeroes the entry pq. It also rotates the entries pr and qr, and
 * the eigenvectors p and q. */
STX_INLINE void jacobi_rotate(real *pp, real *qq, real *pq, real *pr, real *qr, vec3 *p, vec3 *q) {
    if (!(rabs(*pq) > K(0.25 * EPSILON) * (rabs(*pp) + rabs(*qq))))
        return;
    real half = K(0.5) * (*qq - *pp);
    real tangent = *pq / (half + sign_of(half) * square_root(mad(half, half, square(*pq))));
    real cosine = ONE / square_root(mad(tangent, tangent, ONE)), sine = tangent * cosine,
         old_pr = *pr;
    vec3 old_p = *p;
    *pp = mad(-tangent, *pq, *pp);
    *qq = mad(tangent, *pq, *qq);
    *pq = ZERO;
    *pr = mad(cosine, old_pr, -sine * *qr);
    *qr = mad(sine, old_pr, cosine * *qr);
    *p = add_scaled(mul(old_p, cosine), *q, -sine);
    *q = add_scaled(mul(*q, cosine), old_p, sine);
}

STX_INLINE Eigen symmetric_eigen(sym3 s) {
    mat3 v = identity3();
    ROLLED
    for (int sweep = 0; sweep < BY_PRECISION(3, 5); sweep++) {
        jacobi_rotate(&s.xx, &s.yy, &s.xy, &s.xz, &s.yz, &v.x, &v.y);
        jacobi_rotate(&s.xx, &s.zz, &s.xz, &s.xy, &s.yz, &v.x, &v.z);
        jacobi_rotate(&s.yy, &s.zz, &s.yz, &s.xy, &s.xz, &v.y, &v.z);
    }
    Eigen e = {v3(s.xx, s.yy, s.zz), v};
    return e;
}

/* The singular value decomposition is F = u diag(values) v^T, where u and v are rotations. The last
 * value has the smallest magnitude, and is negative if F includes a reflection. */
typedef struct Svd {
    mat3 u, v;
    vec3 values;
} Svd;

STX_INLINE Svd svd3(mat3 f) {
    mat3 rows = transpose(f);
    Eigen e = symmetric_eigen(sym3_add_product(sym3_diagonal(zero3()), rows, rows));
    mat3 v = e.vectors;
    if (e.values.x < rmin(e.values.y, e.values.z))
        v = m3(v.y, v.z, v.x);
    else if (e.values.y < e.values.z)
        v = m3(v.z, v.x, v.y);
    mat3 image = compose(f, v);
    vec3 first = dot(image.x, image.x) > K(1e-12)
                     ? normalized(image.x)
                     : basis_around(normalized(add(image.y, v3(K(1e-9), ZERO, ZERO)))).x;
    vec3 rest = add_scaled(image.y, first, -dot(image.y, first));
    vec3 second = dot(rest, rest) > K(1e-12) ? normalized(rest) : basis_around(first).x;
    mat3 u = m3(first, second, cross(first, second));
    Svd s = {u, v, v3(dot(u.x, image.x), dot(u.y, image.y), dot(u.z, image.z))};
    return s;
}

/* Returns u diag(values) v^T. */
STX_INLINE mat3 with_singular_values(const Svd *f, vec3 values) {
    return compose(m3(mul(f->u.x, values.x), mul(f->u.y, values.y), mul(f->u.z, values.z)),
                   transpose(f->v));
}

/* Newton's iteration for the polar decomposition is used only above this determinant. */
#define MIN_POLAR_DETERMINANT 0.1

/* Returns the rotation u v^T of F's singular value decomposition. Unless F is nearly flat,
 * averaging it with its inverse transpose a few times is much quicker (Higham, 1986). */
STX_INLINE mat3 nearest_rotation(mat3 f) {
    mat3 r = f;
    ROLLED
    for (int step = 0; step < 8; step++) {
        mat3 cofactors = m3(cross(r.y, r.z), cross(r.z, r.x), cross(r.x, r.y));
        real determinant = dot(r.x, cofactors.x), inverse = ONE / determinant;
        if (!(determinant > K(MIN_POLAR_DETERMINANT)))
            break;
        mat3 gap =
            m3(add_scaled(r.x, cofactors.x, -inverse), add_scaled(r.y, cofactors.y, -inverse),
               add_scaled(r.z, cofactors.z, -inverse));
        r = add_scaled_mat3(r, gap, K(-0.5));
        if (contract(gap, gap) < K(4 * EPSILON)) /* The error is an eighth of that. */
            return r;
    }
    Svd svd = svd3(f);
    return with_singular_values(&svd, v3(ONE, ONE, ONE));
}
