/* The contact law, as a projection of an impulse in the world's axes. */
#pragma once

#include "kernels/constraints/body_constraints.h"

/* The part of x along the normal becomes `along`, and the rest is cut to a disc. */
STX_INLINE vec3 within_disc(vec3 x, vec3 normal, real along, real radius) {
    vec3 tangent = add_scaled(x, normal, -dot(x, normal));
    real shrink = rmin(radius / square_root(add_dot(splat(K(1e-36)), tangent, tangent)), ONE);
    return add_scaled(mul(normal, along), tangent, shrink);
}

/* T. For a rough contact it is the strict projection, which gives Coulomb's law: clamp the normal
 * part, then the tangent part to the disc that it allows. Compliance enters as a `normal_scale` below 1 on
 * the normal part. A spin is bounded by its contact's `load`. */
STX_INLINE vec3 project(const Pack *p, const BodyConstraint *c, BodyConstraintKind kind, vec3 x, real normal_scale, real load) {
    vec3 normal = c->data.normal;
    if (kind == CONTACT_FRICTIONLESS)
        return v3(rmax(x.x * normal_scale, ZERO), ZERO, ZERO);
    if (kind == CONTACT_FRICTIONAL) {
        real pressure = rmax(dot(x, normal) * normal_scale, ZERO);
        if (!p->plan->has_anisotropy)
            return within_disc(x, normal, pressure, c->data.friction * pressure);
        /* A lane that lacks the contact has no normal, and so no axes. */
        return sel3(lanes_mask(c->lanes), within_ellipse(&c->data, x, pressure), zero3());
    }
    real torsion = c->data.friction * load;
    return kind == CONTACT_TORSIONAL ? within_disc(x, normal, clamp(dot(x, normal), -torsion, torsion),
                                              c->data.rolling * load)
                                : x;
}
