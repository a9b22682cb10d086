/* Mass properties of shapes, and of rigid bodies made of several. */
#pragma once

#include "host/model/model.h"
#include "kernels/math/spatial.h"

/* Zero for a shape without one, such as a plane. */
double shape_volume(GeomType type, vec3 size);

/* Principal moments for a unit mass of uniform density. */
vec3 shape_moments(GeomType type, vec3 size);

MassSum add_inertial(MassSum sum, const Inertial *part);

/* The same mass in its principal axes, with the moments in falling order. */
Inertial principal_inertial(const MassSum *sum);
