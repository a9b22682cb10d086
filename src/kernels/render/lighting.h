/* Lights a surface by the Blinn-Phong model, with MuJoCo's parameters:
 *
 *     colour = rgb emission + sum over the lights of
 *              attenuation spot (rgb (ambient + diffuse n.l) + specular (n.h)^(128 shininess))
 *
 * A texture is part of rgb, and the sum is clamped last, as in MuJoCo Warp. */
#pragma once

#include "kernels/render/surface.h"

/* Returns how far from a surface a ray must start or end to clear round-off. A point of it is
 * rounded once, but has the errors of the whole `path` that led there. */
STX_INLINE real clearance_of(const Surface *s, vec3 point, real path) {
    return K(RAY_BOUND_PADDING) * mad(path, splat(8), max_abs3(point) + s->extent);
}

/* Shapes cast no shadow unless they are more opaque than this. */
#define SHADOWLESS_OPACITY 0.99

/* Returns about x^exponent for x up to 1, as exp(exponent log x) from two short series. The
 * library's function would round differently on each target. */
STX_INLINE real falloff(real x, real exponent) {
    x = clamp(x, ZERO, ONE);
    real ratio = (x - ONE) / (x + ONE);
    real logarithm = ratio * mad(square(ratio), splat(K(2.0 / 3)), splat(2));
    real power = clamp(mad(logarithm * exponent, splat(K(1.0 / 256)), ONE), ZERO, ONE);
    UNROLLED
    for (int k = 0; k < 8; k++)
        power = square(power);
    return sel(less(power, splat(K(1e-6))), ZERO, power);
}

typedef struct Light {
    vec3 towards; /* the unit vector from the surface to the light */
    vec3 ambient, diffuse, specular;
    real strength;
} Light;

STX_INLINE vec3 reflected_light(const Surface *s, const Light *light, vec3 to_eye, mask is_lit) {
    real cosine = dot(s->smooth_normal, light->towards);
    is_lit &= less(ZERO, cosine);
    real highlight =
        s->specular *
        falloff(dot(s->smooth_normal, normalized(add(light->towards, to_eye))), 128 * s->shininess);
    vec3 scattered = add_scaled(light->ambient, light->diffuse, sel(is_lit, cosine, ZERO));
    return mul(
        add_scaled(times(s->color.rgb, scattered), light->specular, sel(is_lit, highlight, ZERO)),
        light->strength);
}

STX_INLINE bool is_directional(const View *view, int index) {
    return chosen_index(*APPLIED(view, light_type, index), LIGHT_IMAGE) == LIGHT_DIRECTIONAL;
}

STX_INLINE Light light_at(const View *view, int index, Pose pose, vec3 point) {
    ptrdiff_t word = 3 * (ptrdiff_t)index;
    Light light = {pose.rotation.z, splat_scalars(APPLIED(view, light_ambient, word)),
                   splat_scalars(APPLIED(view, light_diffuse, word)),
                   splat_scalars(APPLIED(view, light_specular, word)), ONE};
    if (is_directional(view, index))
        return light;
    vec3 offset = sub(pose.position, point);
    real distance = norm(offset);
    light.towards = normalized(offset);
    light.strength = ONE / rmax(dot(splat_scalars(APPLIED(view, light_attenuation, word)),
                                    v3(ONE, distance, square(distance))),
                                splat(K(1e-12)));
    if (chosen_index(*APPLIED(view, light_type, index), LIGHT_IMAGE) != LIGHT_SPOT)
        return light;
    real cosine = dot(light.towards, pose.rotation.z),
         edge = sine_cosine(splat(*APPLIED(view, light_cutoff, index) * K(PI / 180))).cosine;
    light.strength *= sel(less(cosine, edge), ZERO,
                          falloff(cosine, splat(*APPLIED(view, light_exponent, index))));
    return light;
}

/* Rays start at a lamp unless it `is_far`, so that it shines out of a shape that it is in. */
STX_INLINE mask is_in_shadow(const View *view, bool is_far, Pose pose, vec3 point, const Surface *s,
                             mask lanes) {
    real path =
        norm(sub(point, view->pose.position)) + (is_far ? ZERO : norm(sub(point, pose.position)));
    point = add_scaled(point, s->normal, clearance_of(s, point, path));
    RayPacket rays;
    start_rays(&rays, is_far ? point : pose.position,
               is_far ? pose.rotation.z : sub(point, pose.position), lanes);
    rays.distance = is_far ? rays.distance : ONE;
    rays.clear_opacity = K(SHADOWLESS_OPACITY);
    rays.looks_out = !is_far;
    trace_rays(view->job, view->world, &rays);
    return has_hit(&rays);
}

/* Daylight is a sun that stands high to one side, and the light of the sky. */
STX_INLINE vec3 reflected_daylight(const View *view, const Surface *s, vec3 point, vec3 to_eye,
                                   mask lanes) {
    vec3 white = v3(ONE, ONE, ONE);
    Light sun = {v3(splat(K(0.36)), splat(K(-0.48)), splat(K(0.8))), mul(white, splat(K(0.4))),
                 mul(white, splat(K(0.6))), zero3(), ONE};
    Pose pose = {zero3(), basis_around(sun.towards)};
    lanes &= less(ZERO, dot(s->smooth_normal, sun.towards));
    if (view->query->has_shadows)
        lanes = and_not(lanes, is_in_shadow(view, true, pose, point, s, lanes));
    return reflected_light(s, &sun, to_eye, lanes);
}

STX_NOINLINE vec3 shade(const View *view, const Surface *s, vec3 point, vec3 to_eye, mask lanes) {
    const Counts *n = &view->job->plan.count;
    const ImageQuery *query = view->query;
    Light headlight = {view->pose.rotation.z, splat_floats(query->headlight[0]),
                       splat_floats(query->headlight[1]), splat_floats(query->headlight[2]), ONE};
    vec3 sum = add_scaled(reflected_light(s, &headlight, to_eye, lanes), s->color.rgb, s->emission);
    if (query->has_daylight)
        sum = add(sum, reflected_daylight(view, s, point, to_eye, lanes));
    ROLLED
    for (int index = 0; index < n->lights; index++) {
        if (*APPLIED(view, light_active, index) == 0 ||
            chosen_index(*APPLIED(view, light_type, index), LIGHT_IMAGE) == NONE)
            continue;
        Pose pose = placed_mount(view, n->cameras + index);
        Light light = light_at(view, index, pose, point);
        mask is_lit =
            lanes & less(ZERO, light.strength) & less(ZERO, dot(s->smooth_normal, light.towards));
        if (query->has_shadows && *APPLIED(view, light_castshadow, index) != 0)
            is_lit = and_not(
                is_lit, is_in_shadow(view, is_directional(view, index), pose, point, s, is_lit));
        sum = add(sum, reflected_light(s, &light, to_eye, is_lit));
    }
    return min3(sum, v3(ONE, ONE, ONE));
}
