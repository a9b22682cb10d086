/* The contact law is a projection T onto the impulses that a constraint admits.
 *
 * Coulomb's law is the strict projection: clamp the normal part, and then scale the tangential part
 * into the disc that the clamped normal part allows. The convex relaxation takes the nearest point
 * of the cone instead. Solvers differ only in the coordinates that they split an impulse in. */
#pragma once

#include "kernels/constraints/body_constraints.h"
#include "kernels/data/scratch.h"

typedef struct AdmissibleSet {
    real low, high; /* bounds of the normal part */
    real friction;  /* a cone's coefficient: disc radius per unit of normal impulse */
    real radius;    /* the disc's radius, if it is fixed */
    BlockKind kind;
} AdmissibleSet;

STX_INLINE AdmissibleSet friction_cone(real friction) {
    AdmissibleSet set = {ZERO, splat(UNBOUNDED), friction, ZERO, BLOCK_CONE};
    return set;
}

/* Torsional and rolling friction are bounded by `load`, the normal impulse of their contact. */
STX_INLINE AdmissibleSet torsional_set(real torsional, real rolling, real load) {
    AdmissibleSet set = {-torsional * load, torsional * load, ZERO, rolling * load,
                         BLOCK_TORSIONAL};
    return set;
}

STX_INLINE real project_normal(const AdmissibleSet *set, real x) {
    return set->kind == BLOCK_CONE ? rmax(x, ZERO) : clamp(x, set->low, set->high);
}

/* Returns the radius of the friction disc, given the projected normal part. */
STX_INLINE real disc_radius(const AdmissibleSet *set, real normal) {
    return set->kind == BLOCK_CONE ? set->friction * normal : set->radius;
}

/* Returns the factor that brings a tangential part into the disc. It is 1 for 0 / 0, since rmin()
 * returns its second operand if the first is NaN. */
STX_INLINE real tangent_scale(const AdmissibleSet *set, real normal, real tangent_length) {
    return rmin(disc_radius(set, normal) / tangent_length, ONE);
}

/* Returns the length of the tangential part, in coordinates whose first is the normal. */
STX_INLINE real tangent_norm(vec3 a) {
    return square_root(mad(a.y, a.y, square(a.z)));
}

/* Projects the tangential part of x, whose first coordinate is the normal part and has been
 * projected already. */
STX_INLINE vec3 project_tangents(const AdmissibleSet *set, vec3 x) {
    real scale = tangent_scale(set, x.x, tangent_norm(x));
    return v3(x.x, x.y * scale, x.z * scale);
}

/* Projects x in the world's axes. `along` stands for its part along the normal. */
STX_INLINE vec3 project_in_world(const AdmissibleSet *set, vec3 x, vec3 normal, real along) {
    vec3 tangent = add_scaled(x, normal, -dot(x, normal));
    real length = square_root(add_dot(splat(K(1e-36)), tangent, tangent));
    along = project_normal(set, along);
    return add_scaled(mul(normal, along), tangent, tangent_scale(set, along, length));
}

/* Applies T to a body constraint's impulse. Compliance enters as a `normal_scale` below 1, which
 * acts on all rows of an equality. `load` bounds a torsional constraint. */
STX_INLINE vec3 project(const Pack *p, const BodyConstraint *c, BodyConstraintKind kind, vec3 x,
                        real normal_scale, real load) {
    vec3 normal = c->data.normal;
    AdmissibleSet cone = friction_cone(c->data.friction);
    if (kind == CONTACT_FRICTIONLESS)
        return v3(project_normal(&cone, x.x * normal_scale), ZERO, ZERO);
    if (kind == CONTACT_FRICTIONAL) {
        real along = dot(x, normal) * normal_scale;
        if (LANES > 1 && !any_lane(less(ZERO, along))) /* An idle slot needs no square root. */
            return zero3();
        if (!p->plan->has_anisotropy)
            return project_in_world(&cone, x, normal, along);
        /* A lane that lacks the contact has no normal, and so no axes. */
        return sel3(lanes_mask(c->lanes),
                    project_onto_ellipse(&c->data, x, project_normal(&cone, along)), zero3());
    }
    AdmissibleSet torsional = torsional_set(c->data.friction, c->data.rolling, load);
    return is_equality(kind) ? mul(x, normal_scale)
                             : project_in_world(&torsional, x, normal, dot(x, normal));
}

/* A Projection holds a projected point, and in `slope` the projection's Jacobian there. */
typedef struct Projection {
    vec3 value;
    sym3 slope;
} Projection;

/* Returns the Jacobian of the projection onto a disc from outside: a scaling by `shrink` along the
 * rim, and zero across it. */
STX_INLINE sym3 rim_slope(vec3 x, real length, real shrink) {
    vec3 around = mul(v3(ZERO, -x.z, x.y), sel(less(ZERO, length), ONE / length, ZERO));
    return sym3_add_outer(sym3_diagonal(zero3()), around, mul(around, shrink));
}

STX_INLINE sym3 sel_sym3(mask m, sym3 a, sym3 b) {
    return s3(sel(m, a.xx, b.xx), sel(m, a.yy, b.yy), sel(m, a.zz, b.zz), sel(m, a.xy, b.xy),
              sel(m, a.xz, b.xz), sel(m, a.yz, b.yz));
}

/* Returns the point of the friction cone nearest to (y.x / weight, y.y, y.z), in the metric that
 * weighs the normal row by `weight`. */
STX_INLINE Projection nearest_in_cone(vec3 y, real friction, real weight) {
    real slip = tangent_norm(y), inverse = sel(less(ZERO, slip), ONE / slip, ZERO);
    real inverse_norm = ONE / mad(friction, friction, weight);
    real load = rmax(mad(friction, slip, y.x) * inverse_norm, ZERO);
    vec3 edge = v3(ONE, friction * y.y * inverse, friction * y.z * inverse);
    sym3 sliding = sym3_add_outer(rim_slope(y, slip, friction * load * inverse), edge,
                                  mul(edge, sel(less(ZERO, load), inverse_norm, ZERO)));
    mask inside = less(weight * slip, friction * y.x);
    Projection p = {sel3(inside, v3(y.x / weight, y.y, y.z), mul(edge, load)),
                    sel_sym3(inside, sym3_diagonal(v3(ONE / weight, ONE, ONE)), sliding)};
    return p;
}
