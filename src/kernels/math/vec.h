/* Provides vectors and matrices in three dimensions. Fused multiply-adds are written out, and the
 * compiler may form no others, so that every target rounds alike. */
#pragma once

#include "kernels/math/lane.h"

typedef struct vec3 {
    real x, y, z;
} vec3;

/* A mat3 is stored as its three columns. */
typedef struct mat3 {
    vec3 x, y, z;
} mat3;

typedef struct sym3 {
    real xx, yy, zz, xy, xz, yz;
} sym3;

STX_INLINE vec3 v3(real x, real y, real z) {
    vec3 v = {x, y, z};
    return v;
}

STX_INLINE vec3 zero3(void) {
    return v3(ZERO, ZERO, ZERO);
}

STX_INLINE vec3 unit3(int axis) {
    return v3(splat(K(axis == 0)), splat(K(axis == 1)), splat(K(axis == 2)));
}

STX_INLINE vec3 load3(const real *words) {
    return v3(words[0], words[1], words[2]);
}

STX_INLINE void store3(real *words, vec3 v) {
    words[0] = v.x;
    words[1] = v.y;
    words[2] = v.z;
}

STX_INLINE real component(vec3 v, int axis) {
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

STX_INLINE void set_component(vec3 *v, int axis, real value) {
    *(axis == 0 ? &v->x : axis == 1 ? &v->y : &v->z) = value;
}

STX_INLINE vec3 add(vec3 a, vec3 b) {
    return v3(a.x + b.x, a.y + b.y, a.z + b.z);
}

STX_INLINE vec3 sub(vec3 a, vec3 b) {
    return v3(a.x - b.x, a.y - b.y, a.z - b.z);
}

STX_INLINE vec3 neg(vec3 a) {
    return v3(-a.x, -a.y, -a.z);
}

STX_INLINE vec3 mul(vec3 a, real s) {
    return v3(a.x * s, a.y * s, a.z * s);
}

/* Returns a + b s. */
STX_INLINE vec3 add_scaled(vec3 a, vec3 b, real s) {
    return v3(mad(b.x, s, a.x), mad(b.y, s, a.y), mad(b.z, s, a.z));
}

STX_INLINE vec3 sel3(mask m, vec3 a, vec3 b) {
    return v3(sel(m, a.x, b.x), sel(m, a.y, b.y), sel(m, a.z, b.z));
}

STX_INLINE vec3 abs3(vec3 a) {
    return v3(rabs(a.x), rabs(a.y), rabs(a.z));
}

/* Returns the componentwise product. */
STX_INLINE vec3 min3(vec3 a, vec3 b) {
    return v3(rmin(a.x, b.x), rmin(a.y, b.y), rmin(a.z, b.z));
}

STX_INLINE vec3 max3(vec3 a, vec3 b) {
    return v3(rmax(a.x, b.x), rmax(a.y, b.y), rmax(a.z, b.z));
}

STX_INLINE vec3 times(vec3 a, vec3 b) {
    return v3(a.x * b.x, a.y * b.y, a.z * b.z);
}

STX_INLINE real dot(vec3 a, vec3 b) {
    return mad(a.z, b.z, mad(a.y, b.y, a.x * b.x));
}

/* Returns s + a . b. */
STX_INLINE real add_dot(real s, vec3 a, vec3 b) {
    return mad(a.z, b.z, mad(a.y, b.y, mad(a.x, b.x, s)));
}

STX_INLINE real norm(vec3 a) {
    return square_root(dot(a, a));
}

STX_INLINE real max_abs3(vec3 a) {
    return rmax(rmax(rabs(a.x), rabs(a.y)), rabs(a.z));
}

/* Returns the unit vector along a, or zero if a is zero. */
STX_INLINE vec3 normalized(vec3 a) {
    return mul(a, ONE / square_root(add_dot(splat(K(1e-36)), a, a)));
}

STX_INLINE vec3 cross(vec3 a, vec3 b) {
    return v3(mad(a.y, b.z, -(a.z * b.y)), mad(a.z, b.x, -(a.x * b.z)),
              mad(a.x, b.y, -(a.y * b.x)));
}

/* Returns c + a x b. */
STX_INLINE vec3 add_cross(vec3 c, vec3 a, vec3 b) {
    return v3(mad(a.y, b.z, mad(-a.z, b.y, c.x)), mad(a.z, b.x, mad(-a.x, b.z, c.y)),
              mad(a.x, b.y, mad(-a.y, b.x, c.z)));
}

STX_INLINE mat3 m3(vec3 x, vec3 y, vec3 z) {
    mat3 m = {x, y, z};
    return m;
}

STX_INLINE vec3 column_of(mat3 m, int k) {
    return k == 0 ? m.x : k == 1 ? m.y : m.z;
}

STX_INLINE mat3 identity3(void) {
    return m3(unit3(0), unit3(1), unit3(2));
}

/* Returns a + M b. */
STX_INLINE vec3 add_product(vec3 a, mat3 m, vec3 b) {
    return add_scaled(add_scaled(add_scaled(a, m.x, b.x), m.y, b.y), m.z, b.z);
}

STX_INLINE vec3 rotate(mat3 m, vec3 a) {
    return add_scaled(add_scaled(mul(m.x, a.x), m.y, a.y), m.z, a.z);
}

STX_INLINE vec3 unrotate(mat3 m, vec3 a) {
    return v3(dot(m.x, a), dot(m.y, a), dot(m.z, a));
}

STX_INLINE mat3 compose(mat3 a, mat3 b) {
    return m3(rotate(a, b.x), rotate(a, b.y), rotate(a, b.z));
}

STX_INLINE real contract(mat3 a, mat3 b) {
    return dot(a.x, b.x) + dot(a.y, b.y) + dot(a.z, b.z);
}

STX_INLINE mat3 add_scaled_mat3(mat3 a, mat3 b, real s) {
    return m3(add_scaled(a.x, b.x, s), add_scaled(a.y, b.y, s), add_scaled(a.z, b.z, s));
}

STX_INLINE mat3 transpose(mat3 m) {
    return m3(v3(m.x.x, m.y.x, m.z.x), v3(m.x.y, m.y.y, m.z.y), v3(m.x.z, m.y.z, m.z.z));
}

/* Returns M^-1 b, by Cramer's rule. */
STX_INLINE vec3 solve3(mat3 m, vec3 b) {
    mat3 cofactors = m3(cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y));
    return mul(unrotate(cofactors, b), ONE / dot(cofactors.x, m.x));
}

