/* The projections T of a RowSystem's blocks, and their slopes. */
#pragma once

#include "kernels/linear/row_system.h"

/* The normal impulse that bounds a spin, among the impulses x. */
STX_INLINE real bounding_load(const RowBlock *b, int x) {
    return b->kind == BLOCK_TORSIONAL ? rmax(b[-1].vector[x].x, ZERO) : ZERO;
}

STX_INLINE real first_row_high(const RowBlock *b, real load) {
    return b->kind == BLOCK_TORSIONAL ? b->friction * load : b->high;
}

STX_INLINE real first_row_low(const RowBlock *b, real load) {
    return b->kind == BLOCK_TORSIONAL ? -b->friction * load : b->low;
}

STX_INLINE real clamp_first_row(const RowBlock *b, real x, real load) {
    return clamp(x, first_row_low(b, load), first_row_high(b, load));
}

/* Of the disc that holds the other two rows, once the first is known. */
STX_INLINE real disc_radius(const RowBlock *b, real first, real load) {
    return b->kind == BLOCK_CONE   ? b->friction * first
           : b->kind == BLOCK_TORSIONAL ? b->rolling * load
                                   : splat(b->kind == BLOCK_EQUALITY ? UNBOUNDED : 0);
}

STX_INLINE vec3 cut_to_disc(vec3 x, real radius) {
    real length = tangent_norm(x), shrink = sel(less(radius, length), radius / length, ONE);
    return v3(x.x, x.y * shrink, x.z * shrink);
}

typedef struct Projection {
    vec3 value;
    sym3 slope;
} Projection;

/* A disc's slope is that of a scaling by `shrink` around its rim, and zero across it. */
STX_INLINE sym3 rim_slope(vec3 x, real length, real shrink) {
    vec3 around = mul(v3(ZERO, -x.z, x.y), sel(less(ZERO, length), ONE / length, ZERO));
    return sym3_add_outer(sym3_diagonal(zero3()), around, mul(around, shrink));
}

STX_INLINE sym3 sel_sym3(mask m, sym3 a, sym3 b) {
    return s3(sel(m, a.xx, b.xx), sel(m, a.yy, b.yy), sel(m, a.zz, b.zz), sel(m, a.xy, b.xy),
              sel(m, a.xz, b.xz), sel(m, a.yz, b.yz));
}

STX_INLINE Projection nearest_in_cone(vec3 y, real friction, real weight) {
    real slip = tangent_norm(y), inverse = sel(less(ZERO, slip), ONE / slip, ZERO);
    real share = ONE / mad(friction, friction, weight);
    real load = rmax(mad(friction, slip, y.x) * share, ZERO);
    vec3 edge = v3(ONE, friction * y.y * inverse, friction * y.z * inverse);
    sym3 sliding = sym3_add_outer(rim_slope(y, slip, friction * load * inverse), edge,
                                  mul(edge, sel(less(ZERO, load), share, ZERO)));
    mask inside = less(weight * slip, friction * y.x);
    Projection p = {sel3(inside, v3(y.x / weight, y.y, y.z), mul(edge, load)),
                    sel_sym3(inside, sym3_diagonal(v3(ONE / weight, ONE, ONE)), sliding)};
    return p;
}

/* The nearest point to y with its first row divided by `weight`, in the metric that weighs that
 * row so. This is T of the convex cone. */
STX_INLINE Projection nearest_point(const RowBlock *b, vec3 y, real load, real weight) {
    if (b->kind == BLOCK_CONE)
        return nearest_in_cone(y, b->friction, weight);
    real first = y.x / weight;
    mask unbound = less(first_row_low(b, load), first) & less(first, first_row_high(b, load));
    Projection p = {v3(clamp_first_row(b, first, load), ZERO, ZERO), sym3_diagonal(zero3())};
    if (b->kind != BLOCK_SCALAR) {
        real radius = disc_radius(b, ZERO, load), length = tangent_norm(y);
        p.value = cut_to_disc(v3(p.value.x, y.y, y.z), radius);
        p.slope = sel_sym3(less(length, radius), sym3_diagonal(v3(ZERO, ONE, ONE)),
                           rim_slope(y, length, sel(less(ZERO, length), radius / length, ZERO)));
    }
    p.slope.xx = sel(unbound, ONE / weight, ZERO);
    return p;
}

/* T(lambda - u / g). Coulomb's law clamps the first row, and then cuts the others to its disc. */
STX_INLINE vec3 project_step(const RowSystem *s, const RowBlock *b, vec3 impulse, vec3 u, real g, real load) {
    vec3 x = add_scaled(impulse, u, -ONE / g);
    if (s->options.convex && b->kind == BLOCK_CONE)
        return nearest_in_cone(x, b->friction, ONE).value;
    x.x = clamp_first_row(b, x.x, load);
    return b->kind == BLOCK_SCALAR ? x : cut_to_disc(x, disc_radius(b, x.x, load));
}

/* A g for one step on all of a block's rows. Their mean alone would cycle on a block of rank one,
 * whose eigenvalue is its Frobenius norm. */
STX_INLINE real safe_step(const RowBlock *b, sym3 block) {
    vec3 diagonal = v3(block.xx, block.yy, block.zz), rest = v3(block.xy, block.xz, block.yz);
    real frobenius = square_root(add_dot(2 * dot(rest, rest), diagonal, diagonal));
    return rmax(rmax(sym3_trace(block) / (scalar)rows_of(b), K(0.7) * frobenius), b->g);
}
