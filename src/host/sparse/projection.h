/* Projects onto a constraint's set. Throughout, `normal_impulse` is the impulse that bounds a
 * spin. */
#pragma once

#include "host/sparse/problem.h"

typedef struct Projection {
    double value[3];
    Block3 slope;
} Projection;

double spin_normal_impulse(const Constraint *constraint, const double *lambda);

/* Overwrites x with T(x). For Coulomb's law the projection onto a cone is strict: it clamps the
 * normal first, and then the tangents to what that allows. For the convex relaxation it is the
 * nearest point. */
void project(const Constraint *constraint, bool convex, double normal_impulse, double *x);

/* Shortens x to `radius`, if it is longer. */
void clip_to_disc(double *x, int count, double radius);

/* Returns the strict projection and its derivative, with `normal_impulse` held fixed. */
Projection strict_projection(const Constraint *constraint, double normal_impulse, const double *x);

/* Returns the point of the set that minimises sum w_k lambda_k^2 / 2 - y . lambda, and its
 * derivative. Only for a box may the weights after the first differ from 1. */
Projection nearest_point(const Constraint *constraint, double normal_impulse, const double *y,
                         const double *w);
