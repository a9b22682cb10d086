/* Reads the five forms in which MJCF gives a rotation. */
#pragma once

#include "host/formats/mjcf/document.h"
#include "host/model/frames.h"

typedef struct Orientation {
    quat rotation;
    bool by_alternative; /* not by quat; as in MuJoCo, an element's quat cannot override it */
} Orientation;

/* Returns whether the element has any of the forms. */
bool read_orientation(Reader *r, const XmlNode *node, Orientation *orientation);

/* Converts Euler angles. Lower-case axes move with the frame, and upper-case ones stay fixed. */
quat from_euler(const Compiler *compiler, vec3 angles);
