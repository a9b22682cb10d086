/* A connect keeps its Jacobian for the whole step, so its force turns a body like an explicit
 * spring. Under tension a light body would shake ever harder. With a the axis of a dof, and j the
 * velocity that it gives the connect's point, that spring is the geometric stiffness
 *
 *     K = |f . (a x j)|
 *
 * The part of h^2 K that an explicit step cannot bear is added to the diagonal of A, with the last
 * step's force as f (Andrews, Teichmann and Kry, "Geometric Stiffness for Real-time Constrained
 * Multibody Dynamics"). It also damps the dof, but only where that bends the chain, so a body that
 * is whirled around keeps its speed. Other connects are left exactly as they are. */
#pragma once

#include "kernels/constraints/body_constraints.h"

STX_INLINE vec3 angular_velocity_of(const Pack *p, int link) {
    vec3 sum = zero3();
    for (int dof = p->plan->links[link].dofs.end - 1; dof != NONE; dof = p->plan->dofs[dof].parent)
        sum = add_scaled(sum, p->axis[dof].w, p->qvel[dof]);
    return sum;
}

/* Returns the angular velocity of one side relative to the other, if that moves. */
STX_INLINE vec3 bending_velocity(const Pack *p, const BodyConstraint *c, int side) {
    return c->link[1] == NONE ? zero3()
                              : sub(angular_velocity_of(p, c->link[side]),
                                    angular_velocity_of(p, c->link[1 - side]));
}

STX_INLINE bool is_free_dof(const Plan *plan, int dof) {
    return plan->joints[plan->dofs[dof].joint].type == JOINT_FREE;
}

STX_INLINE vec3 center_of_link(const Pack *p, int link) {
    return mul(p->inertia[link].moment, ONE / rmax(p->inertia[link].mass, splat(K(1e-20))));
}

/* Returns j. A free body turns about its centre of mass, wherever its origin is. */
STX_INLINE vec3 turning_velocity(const Pack *p, int dof, vec3 point) {
    vec3 motion = velocity_at(p->axis[dof], point);
    return is_free_dof(p->plan, dof)
               ? sub(motion, velocity_at(p->axis[dof], center_of_link(p, p->plan->dofs[dof].link)))
               : motion;
}

/* Returns what a connect with some impulse adds to the inertia of a dof on one side. */
STX_INLINE real geometric_inertia(const Pack *p, const BodyConstraint *c, int side, int dof,
                                  vec3 impulse) {
    vec3 motion = turning_velocity(p, dof, c->data.point[side]);
    real inertia = p->timestep * rabs(dot(impulse, cross(p->axis[dof].w, motion)));
    return rmax(inertia - K(EXPLICIT_STIFFNESS_LIMIT) / PARAM(p, DofWeight, dof, invweight), ZERO);
}

STX_INLINE void stiffen_side(const Pack *p, const BodyConstraint *c, int side) {
    const Plan *plan = p->plan;
    vec3 bending = bending_velocity(p, c, side);
    for (int dof = plan->links[c->link[side]].dofs.end - 1; dof != NONE;
         dof = plan->dofs[dof].parent) {
        real excess = geometric_inertia(p, c, side, dof, c->impulse), speed = p->qvel[dof];
        p->diagonal[dof] += excess;
        p->impulse[dof] -=
            excess * clamp(dot(p->axis[dof].w, bending), rmin(speed, ZERO), rmax(speed, ZERO));
    }
}

/* Adds the geometric stiffness of all connects and welds, once they have their warm start. */
STX_NOINLINE void add_geometric_stiffness(const Pack *p) {
    TEAM_FOR(tree, p->plan->count.trees) {
        FOR_RANGE(link, tree_links(p->plan, tree)) {
            FOR_LINK_SIDES(entry, p, link) {
                if (constraint_at(p, entry >> 1)->kind == EQ_POINT)
                    stiffen_side(p, constraint_at(p, entry >> 1), entry & 1);
            }
        }
    }
    team_sync();
}
