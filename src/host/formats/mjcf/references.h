/* Finds the references by name from one element of MJCF to another. */
#pragma once

#include "host/formats/mjcf/document.h"

/* Returns the kind of object that an attribute refers to, or NULL. `*name` is the attribute's
 * value, and is moved to the start of that object's name. */
const char *referred_kind(const XmlNode *node, const char *attribute, const char **name);

typedef enum Use {
    USE_OF_ANY_KIND,
    USE_OF_SHAPE, /* by a pair or a distance sensor */
    USE_OF_WRENCH /* by a force or torque sensor */
} Use;

/* Returns whether another element names a body, a geom or a site for some use. All copies must have
 * been made. */
bool is_referenced(Reader *r, const XmlNode *node, Use use);
