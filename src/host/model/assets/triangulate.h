/* Cuts the polygons of a mesh into triangles. */
#pragma once

#include "host/model/assets/mesh.h"

/* A polygon that no fan covers has at most this many corners, since ear clipping is slow. */
enum { MAX_CONCAVE_CORNERS = 1024 };

/* Appends the `count` - 2 triangles of the polygon whose corners are the points from `first` on.
 * There must be room for them. Returns false if the polygon passes MAX_CONCAVE_CORNERS. */
bool triangulate_polygon(Triangles *t, int first, int count);
