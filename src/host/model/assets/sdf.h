/* Makes the tables that hollow shapes collide by. */
#pragma once

#include "host/model/assets/mesh.h"

/* The triangles are closed, and in the shape's frame. `shape` has an analytic shape's kind and
 * sizes, or else is zeroed, and a grid is baked. The tables go into `arena`. */
bool build_sdf(const Triangles *t, ModelSdf *shape, Arena *arena, Arena *scratch);
