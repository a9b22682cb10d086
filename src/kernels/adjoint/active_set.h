/* Reads the active set from a solution. With g a constraint's inverse weight, y = g lambda - u
 * tells whether each row is free or at a bound, and the slope P of the projection there is 1 or 0.
 * A row then responds to a change du of its velocity by -k du, with the gain
 *
 *     k = P / (P (R + rho) + (1 - P) g)
 *
 * for the rho of adjoint/implicit.h. The rows of friction are along y and across it. Where friction
 * is at its bound, it follows the normal impulse, and the row across it has the slope that turns
 * it.
 *
 * Smoothing replaces each step of P by (1 + y / sqrt(y^2 + s^2)) / 2, which is the slope on the
 * central path of an interior-point method. The solution stays the exact one. */
#pragma once

#include "kernels/adjoint/cotangents.h"
#include "kernels/constraints/projection.h"
#include "kernels/linear/equality_impulses.h"

/* This is rho / g. Each round of adjoint/implicit.h multiplies its error by about this, and the
 * factors lose as many digits. */
#define PROXIMAL_SHARE BY_PRECISION(1e-4, 1e-7)

/* Returns the slope of max(y, 0), which is 0 at the kink. */
STX_INLINE real ramp_slope(real y, scalar smoothing) {
    if (smoothing == 0)
        return one_if(less(ZERO, y));
    return K(0.5) * (ONE + y / square_root(mad(y, y, splat(smoothing * smoothing))));
}

/* A row within the solver's tolerance of a bound, such as friction that does not slip, is free. */
STX_INLINE real interval_slope(const Pack *p, real y, real low, real high, scalar smoothing) {
    scalar slack = (scalar)p->job->options.tolerance;
    if (smoothing == 0)
        return one_if(less(low, high) & less(low - slack, y) & less(y, high + slack));
    return ramp_slope(rmin(y - low, splat(K(MAX_VELOCITY))), smoothing) -
           ramp_slope(rmax(y - high, splat(K(-MAX_VELOCITY))), smoothing);
}

STX_INLINE real row_gain(real slope, real compliance, real g) {
    real resistance = mad(slope, mad(splat(K(PROXIMAL_SHARE)), g, compliance), (ONE - slope) * g);
    return sel(less(ZERO, slope), slope / resistance, ZERO);
}

STX_INLINE scalar smoothing_of(const Pack *p, scalar lever) {
    return (scalar)p->job->adjoint.smoothing / lever;
}

/* Turns the tangents of `own` along y and across it, and sets their gains. `radius` is g times the
 * bound of friction. */
STX_INLINE void linearize_disc(const Pack *p, vec3 y, real radius, real g, scalar smoothing,
                               LinearConstraint *own) {
    real length = tangent_norm(y);
    mask has_direction = less(splat(K(1e-15)), length);
    real cosine = sel(has_direction, y.y / length, ONE),
         sine = sel(has_direction, y.z / length, ZERO);
    mat3 axes = own->axes;
    own->axes.y = add_scaled(mul(axes.y, cosine), axes.z, sine);
    own->axes.z = add_scaled(mul(axes.z, cosine), axes.y, -sine);
    real along = interval_slope(p, length, -radius, radius, smoothing);
    real squared = splat(smoothing * smoothing + K(1e-30));
    /* The projection onto the disc scales y by this. */
    real across = rmax(along, rmin(2 * radius /
                                       (square_root(square(length + radius) + squared) +
                                        square_root(square(length - radius) + squared)),
                                   ONE));
    own->gain[CONTACT_SYSTEM].y = row_gain(along, ZERO, g);
    own->gain[CONTACT_SYSTEM].z = row_gain(across, ZERO, g);
    own->saturation.y = sel(has_direction, ONE - along, ZERO);
}

