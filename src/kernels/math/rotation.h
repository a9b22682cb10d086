/* Provides quaternions, poses and the trigonometry that they need. Series replace the C library's
 * functions, which have no vector form and round differently on each target. */
#pragma once

#include "kernels/math/vec.h"

#define PI 3.14159265358979323846

typedef struct quat {
    real w;
    vec3 v;
} quat;

typedef struct SineCosine {
    real sine, cosine;
} SineCosine;

/* Returns the whole number nearest to a b. Adding and subtracting `rounder`, whose last bit is
 * worth 1, does the rounding. */
STX_INLINE real round_product(real a, real b) {
    const scalar rounder = BY_PRECISION(0x1.8p23F, 0x1.8p52);
    return mad(a, b, splat(rounder)) - rounder;
}

STX_INLINE SineCosine sine_cosine(real angle) {
    /* 2 pi is split in two, so that the product with its leading part is exact. */
    real turns = round_product(angle, splat(K(0.5 / PI)));
    real rest = mad(turns, splat(K(-6.28125)), angle);
    real half = mad(turns, splat(K(-1.935307179586476925e-3)), rest) * K(0.5);
    real squared = half * half, sine = ONE, cosine = ONE;
    UNROLLED
    for (int n = BY_PRECISION(12, 22); n > 0; n -= 2) {
        sine = mad(squared * K(-1.0 / (n * (n + 1))), sine, ONE);
        cosine = mad(squared * K(-1.0 / (n * (n - 1))), cosine, ONE);
    }
    sine *= half;
    SineCosine doubled = {(sine + sine) * cosine, mad(K(-2) * sine, sine, ONE)};
    return doubled;
}

STX_INLINE quat make_quat(real w, vec3 v) {
    quat q = {w, v};
    return q;
}

STX_INLINE quat load_quat(const real *words) {
    return make_quat(words[0], load3(words + 1));
}

STX_INLINE void store_quat(real *words, quat q) {
    words[0] = q.w;
    store3(words + 1, q.v);
}

STX_INLINE quat quat_conjugate(quat q) {
    return make_quat(q.w, neg(q.v));
}

STX_INLINE quat quat_product(quat a, quat b) {
    return make_quat(mad(a.w, b.w, -dot(a.v, b.v)),
                     add_cross(add_scaled(mul(a.v, b.w), b.v, a.w), a.v, b.v));
}

STX_INLINE real quat_squared_norm(quat q) {
    return add_dot(q.w * q.w, q.v, q.v);
}

STX_INLINE quat quat_normalized(quat q) {
    real scale = ONE / square_root(quat_squared_norm(q));
    return make_quat(q.w * scale, mul(q.v, scale));
}

/* Returns the rotation matrix of a quaternion, which may have any length but zero. */
STX_INLINE mat3 quat_matrix(quat q) {
    vec3 s = mul(q.v, K(2) / quat_squared_norm(q)), w = mul(s, q.w);
    real xx = s.x * q.v.x, yy = s.y * q.v.y, zz = s.z * q.v.z;
    real xy = s.x * q.v.y, xz = s.x * q.v.z, yz = s.y * q.v.z;
    return m3(v3(ONE - (yy + zz), xy + w.z, xz - w.y), v3(xy - w.z, ONE - (xx + zz), yz + w.x),
              v3(xz + w.y, yz - w.x, ONE - (xx + yy)));
}

STX_INLINE quat longer_quat(quat a, quat b) {
    mask second = less(quat_squared_norm(a), quat_squared_norm(b));
    return make_quat(sel(second, b.w, a.w), sel3(second, b.v, a.v));
}

/* Returns the quaternion of a rotation matrix. Each candidate is that quaternion scaled by one of
 * its own components, so the longest is the most accurate. */
STX_INLINE quat matrix_quat(mat3 m) {
    vec3 w = v3(m.y.z - m.z.y, m.z.x - m.x.z, m.x.y - m.y.x);
    real xy = m.x.y + m.y.x, xz = m.x.z + m.z.x, yz = m.y.z + m.z.y;
    quat q = make_quat(ONE + m.x.x + m.y.y + m.z.z, w);
    q = longer_quat(q, make_quat(w.x, v3(ONE + m.x.x - m.y.y - m.z.z, xy, xz)));
    q = longer_quat(q, make_quat(w.y, v3(xy, ONE - m.x.x + m.y.y - m.z.z, yz)));
    q = longer_quat(q, make_quat(w.z, v3(xz, yz, ONE - m.x.x - m.y.y + m.z.z)));
    real sign = sign_of(q.w);
    return quat_normalized(make_quat(q.w * sign, mul(q.v, sign)));
}

/* Returns the rotation by the angle |r| about r. */
STX_INLINE quat quat_exp(vec3 r) {
    real angle = square_root(add_dot(splat(K(1e-30)), r, r));
    SineCosine half = sine_cosine(angle * K(0.5));
    return make_quat(half.cosine, mul(r, half.sine / angle));
}

/* Returns the axis times the angle of the shorter rotation. The angle is halved until the
 * arctangent's series converges fast. `ratio` is the tangent over |v|, which stays finite at the
 * identity. */
STX_INLINE vec3 quat_log(quat rotation) {
    quat q = quat_normalized(rotation);
    real sine_squared = dot(q.v, q.v), ratio = ONE / (ONE + rabs(q.w));
    for (int halving = 0; halving < 2; halving++)
        ratio /= ONE + square_root(mad(ratio * ratio, sine_squared, ONE));
    real tangent_squared = ratio * ratio * sine_squared, series = ZERO;
    UNROLLED
    for (int n = BY_PRECISION(11, 23); n > 0; n -= 2)
        series = mad(-tangent_squared, series, splat(K(1.0 / n)));
    return mul(q.v, K(16) * ratio * series * sign_of(q.w));
}

/* Returns the angle of (x, y) from the x axis, from -pi to pi. Half of it is the angle of
 * (r + x, y), and also of (|y|, +-(r - x)), of which the one without cancellation is taken. */
STX_INLINE real polar_angle(real x, real y) {
    real sum = square_root(mad(x, x, square(y))) + rabs(x) + K(1e-18);
    mask is_behind = less(x, ZERO);
    vec3 axis = v3(sel(is_behind, sign_of(y) * sum, y), ZERO, ZERO);
    return quat_log(make_quat(sel(is_behind, rabs(y), sum), axis)).x;
}

typedef struct Pose {
    vec3 position;
    mat3 rotation;
} Pose;

STX_INLINE Pose pose_compose(Pose outer, Pose inner) {
    Pose pose = {add_product(outer.position, outer.rotation, inner.position),
                 compose(outer.rotation, inner.rotation)};
    return pose;
}

STX_INLINE Pose make_pose(vec3 position, quat rotation) {
    Pose pose = {position, quat_matrix(rotation)};
    return pose;
}

STX_INLINE Pose identity_pose(void) {
    Pose pose = {zero3(), identity3()};
    return pose;
}

STX_INLINE Pose pose_inverse(Pose pose) {
    Pose inverse = {neg(unrotate(pose.rotation, pose.position)), transpose(pose.rotation)};
    return inverse;
}
