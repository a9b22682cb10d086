#include "host/sparse/projection.h"

#include <math.h>

double spin_load(const Constraint *constraint, const double *lambda) {
    return constraint->set == SET_SPIN ? fmax(lambda[constraint->load_row], 0) : 0;
}

static double tangent_length(const double *x) {
    return sqrt(x[1] * x[1] + x[2] * x[2]);
}

/* Unlike fmin() and fmax(), this keeps a NaN. */
static double within(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

void clip_to_disc(double *x, int count, double radius) {
    double length = sqrt(dense_dot(x, x, count));
    for (int k = 0; length > radius && k < count; k++)
        x[k] *= radius / length;
}

void project(const Constraint *constraint, bool convex, double load, double *x) {
    double mu = constraint->friction;
    if (constraint->set == SET_BOX) {
        for (int k = 0; k < constraint->rows; k++)
            x[k] = within(x[k], constraint->low, constraint->high);
    } else if (constraint->set == SET_SPIN) {
        x[0] = within(x[0], -mu * load, mu * load);
        clip_to_disc(x + 1, 2, constraint->rolling * load);
    } else {
        if (convex && tangent_length(x) > mu * x[0])
            x[0] = (x[0] + mu * tangent_length(x)) / (1 + mu * mu);
        x[0] = within(x[0], 0, INFINITY);
        clip_to_disc(x + 1, 2, mu * x[0]);
    }
}

/* Rows 1 and 2 of the derivative, where the radius grows by `growth` with x[0]. */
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

Projection strict_projection(const Constraint *constraint, double load, const double *x) {
    Projection p = {{0}, {{{0}}}};
    dense_copy(p.value, x, constraint->rows);
    project(constraint, false, load, p.value);
    double mu = constraint->friction;
    if (constraint->set == SET_BOX) {
        for (int k = 0; k < constraint->rows; k++)
            p.slope.at[k][k] = p.value[k] == x[k] && constraint->low < constraint->high;
    } else if (constraint->set == SET_SPIN) {
        p.slope.at[0][0] = fabs(x[0]) < mu * load;
        set_disc_slope(&p, x, constraint->rolling * load, 0);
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
    double load = (y[0] + mu * slip) / (w + mu * mu);
    if (load <= 0)
        return p;
    double inverse = slip > 0 ? 1 / slip : 0;
    double edge[3] = {1, mu * y[1] * inverse, mu * y[2] * inverse};
    double around[3] = {0, -y[2] * inverse, y[1] * inverse};
    for (int i = 0; i < 3; i++) {
        p.value[i] = load * edge[i];
        for (int j = 0; j < 3; j++)
            p.slope.at[i][j] =
                edge[i] * edge[j] / (w + mu * mu) + mu * load * inverse * around[i] * around[j];
    }
    return p;
}

/* On a box, and on a spin's interval and disc, the strict projection is the nearest point. */
Projection nearest_point(const Constraint *constraint, double load, const double *y,
                         const double *w) {
    if (constraint->set == SET_CONE)
        return nearest_in_cone(y, constraint->friction, w[0]);
    double x[3] = {0};
    for (int k = 0; k < constraint->rows; k++)
        x[k] = y[k] / w[k];
    Projection p = strict_projection(constraint, load, x);
    for (int k = 0; k < constraint->rows; k++)
        p.slope.at[k][k] /= w[k];
    return p;
}
