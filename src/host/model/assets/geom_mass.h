/* The mass properties of a geom, which may be a primitive or a mesh. */
#pragma once

#include "host/model/model.h"

/* Returns a geom's mass properties in its body's frame. They follow from `density` if `given_mass`
 * is negative. */
Inertial geom_inertial(const stx_model *model, const ModelGeom *geom, double density,
                       double given_mass);

/* Returns the size of a primitive that is fitted to a mesh. As in MuJoCo, it follows from the box
 * that has the mesh's inertia. */
vec3 fitted_size(GeomType type, const Inertial *mesh);
