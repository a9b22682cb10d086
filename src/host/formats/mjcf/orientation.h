/* The five ways in which MJCF gives a rotation. */
#pragma once

#include "host/formats/mjcf/part.h"

typedef struct Orientation {
    quat rotation;
    bool by_alternative; /* as in MuJoCo, a class's euler and the like outrank an element's quat */
} Orientation;

/* Says whether the element has any of them. */
bool read_orientation(Reader *r, const XmlNode *node, Orientation *orientation);

/* The shortest rotation that takes the z axis to a unit vector. */
quat rotation_from_z(vec3 direction);

/* Lower-case axes move with the frame, and upper-case ones stay fixed. */
quat from_euler(const Compiler *compiler, vec3 angles);
