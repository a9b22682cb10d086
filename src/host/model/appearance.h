/* These objects say how a model looks. None of them affects its physics or its hashes. */
#pragma once

#include "host/model/objects.h"
#include "kernels/model/visuals.h"

typedef struct ModelLight {
    Label label;
    Camera camera; /* A light follows its body and its target as a camera does. */
    vec3 position, direction;
    LightType type;
    int active, casts_shadow;
    vec3 ambient, diffuse, specular;
    vec3 attenuation; /* the constant, linear and quadratic coefficients */
    double cutoff;    /* degrees */
    double exponent;
} ModelLight;

/* Returns a light with MuJoCo's defaults. */
static inline ModelLight default_light(void) {
    return (ModelLight){.camera.target = NONE,
                        .direction = {0, 0, -1},
                        .active = true,
                        .casts_shadow = true,
                        .diffuse = {0.7, 0.7, 0.7},
                        .specular = {0.3, 0.3, 0.3},
                        .attenuation = {1, 0, 0},
                        .cutoff = 45,
                        .exponent = 10};
}

/* The headlight is a directional light that looks where the camera does. */
typedef struct Headlight {
    int active;
    vec3 ambient, diffuse, specular;
} Headlight;

typedef struct ModelMaterial {
    Label label;
    double color[4];
    double emission, specular, shininess;
    double repeat[2];
    int is_uniform;             /* whether the texture repeats per metre, and not per geom */
    int texture[TEXTURE_ROLES]; /* each may be NONE */
} ModelMaterial;

/* Returns a material with MuJoCo's defaults. */
static inline ModelMaterial default_material(void) {
    ModelMaterial material = {
        .color = {1, 1, 1, 1}, .specular = 0.5, .shininess = 0.5, .repeat = {1, 1}};
    for (int role = 0; role < TEXTURE_ROLES; role++)
        material.texture[role] = NONE;
    return material;
}

typedef struct ModelTexture {
    Label label;
    TextureType type;
    const struct TextureSource *source;
} ModelTexture;

/* A visual is a shape of a URDF link that is only drawn. Its pose is in its body's frame. */
typedef struct ModelVisual {
    int body;
    GeomType type;
    vec3 position, size;
    quat rotation;
    int triangle_mesh; /* NONE unless it is a mesh */
    double color[4];   /* a geom's default, unless `has_color` */
    bool has_color;
} ModelVisual;

/* The free camera looks at `center` from these angles, in degrees. An extent of 0 is unknown. */
typedef struct DefaultView {
    double azimuth, elevation, fovy;
    double extent;
    double znear; /* the distance of the near plane, as a fraction of the extent */
    vec3 center;
} DefaultView;
