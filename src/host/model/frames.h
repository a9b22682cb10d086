/* Derives the frames that a model's description gives only in part. */
#pragma once

#include "host/model/model.h"

/* Each returns the shortest rotation that takes that axis to a unit vector. */
quat rotation_from_z(vec3 direction);
quat rotation_from_x(vec3 direction);

/* Returns the frame in the body of an equality's other side that coincides at qpos0 with the frame
 * of the side `given`. */
Pose coincident_frame(const stx_model *model, const ModelEquality *equality, int given);
