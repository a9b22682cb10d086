/* Differentiates the terms of the links. With Z a link's motion under z, V its velocity, A its
 * acceleration at constant joint speeds and D its change of velocity, Newton and Euler give
 *
 *     -Z . I (D + h A) - h (Z x V) . I V */
#pragma once

#include "kernels/adjoint/cotangents.h"
#include "kernels/dynamics/link_forces.h"

/* Differentiates x . I y by the link's pose and by its inertia, given I x and I y. */
STX_INLINE void inertia_product_adjoint(const Adjoint *a, LinkAdjoint *link, vec6 x, vec6 y,
                                        vec6 momentum_x, vec6 momentum_y) {
    link->of_pose = sub6(link->of_pose,
                         add_force_cross(add_force_cross(zero6(), x, momentum_y), y, momentum_x));
    if (!a->has_params)
        return;
    RigidInertia *of = &link->of_inertia;
    of->mass = add_dot(of->mass, x.v, y.v);
    of->moment = add_cross(add_cross(of->moment, y.v, x.w), x.v, y.w);
    vec3 half = mul(x.w, splat(K(0.5)));
    of->rotational = sym3_add_outer(sym3_add_outer(of->rotational, half, y.w), y.w, half);
}

/* InertialTerms says which terms a pass has. */
typedef struct InertialTerms {
    const LinkKinematics *links;
    vec3 gravity;
    scalar duration; /* h, or -h to take the velocity products away */
    scalar change;   /* 1 with D, and 0 without */
    bool is_dry;     /* whether to leave out the inertia that a fluid adds */
} InertialTerms;

/* Differentiates one link's terms for some Z, and returns the cotangent of that. */
STX_INLINE vec6 link_terms_adjoint(const Adjoint *a, const InertialTerms *terms, int index,
                                   vec6 z) {
    const Pack *p = a->p;
    real duration = splat(-terms->duration);
    LinkAdjoint *link = &a->links[index];
    RigidInertia dry;
    if (terms->is_dry)
        link_inertial_wrench(p, index, &dry);
    const RigidInertia *inertia = terms->is_dry ? &dry : &p->inertia[index];
    const LinkKinematics *own = &terms->links[index];
    vec6 v = own->velocity;
    vec6 y =
        add_scaled6(mul6(own->change, splat(-terms->change)),
                    v6(own->acceleration.w, sub(own->acceleration.v, terms->gravity)), duration);
    vec6 c = mul6(add_motion_cross(zero6(), z, v), duration);
    vec6 of_y = momentum_of(inertia, z), momentum_y = momentum_of(inertia, y);
    vec6 momentum = momentum_of(inertia, v), momentum_c = momentum_of(inertia, c),
         of_c = mul6(momentum, duration);
    add_to6(&link->of.velocity, sub6(momentum_c, add_force_cross(zero6(), z, of_c)));
    link->of.acceleration = add_scaled6(link->of.acceleration, of_y, duration);
    link->of.change = add_scaled6(link->of.change, of_y, splat(-terms->change));
    inertia_product_adjoint(a, link, z, y, of_y, momentum_y);
    inertia_product_adjoint(a, link, c, v, momentum_c, momentum);
    return add_force_cross(momentum_y, v, of_c);
}

STX_NOINLINE void inertial_adjoint(const Adjoint *a, const InertialTerms *terms) {
    for (int link = 0; link < a->p->plan->count.links; link++)
        add_to6(&a->links[link].of_z, link_terms_adjoint(a, terms, link, a->links[link].z));
}

/* Differentiates x . I y for a link's inertia about its centre of mass. */
STX_INLINE void central_product_adjoint(const Adjoint *a, int link, vec3 center, sym3 inertia,
                                        vec3 x, vec3 y) {
    inertia_product_adjoint(a, &a->links[link], rotation_about(center, x),
                            rotation_about(center, y), v6(sym3_times(inertia, x), zero3()),
                            v6(sym3_times(inertia, y), zero3()));
}

/* Returns the derivative of w x I w by w, transposed, times y. */
STX_INLINE vec3 gyroscopic_adjoint(sym3 inertia, vec3 omega, vec3 y) {
    return add_cross(sym3_times(inertia, cross(y, omega)), sym3_times(inertia, omega), y);
}

/* Differentiates the fixed point of midpoint_gyroscopic_change(). */
STX_NOINLINE void implicit_gyroscopic_adjoint(const Adjoint *a, int index) {
    const Pack *p = a->p;
    LinkAdjoint *link = &a->links[index];
    const Pose *pose = &p->frame[index].pose;
    real h = splat(p->timestep);
    sym3 inertia = sym3_rotate(pose->rotation, PARAM_SYM3(p, MassParams, index, inertia));
    vec3 omega = a->start[index].velocity.w, change = midpoint_gyroscopic_change(p, inertia, omega);
    real scale = ONE / sym3_trace(inertia);
    sym3 unit = sym3_scale(inertia, scale);
    vec3 torque = add_cross(mul(change, scale), omega, sym3_times(unit, omega));
    vec3 middle = add_scaled(omega, solve3(sym3_full(unit), torque), K(-0.5) * h), z = link->z.w;
    mat3 slope =
        m3(gyroscopic_adjoint(unit, middle, unit3(0)), gyroscopic_adjoint(unit, middle, unit3(1)),
           gyroscopic_adjoint(unit, middle, unit3(2)));
    vec3 y = solve3(add_scaled_mat3(sym3_full(unit), slope, K(0.5) * h), mul(rotate(slope, z), -h));
    /* A point mass with armature has no inertia of its own, and no change. */
    mask is_finite = within(dot(y, y), UNBOUNDED);
    y = sel3(is_finite, y, zero3());
    middle = sel3(is_finite, middle, omega);
    z = sel3(is_finite, z, zero3());
    link->of_z.w = add_scaled(link->of_z.w, change, -h);
    link->of.velocity.w =
        add(link->of.velocity.w,
            add_scaled(sym3_times(inertia, y), gyroscopic_adjoint(inertia, omega, z), h));
    vec3 center =
        add_product(pose->position, pose->rotation, PARAM_VEC3(p, MassParams, index, center));
    central_product_adjoint(a, index, center, inertia,
                            sub(mul(cross(middle, add_scaled(z, y, splat(K(0.5)))), h), y), middle);
    central_product_adjoint(a, index, center, inertia, add_scaled(y, cross(z, omega), h), omega);
}
