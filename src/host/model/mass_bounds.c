/* Bounds, balances and scales the masses of bodies. */
#include "host/model/mass_bounds.h"

InertiaFault bound_inertial(const MassBounds *bounds, Inertial *inertial) {
    vec3 m = inertial->moments;
    double min_inertia = bounds->min_inertia;
    if (!isfinite(inertial->mass + dot(m, m)))
        return INERTIA_TOO_LARGE;
    if (fmin(fmin(m.x, m.y), m.z) < -1e-14 * norm(m) && min_inertia == 0)
        return INERTIA_NEGATIVE;
    inertial->mass = fmax(inertial->mass, bounds->min_mass);
    m = v3(fmax(m.x, min_inertia), fmax(m.y, min_inertia), fmax(m.z, min_inertia));
    double total = m.x + m.y + m.z;
    if (2 * fmax(fmax(m.x, m.y), m.z) > total * (1 + 1e-12)) {
        if (!bounds->balances)
            return INERTIA_UNBALANCED;
        m = mul(v3(1, 1, 1), total / 3);
    }
    inertial->moments = m;
    return INERTIA_VALID;
}

void model_set_total_mass(stx_model *model, double wanted) {
    double total = 0;
    for (int b = 0; b < model->count.objects[STX_BODY]; b++)
        total += model->bodies[b].inertial.mass;
    for (int b = 0; total > 0 && b < model->count.objects[STX_BODY]; b++) {
        Inertial *inertial = &model->bodies[b].inertial;
        inertial->mass *= wanted / total;
        inertial->moments = mul(inertial->moments, wanted / total);
    }
}
