/* What a pack holds link by link, written out as dense matrices over the dofs. */
#pragma once

#include "kernels/data/pack.h"

/* impulses += the share of each dof in a spatial force on a link. */
void add_joint_share(const Pack *p, int link, vec6 force, double *impulses);

/* The inertias of some whole trees as a matrix [dofs, dofs], without `diagonal`. */
void joint_space_inertia(const Pack *p, Range links, Range dofs, double *matrix);

/* The links' `bias` as impulses on the dofs. */
void joint_space_bias(const Pack *p, double *impulses);
