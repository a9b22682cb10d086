/* Reads the elements that a body holds. */
#pragma once

#include "host/formats/mjcf/defaults.h"
#include "host/model/mass.h"

/* A scope is what surrounds an element: its body, the combined pose of the frames around it, and
 * its default class. */
typedef struct Scope {
    int body, depth;
    vec3 position;
    quat rotation;
    const DefaultClass *inherited;
} Scope;

/* Transforms a pose from the innermost frame's coordinates to the body's. */
static inline void to_body_frame(const Scope *scope, vec3 *position, quat *rotation) {
    *position = add_product(scope->position, quat_matrix(scope->rotation), *position);
    *rotation = quat_product(scope->rotation, *rotation);
}

/* Reads a <joint> or a <freejoint>. */
void read_joint(Reader *r, XmlNode *node, const Scope *scope);

typedef struct GeomMass {
    MassSum sum;
    Inertial last;
    int parts;
} GeomMass;

/* Reads a <geom>, and adds its mass to `mass` unless that is NULL. */
void read_geom(Reader *r, const XmlNode *node, const Scope *scope, GeomMass *mass);

void read_site(Reader *r, const XmlNode *node, const Scope *scope);

void read_camera(Reader *r, XmlNode *node, const Scope *scope);

CameraMode read_camera_mode(Reader *r, const XmlNode *node, CameraMode otherwise);

void read_light(Reader *r, XmlNode *node, const Scope *scope);

/* These find the targets of the cameras or the lights below an element, once all bodies are read.
 */
void aim_cameras(Reader *r, const XmlNode *node);
void aim_lights(Reader *r, const XmlNode *node);

/* Returns the material or the texture that an element names, or NONE. `name` may be NULL, and an
 * unknown one gets a warning. */
int find_drawn_asset(Reader *r, const XmlNode *user, stx_object kind, const char *name);

/* Returns whether `fusestatic` makes a <body> a part of its parent, which is given. */
bool is_fused(Reader *r, const XmlNode *node, const ModelBody *parent);

void read_condim(Reader *r, const XmlNode *node, int *condim);
void read_friction(Reader *r, const XmlNode *node, double *friction, int max_count);

/* Replaces a <composite type="cable"> by a frame that holds its chain of bodies. */
void expand_cable(Reader *r, XmlNode *node, XmlNode *root);

/* Indexes the <custom> entries of dishes, bolts and nuts by the names of their geoms, before those
 * are read. Returns how many there are. */
int list_analytic_sdfs(Reader *r, const XmlNode *root);

/* Turns a cylinder into an analytic SDF, if such an entry names it. */
void apply_analytic_sdf(Reader *r, ModelGeom *geom);