/* A basis is built from the y axis, or from the x axis if z is within this angle of y. */
#define BASIS_SWITCH_COSINE 0.7 /* cosine of about 45 degrees */

/* Returns a rotation whose third column is the unit vector z. */
STX_INLINE mat3 basis_around(vec3 z) {
    vec3 x = cross(sel3(within(z.y, K(BASIS_SWITCH_COSINE)), unit3(1), unit3(0)), z);
    x = mul(x, ONE / norm(x));
    return m3(x, cross(z, x), z);
}

STX_INLINE sym3 s3(real xx, real yy, real zz, real xy, real xz, real yz) {
    sym3 s = {xx, yy, zz, xy, xz, yz};
    return s;
}

STX_INLINE sym3 sym3_diagonal(vec3 d) {
    return s3(d.x, d.y, d.z, ZERO, ZERO, ZERO);
}

STX_INLINE mat3 sym3_full(sym3 s) {
    return m3(v3(s.xx, s.xy, s.xz), v3(s.xy, s.yy, s.yz), v3(s.xz, s.yz, s.zz));
}

STX_INLINE real sym3_trace(sym3 s) {
    return s.xx + s.yy + s.zz;
}

STX_INLINE vec3 sym3_times(sym3 s, vec3 a) {
    return rotate(sym3_full(s), a);
}

STX_INLINE sym3 sym3_add(sym3 a, sym3 b) {
    return s3(a.xx + b.xx, a.yy + b.yy, a.zz + b.zz, a.xy + b.xy, a.xz + b.xz, a.yz + b.yz);
}

STX_INLINE sym3 sym3_scale(sym3 s, real k) {
    return s3(s.xx * k, s.yy * k, s.zz * k, s.xy * k, s.xz * k, s.yz * k);
}

/* Returns the upper triangle of s + a b^T. */
STX_INLINE sym3 sym3_add_outer(sym3 s, vec3 a, vec3 b) {
    return s3(mad(a.x, b.x, s.xx), mad(a.y, b.y, s.yy), mad(a.z, b.z, s.zz), mad(a.x, b.y, s.xy),
              mad(a.x, b.z, s.xz), mad(a.y, b.z, s.yz));
}

/* Returns s + A B^T. The product must be symmetric. */
STX_INLINE sym3 sym3_add_product(sym3 s, mat3 a, mat3 b) {
    return sym3_add_outer(sym3_add_outer(sym3_add_outer(s, a.x, b.x), a.y, b.y), a.z, b.z);
}

/* Returns R s R^T. */
STX_INLINE sym3 sym3_rotate(mat3 rotation, sym3 s) {
    return sym3_add_product(sym3_diagonal(zero3()), compose(rotation, sym3_full(s)), rotation);
}

/* Returns the inertia s plus that of a point mass at p, whose first moment is `moment`. */
STX_INLINE sym3 sym3_add_point_mass(sym3 s, vec3 p, vec3 moment) {
    real x = p.x * moment.x, y = p.y * moment.y, z = p.z * moment.z;
    return s3(s.xx + (y + z), s.yy + (x + z), s.zz + (x + y), mad(-p.x, moment.y, s.xy),
              mad(-p.x, moment.z, s.xz), mad(-p.y, moment.z, s.yz));
}

/* Inverts a positive definite matrix. Scaling it first keeps a small body's determinant from
 * underflowing. */
STX_INLINE sym3 sym3_inverse(sym3 matrix) {
    real scale = ONE / sym3_trace(matrix);
    mat3 m = sym3_full(sym3_scale(matrix, scale));
    vec3 x = cross(m.y, m.z), y = cross(m.z, m.x), z = cross(m.x, m.y);
    return sym3_scale(s3(x.x, y.y, z.z, x.y, x.z, y.z), scale / dot(m.x, x));
}
