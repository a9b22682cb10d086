/* Gives a constraint the softness of MuJoCo's solref and solimp. With r its error, v its velocity
 * and w its inverse weight, the impedance d(r) sets
 *
 *     k = stiffness d,    s = 1 + h c + h^2 k
 *     R = w (1 - d) / (d s),    e = ((s - 1) v + h k r) / s
 *
 * That is MuJoCo's `discrete` integrator, which is stable at any stiffness. Its other integrators
 * have s = 1 and e = h (c v + k r), which keeps the energy of an undamped spring. */
#pragma once

#include "kernels/data/access.h"

#define SOFTNESS(words, member)                                                                    \
    word_at(words, (int)(offsetof(SoftnessParams, member) / sizeof(real)))

/* A power is resolved to this many binary places. */
enum { POWER_PLACES = 10 };

/* Returns x^power by products and square roots, which round alike on every target. */
STX_INLINE real raise_to(real x, scalar power) {
    real result = ONE;
    int whole = (int)power, fraction = (int)((power - (scalar)whole) * (1 << POWER_PLACES));
    for (int k = 0; k < whole; k++)
        result *= x;
    for (int place = 1 << (POWER_PLACES - 1); fraction; place >>= 1) {
        x = square_root(x);
        result *= fraction & place ? x : ONE;
        fraction &= ~place;
    }
    return result;
}

STX_INLINE bool is_soft(Words softness) {
    return lane_word_at(softness, (int)(offsetof(SoftnessParams, weight) / sizeof(real)), 0) > 0;
}

STX_INLINE real impedance(Words softness, real depth) {
    real x = rmin(depth / SOFTNESS(softness, width), ONE), middle = SOFTNESS(softness, midpoint);
    real power = SOFTNESS(softness, power), first = SOFTNESS(softness, first_impedance);
    mask is_shallow = at_most(x, middle);
    real span = sel(is_shallow, middle, ONE - middle);
    real part = span * raise_to(sel(is_shallow, x, ONE - x) / span, LANE(power, 0));
    return mad(sel(is_shallow, part, ONE - part), SOFTNESS(softness, last_impedance) - first,
               first);
}

/* A soft constraint has e = v + by_velocity v + by_error r. */
typedef struct SoftLaw {
    real by_velocity, by_error, compliance;
} SoftLaw;

STX_INLINE SoftLaw soft_law(const Pack *p, Words softness, real depth) {
    real d = impedance(softness, depth), implicit = SOFTNESS(softness, implicit);
    real by_error = p->timestep * SOFTNESS(softness, stiffness) * d;
    real by_velocity = p->timestep * mad(implicit, by_error, SOFTNESS(softness, damping));
    real scale = ONE / mad(implicit, by_velocity, ONE);
    SoftLaw law = {mad(by_velocity, scale, -ONE), by_error * scale,
                   SOFTNESS(softness, weight) * (ONE - d) * scale / d};
    return law;
}

/* Returns e - v. */
STX_INLINE real soft_bias(const SoftLaw *law, real error, real velocity) {
    return mad(law->by_velocity, velocity, law->by_error * error);
}
