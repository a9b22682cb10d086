/* Mass properties of shapes, and of rigid bodies made of several. */
#pragma once

#include "host/model/model.h"

/* Zero for a shape without one, such as a plane. */
double shape_volume(GeomType type, vec3 size);

/* Principal moments for a unit mass of uniform density. */
vec3 shape_moments(GeomType type, vec3 size);

/* Of a sphere about the shape's centre that holds it. */
double shape_radius(GeomType type, vec3 size);

/* A zeroed MassSum is empty. */
typedef struct MassSum {
    double mass;
    vec3 center;
    sym3 inertia; /* about the centre */
} MassSum;

/* Adds a part, given the pose of the frame that it is described in. */
void mass_add(MassSum *sum, Pose frame, const Inertial *part);

/* The same mass in its principal axes, with the moments in falling order. */
Inertial principal_inertial(const MassSum *sum);
