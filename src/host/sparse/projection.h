/* The projections T onto a constraint's set. `load` is the normal impulse that bounds a spin. */
#pragma once

#include "host/sparse/problem.h"

typedef struct Projection {
    double value[3];
    Block3 slope;
} Projection;

double spin_load(const Constraint *constraint, const double *lambda);

/* x = T(x). For Coulomb's law the cone's is strict: first the normal, then the tangents within
 * what that allows. For the convex relaxation it is the nearest point. */
void project(const Constraint *constraint, bool convex, double load, double *x);

/* Shortens x to `radius`, if it is longer. */
void clip_to_disc(double *x, int count, double radius);

/* The strict projection and its derivative, with the load held. */
Projection strict_projection(const Constraint *constraint, double load, const double *x);

/* The point of the set that minimises sum w_k lambda_k^2 / 2 - y . lambda, and its derivative.
 * Only a box may weigh rows after the first by anything but 1. */
Projection nearest_point(const Constraint *constraint, double load, const double *y,
                         const double *w);
