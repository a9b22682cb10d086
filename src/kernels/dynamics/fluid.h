/* Gives the forces of a fluid of density rho and viscosity beta, by the two models in the chapter
 * "Fluid forces" of MuJoCo's manual. A body is the box that has its inertia, with half-sides r:
 *
 *     f_i = -(2 rho r_j r_k |v_i| + 6 pi beta r) v_i
 *     g_i = -(rho r_i (r_j^4 + r_k^4) |w_i| / 2 + 8 pi beta r^3) w_i
 *
 * where r alone is their mean. If some of its geoms have the ellipsoid model, those replace the
 * box, and add the lift of Kutta and of Magnus and the velocity terms of added mass. */
#pragma once

#include "kernels/dynamics/frames.h"

/* A FluidForce is in the axes of a shape, and about its centre. */
typedef struct FluidForce {
    vec6 wrench;
    real linear_rate, angular_rate; /* bounds on its derivatives by the two velocities */
} FluidForce;

/* Returns Stokes's coefficients for the translation and the rotation of a sphere of the mean
 * radius, as x and y. */
STX_INLINE vec3 viscous_resistance(const Plan *plan, vec3 r) {
    real radius = (r.x + r.y + r.z) * K(1.0 / 3), linear = K(PI * plan->viscosity) * radius;
    return v3(6 * linear, 8 * linear * square(radius), ZERO);
}

STX_INLINE vec3 shifted_axes(vec3 a) {
    return v3(a.y, a.z, a.x);
}

STX_INLINE vec3 fourth_powers(vec3 a) {
    return times(times(a, a), times(a, a));
}

/* BoxDrag holds a box's half-sides, and the coefficients of its drag at its present velocity. */
typedef struct BoxDrag {
    vec3 r, linear, angular, viscous;
} BoxDrag;

STX_INLINE BoxDrag box_drag(const Plan *plan, real mass, vec3 moments, vec6 velocity) {
    vec3 r = zero3();
    UNROLLED
    for (int k = 0; k < 3; k++)
        set_component(
            &r, k,
            square_root(rmax(moments.x + moments.y + moments.z - 2 * component(moments, k),
                             splat(K(1e-15))) *
                        K(1.5) / rmax(mass, splat(K(1e-15)))));
    vec3 next = shifted_axes(r), last = shifted_axes(next);
    BoxDrag drag = {
        r, mul(times(times(next, last), abs3(velocity.v)), splat(K(2 * plan->density))),
        mul(times(times(r, add(fourth_powers(next), fourth_powers(last))), abs3(velocity.w)),
            splat(K(plan->density / 2))),
        viscous_resistance(plan, r)};
    return drag;
}

STX_INLINE FluidForce box_fluid_force(const Plan *plan, real mass, vec3 moments, vec6 velocity) {
    BoxDrag drag = box_drag(plan, mass, moments, velocity);
    vec3 linear = drag.linear, angular = drag.angular, viscous = drag.viscous;
    FluidForce force = {v6(neg(add_scaled(times(angular, velocity.w), velocity.w, viscous.y)),
                           neg(add_scaled(times(linear, velocity.v), velocity.v, viscous.x))),
                        viscous.x + 2 * max_abs3(linear), viscous.y + 2 * max_abs3(angular)};
    return force;
}

STX_INLINE vec3 semi_axes(GeomType type, vec3 size) {
    return type == GEOM_SPHERE     ? v3(size.x, size.x, size.x)
           : type == GEOM_CAPSULE  ? v3(size.x, size.x, size.x + size.y)
           : type == GEOM_CYLINDER ? v3(size.x, size.x, size.y)
                                   : size;
}

STX_INLINE FluidForce ellipsoid_fluid_force(const Plan *plan, const FluidParams *c, vec3 r,
                                            vec6 velocity) {
    const scalar density = K(plan->density);
    vec3 v = velocity.v, w = velocity.w, next = shifted_axes(r), last = shifted_axes(next);
    /* The cross sections are relative to the largest, so that their powers stay in range. */
    real largest_area = K(PI) * max_abs3(times(next, last)), speed = norm(v);
    vec3 sections = mul(times(next, last), K(PI) / largest_area), along = normalized(v);
    vec3 normal = times(times(sections, sections), along);
    real facing = rmax(dot(normal, along), splat(K(1e-30)));
    real area = largest_area * norm(normal) / square_root(facing);
    real circulation = c->kutta_lift * density * largest_area * square_root(facing);
    real magnus = c->magnus_lift * density * K(4 * PI / 3) * r.x * r.y * r.z;
    real drag = density * speed * mad(area, c->blunt_drag, c->slender_drag * (largest_area - area));

    vec3 widest = v3(rmax(next.x, last.x), rmax(next.y, last.y), rmax(next.z, last.z));
    vec3 moments = mul(times(r, fourth_powers(widest)), splat(K(8 * PI / 15)));
    real most = max_abs3(moments);
    vec3 resisting = add_scaled(mul(moments, c->angular_drag), sub(v3(most, most, most), moments),
                                c->slender_drag);
    real angular_drag = density * norm(times(resisting, w));

    vec3 momentum = mul(times(c->added_mass, v), splat(density)),
         viscous = viscous_resistance(plan, r);
    vec3 spin = mul(times(c->added_inertia, w), splat(density));
    vec3 force = add_scaled(cross(momentum, w), cross(w, v), magnus);
    force = add_scaled(force, cross(cross(normalized(normal), v), v), circulation);
    vec6 wrench =
        v6(add_scaled(add_cross(cross(momentum, v), spin, w), w, -(viscous.y + angular_drag)),
           add_scaled(force, v, -(viscous.x + drag)));
    real turning = mad(splat(density), max_abs3(c->added_mass), magnus) * norm(w);
    FluidForce result = {
        mul6(wrench, c->scale),
        c->scale * (viscous.x + 2 * mad(circulation, speed, drag) + turning),
        c->scale *
            (viscous.y + 2 * (angular_drag + density * max_abs3(c->added_inertia) * norm(w)))};
    return result;
}

