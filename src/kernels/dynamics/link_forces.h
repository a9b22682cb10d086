/* Each link's inertia, and the impulse of gravity and of its own motion (Newton-Euler). */
#pragma once

#include "kernels/pack.h"

STAGE void link_forces(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        const LinkFrame *frame = &p->frame[link];
        vec6 velocity = p->velocity[link];
        real mass = PARAM(p, LinkParams, link, mass);
        vec3 center = add_product(frame->pose.position, frame->pose.rotation,
                                  PARAM_VEC3(p, LinkParams, link, center));
        sym3 central = sym3_rotate(frame->pose.rotation, PARAM_SYM3(p, LinkParams, link, inertia));

        vec3 acceleration = add_cross(velocity_at(frame->acceleration, center), velocity.w,
                                      velocity_at(velocity, center));
        vec3 torque = add_cross(sym3_times(central, frame->acceleration.w), velocity.w,
                                sym3_times(central, velocity.w));
        vec6 needed = add_force_at(v6(torque, zero3()), center, mul(acceleration, mass));
        p->bias[link] = mul6(needed, splat(-p->timestep));

        RigidInertia spinning = {ZERO, zero3(), central};
        p->inertia[link] = add_point_mass(spinning, center, mass);
    }
}
