/* Reads the five forms in which MJCF gives a rotation. */
#pragma once

#include "host/formats/mjcf/document.h"
#include "host/model/frames.h"

typedef struct Orientation {
    quat rotation;
    /* Whether a form other than `quat`, such as `euler`, gave the rotation. As in MuJoCo, a later
     * `quat` then does not override it. */
    bool by_alternative;
} Orientation;

/* Returns whether the element has any of the forms. */
bool read_orientation(Reader *r, const XmlNode *node, Orientation *orientation);

/* Converts Euler angles. Lower-case axes move with the frame, and upper-case ones stay fixed. */
quat from_euler(const Compiler *compiler, vec3 angles);
