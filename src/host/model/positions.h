/* These functions move between positions and velocities, which differ at quaternions. */
#pragma once

#include "host/model/model.h"

/* Advances one joint's part of `qpos` by a change that has a number for each of its dofs. */
void integrate_joint(const ModelJoint *joint, double *qpos, const double *change);

/* Writes the change [nv] that leads from one position to another. */
void subtract_positions(const stx_model *model, double *change, const double *from,
                        const double *to);
