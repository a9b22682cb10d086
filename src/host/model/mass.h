/* These functions compute the mass properties of shapes, and of rigid bodies made of several. */
#pragma once

#include "host/model/model.h"
#include "kernels/math/spatial.h"

/* Returns the volume of a primitive, or zero for any other shape. */
double shape_volume(GeomType type, vec3 size);

/* Returns a primitive's principal moments of inertia, for a unit mass of uniform density. */
vec3 shape_moments(GeomType type, vec3 size);

MassSum add_inertial(MassSum sum, const Inertial *part);

/* Returns the same mass in its principal axes, with the moments in decreasing order. */
Inertial principal_inertial(const MassSum *sum);
