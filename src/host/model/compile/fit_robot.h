/* Works out what a robot's description leaves unsaid, from the robot at qpos0. */
#pragma once

#include "host/model/model.h"

/* Repairs impossible inertias, excludes links that overlap by design from collision, and with
 * `has_floor` raises the robot above the plane. Call it after model_allocate_states() and before
 * model_finish(). Body 1 must be the robot's root, and the model must have no excludes yet. */
stx_status model_fit_robot(stx_model *model, bool has_floor, Arena *scratch, stx_error *error);
