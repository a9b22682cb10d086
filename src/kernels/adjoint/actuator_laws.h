/* Differentiates the actuators' laws and their activations; see dynamics/actuator_laws.h. A law is
 * a force with its derivatives by the length and the speed, so its cotangent has three parts too.
 */
#pragma once

#include "kernels/adjoint/transmissions.h"
#include "kernels/dynamics/actuator_laws.h"

STX_INLINE void clamped_control_adjoint(const Adjoint *a, int control, real of_value) {
    const Pack *p = a->p;
    if (control != NONE)
        a->ctrl[control] += clamp_adjoint(p->ctrl[control], PARAM(p, ControlParams, control, low),
                                          PARAM(p, ControlParams, control, high), of_value);
}

STX_INLINE real clamp_activation_adjoint(const Pack *p, int index, real value, real of_result) {
    return clamp_adjoint(value, PARAM(p, ActuatorParams, index, act_low),
                         PARAM(p, ActuatorParams, index, act_high), of_result);
}

/* Returns the cotangent of the control, and adds to that of the activation. */
STX_INLINE real muscle_activation_rate_adjoint(vec3 times, real control, real activation,
                                               real of_rate, real *of_activation) {
    MuscleLag lag = muscle_lag(times, control, activation);
    real inverse = reciprocal_of_positive(lag.time),
         of_time = -of_rate * lag.excess * square(inverse);
    real falling_time = times.y / lag.factor;
    real of_rising = of_time * (times.x * lag.factor - falling_time);
    real of_excess = mad(of_rising * 30 * square(lag.x * (ONE - lag.x)),
                         reciprocal_of_positive(times.z), of_rate * inverse);
    real of_factor =
        of_time * (times.x * lag.rising - (ONE - lag.rising) * falling_time / lag.factor);
    *of_activation += clamp_adjoint(activation, ZERO, ONE, K(1.5) * of_factor) - of_excess;
    return clamp_adjoint(control, ZERO, ONE, of_excess);
}

STX_NOINLINE void next_activation_adjoint(const Adjoint *a, int index, real of_next) {
    const Pack *p = a->p;
    const Actuator *actuator = &p->plan->actuators[index];
    of_next = clamp_activation_adjoint(p, index, unclamped_activation(p, index), of_next);
    real of_input = PARAM(p, ActuatorParams, index, act_gain) * of_next,
         *of_act = &a->act[actuator->act];
    *of_act += (ONE - PARAM(p, ActuatorParams, index, act_decay)) * of_next;
    if (actuator->dynamics == DYNAMICS_MUSCLE)
        of_input = muscle_activation_rate_adjoint(nonlinear_params(p, index).dynamics,
                                                  clamped_control(p, actuator->ctrl),
                                                  activation(p, actuator->act), of_input, of_act);
    clamped_control_adjoint(a, actuator->ctrl, of_input);
}

STX_INLINE void actuator_input_adjoint(const Adjoint *a, int index, real of_input) {
    const Actuator *actuator = &a->p->plan->actuators[index];
    if (actuator->act == NONE)
        clamped_control_adjoint(a, actuator->ctrl, of_input);
    else if (actuator->acts_early)
        next_activation_adjoint(a, index, of_input);
    else
        a->act[actuator->act] += of_input;
}

/* Takes the cotangents of the setpoint and of the next integral, and returns that of the length. */
STX_NOINLINE real pid_state_adjoint(const Adjoint *a, int index, const PidState *state,
                                    real of_setpoint, real of_integral) {
    const Actuator *actuator = &a->p->plan->actuators[index];
    of_integral = clamp_activation_adjoint(a->p, index, state->wanted_integral, of_integral);
    if (actuator->integrates)
        a->act[actuator->act + actuator->limits_slew] += of_integral;
    of_setpoint = mad(state->duration, of_integral, of_setpoint);
    real of_wanted =
        clamp_adjoint(state->wanted_setpoint, state->setpoint, state->setpoint, of_setpoint);
    if (actuator->limits_slew)
        a->act[actuator->act] += of_setpoint - of_wanted;
    clamped_control_adjoint(a, pid_control(actuator, INPUT_POSITION), of_wanted);
    return -state->duration * of_integral;
}

/* Returns the cotangent of the terms, and adds to that of the coordinate. */
STX_INLINE vec3 affine_law_adjoint(vec3 terms, Coordinate c, vec3 of_law, Coordinate *of) {
    of->length = mad(of_law.x, terms.y, of->length);
    of->speed = mad(of_law.x, terms.z, of->speed);
    return v3(of_law.x, mad(of_law.x, c.length, of_law.y), mad(of_law.x, c.speed, of_law.z));
}

STX_INLINE void gain_bias_adjoint(const Adjoint *a, int index, vec3 of_gain, vec3 of_bias) {
    const Actuator *actuator = &a->p->plan->actuators[index];
    add_to_param3(a, FIELD_actuator_gainprm, 10 * index,
                  actuator->gain_type == GAIN_AFFINE ? of_gain : v3(of_gain.x, ZERO, ZERO));
    if (actuator->bias_type == BIAS_AFFINE)
        add_to_param3(a, FIELD_actuator_biasprm, 10 * index, of_bias);
}

