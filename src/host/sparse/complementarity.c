/* The complementarity functions follow Macklin, Erleben, Mueller, Chentanez, Jeschke and
 * Makoviychuk, "Non-Smooth Newton Methods for Deformable Multi-Body Dynamics". Two numbers are
 * complementary where
 *
 *     minimum map           phi(x, y) = min(x, y)
 *     Fischer-Burmeister    phi(x, y) = x + y - sqrt(x^2 + y^2)
 *
 * is zero. Impulses enter times r, the diagonal of G, which makes them velocities. That is the
 * paper's complementarity preconditioner. A row with two bounds nests the function, and friction
 * becomes a compliance W that is zero while the contact sticks:
 *
 *     phi(-phi(-u, r (high - lambda)), r (lambda - low)) = 0
 *     u_t + W lambda_t = 0,    W = r (|u_t| - f) / (r |lambda_t| + f)
 *     f = phi(|u_t|, r (mu lambda_n - |lambda_t|)) */
#include "host/sparse/complementarity.h"

#include <math.h>

#include "host/sparse/projection.h"

/* Returns phi(x, y) and its derivatives by x and y. An infinite y stands for an absent bound. */
static RowModel complement(double x, double y, bool minimum_map) {
    double length = sqrt(x * x + y * y);
    if (minimum_map || length == 0 || isinf(y))
        return x <= y ? (RowModel){x, 1, 0} : (RowModel){y, 0, 1};
    /* The quotient avoids cancellation where one argument is far larger than the other. */
    double phi = x + y > 0 ? 2 * x * y / (x + y + length) : x + y - length;
    return (RowModel){phi, 1 - x / length, 1 - y / length};
}

static RowModel model_bounded(double u, double lambda, double low, double high, double r,
                              bool minimum_map) {
    if (low == high)
        return (RowModel){r * (lambda - low), 0, r};
    RowModel upper = complement(-u, r * (high - lambda), minimum_map);
    RowModel lower = complement(-upper.phi, r * (lambda - low), minimum_map);
    return (RowModel){lower.phi, lower.by_velocity * upper.by_velocity,
                      r * (lower.by_velocity * upper.by_impulse + lower.by_impulse)};
}

/* Models one or two rows of friction whose impulse is at most `bound`. Their r is half of the
 * diagonal, because friction oscillates with the whole. */
static void model_friction(const double *u, const double *lambda, int count, double bound,
                           double diagonal, bool minimum_map, RowModel *models) {
    double r = diagonal / 2;
    double speed = sqrt(dense_dot(u, u, count)), impulse = sqrt(dense_dot(lambda, lambda, count));
    double f = complement(speed, r * (bound - impulse), minimum_map).phi;
    double W = bound > 0 ? fmax(r * (speed - f) / fmax(r * impulse + f, r * bound / 2), 0) : 0;
    for (int k = 0; k < count; k++)
        models[k] =
            bound > 0 ? (RowModel){u[k] + W * lambda[k], 1, W} : (RowModel){r * lambda[k], 0, r};
}

void model_constraint(const Constraint *constraint, const double *u, const double *lambda,
                      bool minimum_map, RowModel *models) {
    const Constraint *c = constraint;
    double normal_impulse = spin_normal_impulse(c, lambda);
    u += c->first_row;
    lambda += c->first_row;
    if (c->set == SET_BOX) {
        for (int k = 0; k < c->rows; k++)
            models[k] =
                model_bounded(u[k], lambda[k], c->low, c->high, row_weight(c, k), minimum_map);
        return;
    }
    if (c->set == SET_CONE)
        models[0] = model_bounded(u[0], lambda[0], 0, INFINITY, row_weight(c, 0), minimum_map);
    else
        model_friction(u, lambda, 1, c->friction * normal_impulse, row_weight(c, 0), minimum_map,
                       models);
    model_friction(u + 1, lambda + 1, 2,
                   c->set == SET_CONE ? c->friction * lambda[0] : c->rolling * normal_impulse,
                   (row_weight(c, 1) + row_weight(c, 2)) / 2, minimum_map, models + 1);
}
