/* The five ways in which MJCF gives a rotation. */
#pragma once

#include "host/formats/mjcf/reader.h"

typedef struct Orientation {
    quat rotation;
    bool by_alternative; /* as in MuJoCo, a class's euler and the like outrank an element's quat */
} Orientation;

/* Says whether the element has any of them. */
bool read_orientation(Reader *r, const XmlNode *node, Orientation *orientation);

/* The shortest rotation that takes the z axis to a unit vector. */
quat rotation_from_z(vec3 direction);

/* A failure, and the z axis, if it has no length. `name` is the attribute that it came from. */
vec3 unit_direction(Reader *r, const XmlNode *node, const char *name, vec3 vector);
