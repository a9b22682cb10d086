/* The triangles of dishes, bolts and nuts, whose fields are in collision/hollow/analytic.h. */
#pragma once

#include "host/model/assets/mesh.h"

/* Why a shape of that kind and those sizes cannot be made, or NULL. */
const char *carving_fault(const ModelSdf *shape);

/* Sets its chord error too. Some of the points coincide. False without memory. */
bool build_analytic_sdf(ModelSdf *shape, Arena *arena, Triangles *t);
