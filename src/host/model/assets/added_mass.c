/* An ellipsoid with semi-axes r and volume V in potential flow has, at unit density,
 *
 *     m_i = V k_i / (2 - k_i)
 *     I_i = (V / 5) (r_j^2 - r_k^2)^2 (k_k - k_j) / (2 (r_j^2 - r_k^2) + (r_j^2 + r_k^2) (k_j -
 * k_k)) k_i = integral over t > 0 of r_i r_j r_k / sqrt((r_i^2 + t)^3 (r_j^2 + t) (r_k^2 + t))
 *
 * from Lamb, "Hydrodynamics", sections 114 and 115. */
#include "host/model/assets/added_mass.h"

#include "kernels/dynamics/fluid.h"

/* The trapezoidal rule in log t converges geometrically. It takes this many nodes, each this
 * factor beyond the last, and starts at this fraction of the least r^2. */
enum { NODES = 400 };
#define NODE_RATIO 1.25
#define LOG_NODE_RATIO 0.22314355131420976
#define FIRST_NODE 1e-14

static vec3 shape_integrals(vec3 r) {
    vec3 squares = times(r, r), sum = zero3();
    double t = FIRST_NODE * fmin(fmin(squares.x, squares.y), squares.z);
    for (int node = 0; node < NODES; node++) {
        vec3 grown = add(squares, v3(t, t, t));
        sum = add_scaled(sum, v3(1 / grown.x, 1 / grown.y, 1 / grown.z),
                         t / sqrt(grown.x * grown.y * grown.z));
        t *= NODE_RATIO;
    }
    return mul(sum, LOG_NODE_RATIO * r.x * r.y * r.z);
}

void set_added_mass(const ModelGeom *geom, FluidParams *fluid) {
    vec3 r = semi_axes(geom->type, geom->size);
    double volume = 4 * PI / 3 * r.x * r.y * r.z;
    vec3 k = volume > 0 ? shape_integrals(r) : zero3();
    for (int i = 0; i < 3; i++) {
        double a = square(component(r, (i + 1) % 3)), b = square(component(r, (i + 2) % 3));
        double excess = component(k, (i + 2) % 3) - component(k, (i + 1) % 3);
        double divisor = fabs(2 * (a - b) - (a + b) * excess);
        set_component(&fluid->added_mass, i,
                      volume * component(k, i) / fmax(2 - component(k, i), 1e-15));
        set_component(&fluid->added_inertia, i,
                      volume / 5 * square(a - b) * fabs(excess) / fmax(divisor, 1e-15));
    }
}
