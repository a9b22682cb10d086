/* Gives the projection T of each block of a RowSystem, and its Jacobian. */
#pragma once

#include "kernels/constraints/projection.h"
#include "kernels/linear/row_system.h"

/* Returns the normal impulse, among the impulses x, that bounds a torsional block. */
STX_INLINE real bounding_load(const RowBlock *b, int x) {
    STX_ASSERT(b->kind != BLOCK_TORSIONAL || b[-1].kind == BLOCK_CONE);
    return b->kind == BLOCK_TORSIONAL ? rmax(b[-1].vector[x].x, ZERO) : ZERO;
}

STX_INLINE AdmissibleSet admissible_set(const RowBlock *b, real load) {
    if (b->kind == BLOCK_TORSIONAL)
        return torsional_set(b->friction, b->rolling, load);
    AdmissibleSet set = {b->low, b->high, b->friction,
                         splat(b->kind == BLOCK_EQUALITY ? UNBOUNDED : 0), b->kind};
    return set;
}

/* Returns the admissible point nearest to (y.x / weight, y.y, y.z), in the metric that weighs the
 * first row by `weight`. An equality weighs all its rows so. This is the T of the convex
 * relaxation. */
STX_INLINE Projection nearest_point(const RowBlock *b, vec3 y, real load, real weight) {
    if (b->kind == BLOCK_CONE)
        return nearest_in_cone(y, b->friction, weight);
    if (b->kind == BLOCK_EQUALITY) {
        real inverse = ONE / weight;
        Projection scaled = {mul(y, inverse), sym3_diagonal(v3(inverse, inverse, inverse))};
        return scaled;
    }
    AdmissibleSet set = admissible_set(b, load);
    real first = y.x / weight;
    mask within_bounds = less(set.low, first) & less(first, set.high);
    Projection p = {v3(project_normal(&set, first), ZERO, ZERO), sym3_diagonal(zero3())};
    if (b->kind != BLOCK_SCALAR) {
        real radius = set.radius, length = tangent_norm(y);
        p.value = project_tangents(&set, v3(p.value.x, y.y, y.z));
        p.slope = sel_sym3(less(length, radius), sym3_diagonal(v3(ZERO, ONE, ONE)),
                           rim_slope(y, length, sel(less(ZERO, length), radius / length, ZERO)));
    }
    p.slope.xx = sel(within_bounds, ONE / weight, ZERO);
    return p;
}

/* Returns T(lambda - u / g). Coulomb's law clamps the first row, and then scales the others into
 * the friction disc. */
STX_INLINE vec3 project_step(const RowSystem *s, const RowBlock *b, vec3 impulse, vec3 u, real g,
                             real load) {
    vec3 x = add_scaled(impulse, u, -ONE / g);
    if (s->options.convex && b->kind == BLOCK_CONE)
        return nearest_in_cone(x, b->friction, ONE).value;
    AdmissibleSet set = admissible_set(b, load);
    x.x = project_normal(&set, x.x);
    return b->kind == BLOCK_SCALAR ? x : project_tangents(&set, x);
}

/* A block's g is at least this. A step is stable if g exceeds half the largest eigenvalue. */
#define SAFE_STEP_FRACTION 0.7 /* of the Frobenius norm */

/* Returns a g that is stable for one step on all of a block's rows. The mean diagonal alone would
 * cycle on a block of rank one, whose eigenvalue is its Frobenius norm. */
STX_INLINE real safe_step(const RowBlock *b, sym3 block) {
    vec3 diagonal = v3(block.xx, block.yy, block.zz), rest = v3(block.xy, block.xz, block.yz);
    real frobenius = square_root(add_dot(2 * dot(rest, rest), diagonal, diagonal));
    return rmax(rmax(sym3_trace(block) / (scalar)rows_of(b), K(SAFE_STEP_FRACTION) * frobenius),
                b->g);
}

/* Returns a block's new impulse after under-relaxation, which keeps it admissible. */
STX_INLINE vec3 underrelaxed(const RowSystem *s, const RowBlock *b, vec3 impulse) {
    if (s->options.kept_fraction == 0)
        return impulse;
    return add_scaled(impulse, sub(b->vector[IMPULSE], impulse),
                      splat((scalar)s->options.kept_fraction));
}
