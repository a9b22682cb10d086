/* Writes the rows of the non-smooth Newton method as equations phi(u, lambda) = 0. */
#pragma once

#include "host/sparse/problem.h"

/* A row's linear model is by_velocity du + by_impulse dlambda = -phi. */
typedef struct RowModel {
    double phi, by_velocity, by_impulse;
} RowModel;

/* Writes one model for each of the constraint's rows. `u` and `lambda` are the whole problem's
 * vectors. */
void model_constraint(const Constraint *constraint, const double *u, const double *lambda,
                      bool minimum_map, RowModel *models);
