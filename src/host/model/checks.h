/* These are the rules that objects must follow, whichever reader made them. Each function that
 * returns text gives the fault, or NULL if there is none. */
#pragma once

#include "host/model/model.h"

/* Returns how many positive sizes a type of geom needs. */
int count_sizes(GeomType type);

const char *law_fault(const ActuatorLaw *law);

/* Checks where a body's free joint, or the body itself if it is a mocap body, is in the tree. */
const char *body_fault(const stx_model *model, const ModelBody *body);

/* Checks the obstacle of a tendon. */
const char *obstacle_fault(const ModelGeom *geom);

/* Returns whether the distance from one side of a distance sensor can be found. */
bool has_convex_shapes(const stx_model *model, Object side);

/* Gives a camera the default lens, with a warning, if its own cannot form an image. */
void repair_lens(stx_model *model, ModelCamera *camera);
