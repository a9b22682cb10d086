/* The <custom> entries that cut a dish, a bolt or a nut from a cylinder. */
#pragma once

#include "host/formats/mjcf/part.h"

/* Finds them by the names of their geoms, before those are read. Returns how many there are. */
int list_carvings(Reader *r, const XmlNode *root);

/* Makes an sdf of the geom, if an entry names it. */
void carve_geom(Reader *r, ModelGeom *geom);
