/* What a body holds. Each function adds one element to the model. */
#pragma once

#include "host/formats/mjcf/defaults.h"
#include "host/model/mass.h"

/* Where an element stands: in which body, under which frames, and with which class. */
typedef struct Place {
    int body, depth;
    vec3 position;
    quat rotation;
    const DefaultClass *inherited;
} Place;

/* From the innermost frame's coordinates to the body's. */
static inline void leave_frames(const Place *place, vec3 *position, quat *rotation) {
    *position = add_product(place->position, quat_matrix(place->rotation), *position);
    *rotation = quat_product(place->rotation, *rotation);
}

/* <joint> or <freejoint> */
void read_joint(Reader *r, XmlNode *node, const Place *place);

typedef struct GeomMass {
    MassSum sum;
    Inertial last;
    int parts;
} GeomMass;

/* Adds the geom's mass to `mass`, unless that is NULL. */
void read_geom(Reader *r, const XmlNode *node, const Place *place, GeomMass *mass);

void read_site(Reader *r, const XmlNode *node, const Place *place);

void read_condim(Reader *r, const XmlNode *node, int *condim);
void read_friction(Reader *r, const XmlNode *node, double *friction, int most);
