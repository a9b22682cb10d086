/* Decides which constraints are soft, and turns their solref and solimp into SoftnessParams. */
#pragma once

#include "host/model/compile/plan_build.h"

/* Returns the parameters of a constraint, whose weight is 1 if it is soft and otherwise 0. One that
 * `is_controller` is soft whatever its numbers are. */
SoftnessParams softness_params(const Planner *planner, const Softness *softness,
                               bool is_controller);

/* Returns the softness of a contact between two geoms, mixed as in MuJoCo. */
Softness mix_softness(const stx_model *model, const ModelGeom *a, const ModelGeom *b);

/* Tells the model's reader that an object, such as a "limit of joint", came out soft. */
void note_soft(const Planner *planner, const char *what, const Label *label);
