/* Checks and adjusts the masses of bodies, as the settings of MuJoCo's compiler do. */
#pragma once

#include "host/model/model.h"

typedef struct MassBounds {
    double min_mass;    /* kg */
    double min_inertia; /* for each principal moment, in kg m^2 */
    bool balances;      /* whether moments that break the triangle inequality are averaged */
} MassBounds;

typedef enum InertiaFault {
    INERTIA_VALID,
    INERTIA_TOO_LARGE,
    INERTIA_NEGATIVE,
    INERTIA_UNBALANCED /* one principal moment exceeds the sum of the others */
} InertiaFault;

/* Raises a mass and its moments to the bounds. Returns the first fault that they do not repair. */
InertiaFault bound_inertial(const MassBounds *bounds, Inertial *inertial);

/* Scales every body's mass and inertia by one factor, so that the masses sum to `wanted`. */
void model_set_total_mass(stx_model *model, double wanted);
