/* Computes what a geom's ellipsoid drags along with it in a fluid. */
#pragma once

#include "host/model/model.h"

/* Sets the added mass and inertia of `fluid` from the geom's type and size. */
void set_added_mass(const ModelGeom *geom, FluidParams *fluid);