/* A FluidLoad is about the origin of a tree, in the world's axes. */
typedef struct FluidLoad {
    vec6 wrench;
    RigidInertia inertia; /* what keeps the explicit force from overshooting within a step */
} FluidLoad;

/* Returns a frame's velocity through the fluid, in its own axes. */
STX_INLINE vec6 velocity_in_fluid(const Pack *p, const FrameState *frame) {
    vec3 velocity = sub(frame_velocity(frame), PARAM_VEC3(p, WorldParams, 0, wind));
    return v6(unrotate(frame->pose.rotation, frame->velocity.w),
              unrotate(frame->pose.rotation, velocity));
}

/* Adds the force on a shape that has some mass and principal moments to itself. An explicit step
 * overshoots where h times the force's derivative exceeds those, so the excess is added to them.
 * That leaves a terminal velocity as it is. */
STX_INLINE void add_fluid_force(const Pack *p, const FluidForce *force, const Pose *pose, real mass,
                                vec3 moments, FluidLoad *load) {
    load->wrench.w = add_product(load->wrench.w, pose->rotation, force->wrench.w);
    load->wrench =
        add_force_at(load->wrench, pose->position, rotate(pose->rotation, force->wrench.v));
    real needed = p->timestep * force->angular_rate;
    vec3 lacking = v3(rmax(needed - moments.x, ZERO), rmax(needed - moments.y, ZERO),
                      rmax(needed - moments.z, ZERO));
    load->inertia = add_point_mass(load->inertia, pose->position,
                                   rmax(p->timestep * force->linear_rate - mass, ZERO));
    load->inertia.rotational =
        sym3_add(load->inertia.rotational, sym3_rotate(pose->rotation, sym3_diagonal(lacking)));
}

/* As in MuJoCo, a massless body feels no fluid, and a soft body's node counts as a small cube. */
STX_NOINLINE void add_fluid_load(const Pack *p, int body, FluidLoad *load) {
    Range geoms = p->plan->body_fluid_geoms[body];
    real mass = field_word(p, FIELD_body_mass, body);
    vec3 moments = field_vec3(p, FIELD_body_inertia, 3 * body);
    int node = p->plan->links[p->plan->bodies[body].link].node;
    if (node != NONE) {
        real moment = mass * K(2.0 / 3) *
                      square(splat(K(p->plan->flexes[p->plan->soft_nodes[node].flex].inertia_box)));
        moments = v3(moment, moment, moment);
    }
    mask has_mass = less(splat(K(1e-15)), mass);
    FluidLoad sum = *load;
    if (geoms.first == geoms.end) {
        FrameState center = inertial_frame(p, body);
        FluidForce force = box_fluid_force(p->plan, mass, moments, velocity_in_fluid(p, &center));
        add_fluid_force(p, &force, &center.pose, mass, moments, &sum);
    }
    FOR_RANGE(index, geoms) {
        int geom = p->plan->fluid_geoms[index];
        FrameState frame = geom_frame(p, geom);
        FluidParams params;
        load_words(&params, WORDS(FluidParams), ENTRY_WORDS(p, FluidParams, index));
        vec3 r = semi_axes(p->plan->geoms[geom].type, PARAM_VEC3(p, SizeParams, geom, size));
        FluidForce force = ellipsoid_fluid_force(p->plan, &params, r, velocity_in_fluid(p, &frame));
        scalar share = K(1) / (scalar)(geoms.end - geoms.first);
        real least = share * rmin(rmin(moments.x, moments.y), moments.z);
        add_fluid_force(p, &force, &frame.pose, share * mass, v3(least, least, least), &sum);
    }
    store_words_if(load, has_mass, &sum, WORDS(FluidLoad));
}
