/* These functions convert a pack's spatial quantities of links to dense ones over the dofs. */
#pragma once

#include "kernels/data/pack.h"

/* Adds J^T force to `impulses`, for a spatial force on a link. */
void add_generalized_force(const Pack *p, int link, vec6 force, double *impulses);

/* Computes the mass matrix [dofs, dofs] of some whole trees, without Pack.diagonal. */
void joint_space_inertia(const Pack *p, Range links, Range dofs, double *matrix);

/* Computes the impulses on the dofs that the links' `bias` amounts to. */
void joint_space_bias(const Pack *p, double *impulses);

/* Factors the mass matrix with its armature, which overwrites the frames. Returns false if it is
 * singular. */
bool factor_masses(Pack *p, bool adds_min_inertia);

/* Multiplies `values` [dofs] by the inverse of that matrix. */
void divide_by_masses(const Pack *p, double *values);
