/* Provides spatial vectors and inertias (Featherstone, Rigid Body Dynamics Algorithms, chapter 2).
 * They are in world axes, and about the origin of the tree that they belong to. */
#pragma once

#include "kernels/math/vec.h"

/* Alignment lets a GPU load two numbers at a time. */
#ifdef __CUDACC__
#define PAIR_ALIGNMENT alignas(2 * sizeof(real))
#else
#define PAIR_ALIGNMENT
#endif

/* A vec6 is a motion (angular velocity, velocity at the origin) or a force (torque, force). */
typedef struct vec6 {
    PAIR_ALIGNMENT vec3 w;
    vec3 v;
} vec6;

/* A sym6 holds the blocks of the symmetric matrix [ww, wv; wv^T, vv]. */
typedef struct sym6 {
    PAIR_ALIGNMENT sym3 ww;
    sym3 vv;
    mat3 wv;
} sym6;

typedef struct RigidInertia {
    PAIR_ALIGNMENT real mass;
    vec3 moment; /* the mass times the centre of mass */
    sym3 rotational;
} RigidInertia;

STX_INLINE vec6 v6(vec3 w, vec3 v) {
    vec6 s = {w, v};
    return s;
}

STX_INLINE vec6 zero6(void) {
    return v6(zero3(), zero3());
}

STX_INLINE vec6 add6(vec6 a, vec6 b) {
    return v6(add(a.w, b.w), add(a.v, b.v));
}

STX_INLINE vec6 sub6(vec6 a, vec6 b) {
    return v6(sub(a.w, b.w), sub(a.v, b.v));
}

STX_INLINE vec6 mul6(vec6 a, real s) {
    return v6(mul(a.w, s), mul(a.v, s));
}

STX_INLINE vec6 add_scaled6(vec6 a, vec6 b, real s) {
    return v6(add_scaled(a.w, b.w, s), add_scaled(a.v, b.v, s));
}

/* Returns s + a . b, as two sums that the processor can overlap. */
STX_INLINE real add_dot6(real s, vec6 a, vec6 b) {
    return add_dot(s, a.w, b.w) + dot(a.v, b.v);
}

STX_INLINE real dot6(vec6 a, vec6 b) {
    return dot(a.w, b.w) + dot(a.v, b.v);
}

STX_INLINE vec3 velocity_at(vec6 motion, vec3 point) {
    return add_cross(motion.v, motion.w, point);
}

/* Returns the spatial force of a force that acts at a point. */
STX_INLINE vec6 force_at(vec3 point, vec3 force) {
    return v6(cross(point, force), force);
}

/* Returns the spatial motion of a rotation about an axis through a point. */
STX_INLINE vec6 rotation_about(vec3 point, vec3 axis) {
    return v6(axis, cross(point, axis));
}

STX_INLINE vec6 add_force_at(vec6 sum, vec3 point, vec3 force) {
    return v6(add_cross(sum.w, point, force), add(sum.v, force));
}

/* Returns sum + a x b, for spatial motions. */
STX_INLINE vec6 add_motion_cross(vec6 sum, vec6 a, vec6 b) {
    return v6(add_cross(sum.w, a.w, b.w), add_cross(add_cross(sum.v, a.w, b.v), a.v, b.w));
}

/* Returns sum + a x* f, for a spatial motion and spatial forces. */
STX_INLINE vec6 add_force_cross(vec6 sum, vec6 a, vec6 f) {
    return v6(add_cross(add_cross(sum.w, a.w, f.w), a.v, f.v), add_cross(sum.v, a.w, f.v));
}

STX_INLINE RigidInertia add_point_mass(RigidInertia inertia, vec3 point, real mass) {
    vec3 moment = mul(point, mass);
    RigidInertia sum = {inertia.mass + mass, add(inertia.moment, moment),
                        sym3_add_point_mass(inertia.rotational, point, moment)};
    return sum;
}

STX_INLINE vec6 momentum_of(const RigidInertia *inertia, vec6 motion) {
    return v6(add_cross(sym3_times(inertia->rotational, motion.w), inertia->moment, motion.v),
              add_cross(mul(motion.v, inertia->mass), motion.w, inertia->moment));
}

/* A MassSum accumulates rigid masses, and is empty when zeroed. */
typedef struct MassSum {
    real mass;
    vec3 center;
    sym3 inertia; /* about the centre of mass */
} MassSum;

/* Adds a mass to the sum. About their common centre, two masses have the extra inertia of their
 * reduced mass at the distance between them. */
STX_INLINE MassSum add_mass(MassSum sum, real mass, vec3 center, sym3 inertia) {
    real total = sum.mass + mass, fraction = sel(less(ZERO, total), mass / total, ZERO);
    vec3 offset = sub(center, sum.center);
    MassSum both = {total, add_scaled(sum.center, offset, fraction),
                    sym3_add_point_mass(sym3_add(sum.inertia, inertia), offset,
                                        mul(offset, sum.mass * fraction))};
    return both;
}

STX_INLINE sym6 sym6_zero(void) {
    sym6 s = {sym3_diagonal(zero3()), sym3_diagonal(zero3()), m3(zero3(), zero3(), zero3())};
    return s;
}

STX_INLINE vec6 sym6_times(const sym6 *s, vec6 a) {
    vec3 v = sym3_times(s->vv, a.v);
    return v6(add_product(sym3_times(s->ww, a.w), s->wv, a.v),
              add_product(v, transpose(s->wv), a.w));
}

STX_INLINE void sym6_add(sym6 *s, const sym6 *other) {
    s->ww = sym3_add(s->ww, other->ww);
    s->vv = sym3_add(s->vv, other->vv);
    s->wv = m3(add(s->wv.x, other->wv.x), add(s->wv.y, other->wv.y), add(s->wv.z, other->wv.z));
}

/* Adds the upper triangle of a b^T to s. */
STX_INLINE void sym6_add_outer(sym6 *s, vec6 a, vec6 b) {
    s->ww = sym3_add_outer(s->ww, a.w, b.w);
    s->vv = sym3_add_outer(s->vv, a.v, b.v);
    s->wv = m3(add_scaled(s->wv.x, a.w, b.v.x), add_scaled(s->wv.y, a.w, b.v.y),
               add_scaled(s->wv.z, a.w, b.v.z));
}

STX_INLINE void sym6_add_rigid(sym6 *s, RigidInertia inertia) {
    s->ww = sym3_add(s->ww, inertia.rotational);
    s->vv.xx += inertia.mass;
    s->vv.yy += inertia.mass;
    s->vv.zz += inertia.mass;
    s->wv.x.y += inertia.moment.z;
    s->wv.x.z -= inertia.moment.y;
    s->wv.y.x -= inertia.moment.z;
    s->wv.y.z += inertia.moment.x;
    s->wv.z.x += inertia.moment.y;
    s->wv.z.y -= inertia.moment.x;
}

/* Inverts a positive definite matrix, through the Schur complement of vv. */
STX_INLINE sym6 sym6_inverse(const sym6 *s) {
    sym3 vv = sym3_inverse(s->vv);
    mat3 coupling = compose(s->wv, sym3_full(sym3_scale(vv, -ONE)));
    sym3 ww = sym3_inverse(sym3_add_product(s->ww, coupling, s->wv));
    mat3 wv = compose(sym3_full(ww), coupling);
    sym6 inverse = {ww, sym3_add_product(vv, transpose(coupling), transpose(wv)), wv};
    return inverse;
}
