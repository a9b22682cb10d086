/* Projects onto boxes, friction cones and spins, with the derivatives that Newton's method
 * needs. */
#include "host/sparse/projection.h"

#include <math.h>

double spin_normal_impulse(const Constraint *constraint, const double *lambda) {
    return constraint->set == SET_SPIN ? fmax(lambda[constraint->normal_row], 0) : 0;
}

static double tangent_length(const double *x) {
    return sqrt(x[1] * x[1] + x[2] * x[2]);
}

/* Unlike fmin() and fmax(), this clamp keeps a NaN. */
static double clamp_keeping_nan(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

void clip_to_disc(double *x, int count, double radius) {
    double length = sqrt(dense_dot(x, x, count));
    for (int k = 0; length > radius && k < count; k++)
        x[k] *= radius / length;
}

void project(const Constraint *constraint, bool convex, double normal_impulse, double *x) {
    double mu = constraint->friction;
    if (constraint->set == SET_BOX) {
        for (int k = 0; k < constraint->rows; k++)
            x[k] = clamp_keeping_nan(x[k], constraint->low, constraint->high);
    } else if (constraint->set == SET_SPIN) {
        x[0] = clamp_keeping_nan(x[0], -mu * normal_impulse, mu * normal_impulse);
        clip_to_disc(x + 1, 2, constraint->rolling * normal_impulse);
    } else {
        if (convex && tangent_length(x) > mu * x[0])
            x[0] = (x[0] + mu * tangent_length(x)) / (1 + mu * mu);
        x[0] = clamp_keeping_nan(x[0], 0, INFINITY);
        clip_to_disc(x + 1, 2, mu * x[0]);
    }
}

/* Sets rows 1 and 2 of the derivative. `growth` is the derivative of the radius by x[0]. */
static void set_disc_slope(Projection *p, const double *x, double radius, double growth) {
    double length = tangent_length(x);
    for (int i = 1; radius > 0 && i < 3; i++) {
        p->slope.at[i][i] = 1;
        if (length <= radius)
            continue;
        p->slope.at[i][0] = growth * x[i] / length;
        for (int j = 1; j < 3; j++)
            p->slope.at[i][j] = radius / length * ((i == j) - x[i] / length * x[j] / length);
    }
}

Projection strict_projection(const Constraint *constraint, double normal_impulse, const double *x) {
    Projection p = {{0}, {{{0}}}};
    dense_copy(p.value, x, constraint->rows);
    project(constraint, false, normal_impulse, p.value);
    double mu = constraint->friction;
    if (constraint->set == SET_BOX) {
        for (int k = 0; k < constraint->rows; k++)
            p.slope.at[k][k] = p.value[k] == x[k] && constraint->low < constraint->high;
    } else if (constraint->set == SET_SPIN) {
        p.slope.at[0][0] = fabs(x[0]) < mu * normal_impulse;
        set_disc_slope(&p, x, constraint->rolling * normal_impulse, 0);
    } else {
        p.slope.at[0][0] = x[0] > 0;
        set_disc_slope(&p, x, mu * p.value[0], mu);
    }
    return p;
}

static Projection nearest_in_cone(const double *y, double mu, double w) {
    double slip = tangent_length(y);
    if (y[0] > 0 && w * slip < mu * y[0])
        return (Projection){{y[0] / w, y[1], y[2]}, {{{1 / w, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
    Projection p = {{0}, {{{0}}}};
    double normal_impulse = (y[0] + mu * slip) / (w + mu * mu);
    if (normal_impulse <= 0)
        return p;
    double inverse = slip > 0 ? 1 / slip : 0;
    double edge[3] = {1, mu * y[1] * inverse, mu * y[2] * inverse};
    double around[3] = {0, -y[2] * inverse, y[1] * inverse};
    for (int i = 0; i < 3; i++) {
        p.value[i] = normal_impulse * edge[i];
        for (int j = 0; j < 3; j++)
            p.slope.at[i][j] = edge[i] * edge[j] / (w + mu * mu) +
                               mu * normal_impulse * inverse * around[i] * around[j];
    }
    return p;
}

/* On a box, and on a spin's interval and disc, the strict projection is the nearest point. */
Projection nearest_point(const Constraint *constraint, double normal_impulse, const double *y,
                         const double *w) {
    if (constraint->set == SET_CONE)
        return nearest_in_cone(y, constraint->friction, w[0]);
    double x[3] = {0};
    for (int k = 0; k < constraint->rows; k++)
        x[k] = y[k] / w[k];
    Projection p = strict_projection(constraint, normal_impulse, x);
    for (int k = 0; k < constraint->rows; k++)
        p.slope.at[k][k] /= w[k];
    return p;
}