STX_NOINLINE Coordinate pid_law_adjoint(const Adjoint *a, int index, Coordinate c, vec3 of_law) {
    const Pack *p = a->p;
    const Actuator *actuator = &p->plan->actuators[index];
    PidState state = pid_state(p, index, c.length);
    Coordinate of = {ZERO, ZERO};
    vec3 of_bias = affine_law_adjoint(PARAM_VEC3(p, ActuatorGainBias, index, bias),
                                      pid_error(p, index, &state, c), of_law, &of);
    real of_integral = PARAM(p, ActuatorGainBias, index, gain.x) * of_law.x;
    gain_bias_adjoint(
        a, index,
        v3(of_law.x * (actuator->acts_early ? state.next_integral : state.integral), ZERO, ZERO),
        of_bias);
    clamped_control_adjoint(a, pid_control(actuator, INPUT_FORCE), of_law.x);
    clamped_control_adjoint(a, pid_control(actuator, INPUT_VELOCITY), -of.speed);
    if (actuator->integrates && !actuator->acts_early)
        a->act[actuator->act + actuator->limits_slew] += of_integral;
    of.length +=
        pid_state_adjoint(a, index, &state, -of.length, actuator->acts_early ? of_integral : ZERO);
    return of;
}

/* These add to the cotangent of the coordinate. The first returns the gain. */
STX_INLINE vec3 muscle_gain_adjoint(const MuscleCurve *curve, const NonlinearParams *params,
                                    Coordinate c, vec3 of_gain, Coordinate *of) {
    MuscleScale scale = scale_muscle(curve, params, c.length);
    real speed_rate = scale.rate * reciprocal_of_positive(curve->fastest);
    Slope l = active_force_length(curve, scale.length),
          v = force_velocity(curve, c.speed * speed_rate);
    vec3 weights = mul(times(of_gain, v3(ONE, scale.rate, speed_rate)), -scale.peak);
    of->length +=
        scale.rate * dot(weights, v3(l.slope * v.value, l.curvature * v.value, l.slope * v.slope));
    of->speed +=
        speed_rate * dot(weights, v3(l.value * v.slope, l.slope * v.slope, l.value * v.curvature));
    return muscle_gain(curve, params, c.length, c.speed);
}

STX_INLINE void muscle_bias_adjoint(const MuscleCurve *curve, const NonlinearParams *params,
                                    Coordinate c, vec3 of_bias, Coordinate *of) {
    MuscleScale scale = scale_muscle(curve, params, c.length);
    Slope passive = passive_force_length(curve, scale.length);
    of->length -= scale.peak * scale.rate *
                  mad(of_bias.y * scale.rate, passive.curvature, of_bias.x * passive.slope);
}

/* Returns the cotangent of the coordinate. */
STX_NOINLINE Coordinate actuator_law_adjoint(const Adjoint *a, int index, Coordinate c,
                                             vec3 of_law) {
    const Pack *p = a->p;
    const Actuator *actuator = &p->plan->actuators[index];
    if (actuator->gain_type == GAIN_PID)
        return pid_law_adjoint(a, index, c, of_law);
    Coordinate of = {ZERO, ZERO};
    real input = actuator_input(p, index);
    NonlinearParams params;
    MuscleParams muscle;
    if (actuator->is_nonlinear) {
        params = nonlinear_params(p, index);
        load_words(&muscle, WORDS(MuscleParams), ENTRY_WORDS(p, MuscleParams, index));
        input = nearest_setpoint(input, c.length, params.period);
    }
    vec3 terms = PARAM_VEC3(p, ActuatorGainBias, index, gain), gain = affine_law(terms, c),
         of_gain = zero3();
    if (actuator->is_nonlinear && actuator->gain_type == GAIN_MUSCLE)
        gain = muscle_gain_adjoint(&muscle.gain, &params, c, mul(of_law, input), &of);
    else
        of_gain = affine_law_adjoint(terms, c, mul(of_law, input), &of);
    if (actuator->is_nonlinear && actuator->bias_type == BIAS_MUSCLE)
        muscle_bias_adjoint(&muscle.bias, &params, c, of_law, &of);
    gain_bias_adjoint(
        a, index, of_gain,
        affine_law_adjoint(PARAM_VEC3(p, ActuatorGainBias, index, bias), c, of_law, &of));
    actuator_input_adjoint(a, index, dot(of_law, gain));
    return of;
}

STX_NOINLINE void advance_activations_adjoint(const Adjoint *a, const real *of_next) {
    const Pack *p = a->p;
    for (int index = 0; index < p->plan->count.actuators; index++) {
        const Actuator *actuator = &p->plan->actuators[index];
        if (actuator->act == NONE)
            continue;
        if (actuator->dynamics != DYNAMICS_PID) {
            next_activation_adjoint(a, index, of_next[actuator->act]);
            continue;
        }
        PidState state = pid_state(p, index, transmission_coordinate(p, index).length);
        Coordinate of = {
            pid_state_adjoint(
                a, index, &state, actuator->limits_slew ? of_next[actuator->act] : ZERO,
                actuator->integrates ? of_next[actuator->act + actuator->limits_slew] : ZERO),
            ZERO};
        transmission_coordinate_adjoint(a, index, of);
    }
}