/* Sets the rows of a body constraint. `contact` is the one that bounds a torsional constraint. */
STX_NOINLINE void linearize_constraint(const Adjoint *a, const BodyConstraint *c,
                                       const BodyConstraint *contact, LinearConstraint *own) {
    const Pack *p = a->p;
    const BodyConstraintData *data = &c->data;
    real g = rmax(constraint_invweight(p, c), splat(K(MIN_CONTACT_WEIGHT)));
    vec3 change = sub(side_rows(c, c->kind, 0, a->start[c->link[0]].change),
                      side_rows(c, c->kind, 1, a->start[c->link[1]].change));
    vec3 u = add(change, data->offset), impulse = c->impulse;
    own->axes = constraint_axes(p, c);
    own->proximal = K(PROXIMAL_SHARE) * g;
    own->gain[CONTACT_SYSTEM] = own->gain[MIDPOINT_SYSTEM] = own->saturation = own->carried =
        zero3();
    if (is_equality(c->kind)) {
        real gain = row_gain(ONE, data->compliance, g);
        own->gain[CONTACT_SYSTEM] = v3(gain, gain, gain);
        return;
    }
    if (c->kind != CONTACT_FRICTIONLESS) {
        u = unrotate(own->axes, u);
        impulse = parts_along(own->axes, impulse);
    }
    vec3 y = sub(mul(impulse, g), u);
    real load = g * rmax(contact_load(contact), ZERO);
    if (c->kind == CONTACT_TORSIONAL) {
        scalar smoothing = smoothing_of(p, K(TYPICAL_LEVER));
        real slope =
            interval_slope(p, y.x, -data->friction * load, data->friction * load, smoothing);
        own->gain[CONTACT_SYSTEM].x = row_gain(slope, ZERO, g);
        own->saturation.x = (ONE - slope) * sign_of(y.x);
        linearize_disc(p, y, data->rolling * load, g, smoothing, own);
        own->carried =
            rotate(own->axes, times(own->saturation, v3(data->friction, data->rolling, ZERO)));
        return;
    }
    real slope = ramp_slope(mad(-data->compliance, impulse.x, y.x), smoothing_of(p, 1));
    own->gain[CONTACT_SYSTEM].x =
        row_gain(sel(lanes_mask(c->lanes), slope, ZERO), data->compliance, g);
    if (c->kind == CONTACT_FRICTIONLESS)
        return;
    linearize_disc(p, y, largest_friction(p, c) * load, g, smoothing_of(p, 1), own);
    own->carried = mul(own->axes.y, largest_friction(p, c) * own->saturation.y);
}

STX_NOINLINE void linearize_row(const Adjoint *a, int row) {
    const Pack *p = a->p;
    const RowData *data = &p->row[row];
    real g = row_invweight(p, row), impulse = p->row_impulse[row];
    real y =
        mad(g - data->compliance, impulse, -(row_velocity(p, row, a->record.dv) + data->offset));
    scalar smoothing = smoothing_of(p, dof_lever(p, row_dof(p, row)));
    real slope = is_limit(p->plan->rows[row].kind)
                     ? ramp_slope(limit_sign(data) * y, smoothing)
                     : interval_slope(p, y, g * data->low, g * data->high, smoothing);
    LinearRow own = {{row_gain(slope, data->compliance, g), ZERO},
                     K(PROXIMAL_SHARE) * g,
                     (ONE - slope) * sign_of(y - g * K(0.5) * (data->low + data->high))};
    a->rows[row] = own;
}

/* The correction of the velocity products has the equalities as its only rows. */
STX_INLINE void linearize_midpoint_rows(const Adjoint *a) {
    const Pack *p = a->p;
    for (int index = 0; index < equality_count(p); index++) {
        const Equality *equality = &p->plan->equalities[index];
        real compliance = equality_weights(p, index).compliance;
        if (equality->row != NONE) {
            LinearRow *row = &a->rows[equality->row];
            row->gain[MIDPOINT_SYSTEM] = ONE / (compliance + row->proximal);
        } else {
            LinearConstraint *own = &a->constraints[equality->body_equality];
            real gain = ONE / (compliance + own->proximal);
            own->gain[MIDPOINT_SYSTEM] = v3(gain, gain, gain);
        }
    }
}
