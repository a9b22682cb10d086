/* Reads the numbers of a COLLADA file, and the faces of its <geometry> elements. */
#pragma once

#include "host/formats/meshes/polygons.h"
#include "host/formats/xml.h"

/* Reads an element's text, which must be exactly `count` numbers. */
stx_status read_fixed_numbers(const XmlNode *node, Polygons *mesh, double *values, int count);

/* Adds the faces in the geometry's own frame. Lines are left out. From the geometry on,
 * `related[0]` links the primitives that have faces, and the `index` of each is the end of its
 * triangles. */
stx_status read_geometry(XmlNode *geometry, Polygons *mesh);

/* Returns the id that an attribute such as url="#id" refers to, or "" if it is absent. */
const char *referred_id(const XmlNode *node, const char *attribute);
