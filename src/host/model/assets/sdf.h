/* This function builds the tables that a non-convex shape collides by. */
#pragma once

#include "host/model/assets/mesh.h"

/* The triangles must be closed, and in the shape's frame. `shape` has an analytic shape's kind and
 * sizes, or is zeroed, in which case a grid is baked. The tables go into `arena`. Returns false if
 * memory runs out. */
bool build_sdf(const Triangles *t, ModelSdf *shape, Arena *arena, Arena *scratch);
