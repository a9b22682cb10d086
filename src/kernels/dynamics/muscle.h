/* Gives MuJoCo's model of a muscle, which is of Hill's type with a rigid tendon. With L its length
 * in optimal lengths, V its speed as a fraction of the fastest, and a its activation,
 *
 *     force = -peak (a F_L(L) F_V(V) + F_P(L))
 *
 * Each curve is made of parabolas. The activation follows the control with the time constants of
 * Millard et al., "Flexing Computational Muscle" (2013). */
#pragma once

#include "kernels/model/params.h"

/* A Slope is the value of a function, and its first two derivatives. */
typedef struct Slope {
    real value, slope, curvature;
} Slope;

STX_INLINE real reciprocal_of_positive(real x) {
    return ONE / rmax(x, splat(K(1e-15)));
}

/* Returns F_L, which rises smoothly from 0 at the shortest length to 1, and falls likewise. */
STX_INLINE Slope active_force_length(const MuscleCurve *curve, real length) {
    mask is_short = less(length, ONE);
    real rate = sel(is_short, -2 * reciprocal_of_positive(ONE - curve->shortest),
                    2 * reciprocal_of_positive(curve->longest - ONE));
    real x = rmin((length - ONE) * rate, splat(2)), nearer = rmin(x, 2 - x);
    real half_square = K(0.5) * square(nearer);
    Slope f = {sel(less(x, ONE), ONE - half_square, half_square), -nearer * rate,
               sel(less(x, ONE), -ONE, one_if(less(x, splat(2)))) * square(rate)};
    return f;
}

/* Returns F_V, which is 0 at V = -1 and 1 at rest, and levels off as the muscle lengthens. */
STX_INLINE Slope force_velocity(const MuscleCurve *curve, real speed) {
    real shortening = rmax(speed + ONE, ZERO), width = curve->lengthening_force - ONE;
    real left = rmax(width - speed, ZERO), share = left * reciprocal_of_positive(width);
    mask shortens = at_most(speed, ZERO);
    Slope f = {sel(shortens, square(shortening), curve->lengthening_force - left * share),
               2 * sel(shortens, shortening, share),
               2 * sel(shortens, one_if(less(ZERO, shortening)),
                       -one_if(less(ZERO, left)) * reciprocal_of_positive(width))};
    return f;
}

/* Returns F_P, which starts at the optimal length as a parabola and goes on straight. */
STX_INLINE Slope passive_force_length(const MuscleCurve *curve, real length) {
    real rate = 2 * reciprocal_of_positive(curve->longest - ONE);
    real x = rmax((length - ONE) * rate, ZERO), bent = rmin(x, ONE);
    Slope f = {curve->passive_force * mad(K(0.5) * bent, bent, x - bent),
               curve->passive_force * bent * rate,
               sel(less(ZERO, x) & less(x, ONE), curve->passive_force * square(rate), ZERO)};
    return f;
}

typedef struct MuscleScale {
    real peak;   /* N */
    real rate;   /* optimal lengths in a unit of the transmission's length */
    real length; /* L */
} MuscleScale;

STX_INLINE MuscleScale scale_muscle(const MuscleCurve *curve, const NonlinearParams *params,
                                    real length) {
    real rate = (curve->range_high - curve->range_low) *
                reciprocal_of_positive(params->length_high - params->length_low);
    MuscleScale scale = {sel(less(curve->force, ZERO),
                             curve->scale * reciprocal_of_positive(params->unit_acceleration),
                             curve->force),
                         rate, mad(length - params->length_low, rate, curve->range_low)};
    return scale;
}

/* These return a force, and its derivatives by the length and by the speed. */
STX_INLINE vec3 muscle_gain(const MuscleCurve *curve, const NonlinearParams *params, real length,
                            real speed) {
    MuscleScale scale = scale_muscle(curve, params, length);
    real speed_rate = scale.rate * reciprocal_of_positive(curve->fastest);
    Slope by_length = active_force_length(curve, scale.length),
          by_speed = force_velocity(curve, speed * speed_rate);
    return mul(v3(by_length.value * by_speed.value, by_length.slope * scale.rate * by_speed.value,
                  by_length.value * by_speed.slope * speed_rate),
               -scale.peak);
}

STX_INLINE vec3 muscle_bias(const MuscleCurve *curve, const NonlinearParams *params, real length) {
    MuscleScale scale = scale_muscle(curve, params, length);
    Slope passive = passive_force_length(curve, scale.length);
    return mul(v3(passive.value, passive.slope * scale.rate, ZERO), -scale.peak);
}

/* A MuscleLag holds the time constant with which the activation follows the control, and its terms.
 */
typedef struct MuscleLag {
    real excess, factor, x, rising;
    real time;
} MuscleLag;

/* `times` has the time constants of rising and of falling, and the width over which a quintic
 * blends the two. */
STX_INLINE MuscleLag muscle_lag(vec3 times, real control, real activation) {
    real excess = clamp(control, ZERO, ONE) - activation;
    real factor = mad(splat(K(1.5)), clamp(activation, ZERO, ONE), splat(K(0.5)));
    real x = clamp(mad(excess, reciprocal_of_positive(times.z), splat(K(0.5))), ZERO, ONE);
    real rising = x * square(x) * mad(3 * x, 2 * x - 5, splat(10)), falling_time = times.y / factor;
    MuscleLag lag = {excess, factor, x, rising,
                     mad(times.x * factor - falling_time, rising, falling_time)};
    return lag;
}

STX_INLINE real muscle_activation_rate(vec3 times, real control, real activation) {
    MuscleLag lag = muscle_lag(times, control, activation);
    return lag.excess * reciprocal_of_positive(lag.time);
}
