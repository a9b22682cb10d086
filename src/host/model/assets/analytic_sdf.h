/* These functions triangulate dishes, bolts and nuts. Their distance fields are in
 * kernels/geometry/sdf/analytic.h. */
#pragma once

#include "host/model/assets/mesh.h"

/* Returns why a shape of this kind and these sizes cannot be built, or NULL if it can. */
const char *analytic_sdf_error(const ModelSdf *shape);

/* Builds the shape's triangles, some of whose points coincide, and sets its chord error. Returns
 * false if memory runs out. */
bool build_analytic_sdf(ModelSdf *shape, Arena *arena, Triangles *t);
