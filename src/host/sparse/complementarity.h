/* The rows of the non-smooth Newton method, as equations phi(u, lambda) = 0. */
#pragma once

#include "host/sparse/problem.h"

/* The linear model: by_speed du + by_impulse dlambda = -phi. */
typedef struct RowModel {
    double phi, by_speed, by_impulse;
} RowModel;

/* `u` and `lambda` are the whole problem's, and `models` gets one for each of its own rows. */
void model_constraint(const Constraint *constraint, const double *u, const double *lambda,
                      bool minimum_map, RowModel *models);
